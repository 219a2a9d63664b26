package workload

import (
	"bytes"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// owner is a field manager and the fields that it owns.
type owner struct {
	*metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

type owners []owner

// readOwners parses an object's managed fields. Its entries point into the object.
func readOwners(object metav1.Object) owners {
	var all owners
	entries := object.GetManagedFields()
	for i := range entries {
		entry, fields := &entries[i], &fieldpath.Set{}
		if entry.Subresource == "" && entry.FieldsV1 != nil && fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) == nil {
			all = append(all, owner{entry, fields})
		}
	}
	return all
}

func (all owners) of(path fieldpath.Path) owners {
	var found owners
	for _, o := range all {
		if o.fields.Has(path) {
			found = append(found, o)
		}
	}
	return found
}

func (all owners) managersOf(path fieldpath.Path) []string {
	var managers []string
	for _, o := range all.of(path) {
		managers = append(managers, o.Manager)
	}
	return managers
}

// dotted parses a path of field names, such as spec.template.
func dotted(names string) (path fieldpath.Path) {
	for name := range strings.SplitSeq(names, ".") {
		path = append(path, fieldpath.PathElement{FieldName: &name})
	}
	return path
}

// disown takes fields out of our own entries, so that an
// applier that comes to declare them meets no conflict.
func disown(object metav1.Object, paths ...fieldpath.Path) error {
	for _, o := range readOwners(object) {
		if o.Manager != v1alpha1.FieldManager {
			continue
		}
		raw, err := o.fields.RecursiveDifference(fieldpath.NewSet(paths...)).ToJSON()
		if err != nil {
			return fmt.Errorf("encoding managed fields: %w", err)
		}
		o.FieldsV1.SetRawBytes(raw)
	}
	return nil
}

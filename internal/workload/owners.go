package workload

import (
	"bytes"
	"fmt"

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

func (all owners) ofImage(kind v1alpha1.WorkloadKind, container string, init bool) []string {
	list := "containers"
	if init {
		list = "initContainers"
	}
	path := fieldpath.MakePathOrDie("spec", "template", "spec", list, fieldpath.KeyByFields("name", container), "image")
	if kind == v1alpha1.KindCronJob {
		path = append(fieldpath.MakePathOrDie("spec", "jobTemplate"), path...)
	}
	var managers []string
	for _, o := range all.of(path) {
		managers = append(managers, o.Manager)
	}
	return managers
}

func (all owners) ofPartition() owners {
	return all.of(fieldpath.MakePathOrDie("spec", "updateStrategy", "rollingUpdate", "partition"))
}

// disownStrategy takes the update strategy out of our own entries, so that an
// applier that comes to declare it meets no conflict.
func disownStrategy(object metav1.Object) error {
	strategy := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "updateStrategy"))
	for _, o := range readOwners(object) {
		if o.Manager != v1alpha1.FieldManager {
			continue
		}
		raw, err := o.fields.RecursiveDifference(strategy).ToJSON()
		if err != nil {
			return fmt.Errorf("encoding managed fields: %w", err)
		}
		o.FieldsV1.SetRawBytes(raw)
	}
	return nil
}

package release_test

import (
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/test/lab"
)

// fieldFacts lists what manifests and stored tracks rely on: each field's type,
// values and default, and that it may be left out.
func fieldFacts(path string, schema *apiextensionsv1.JSONSchemaProps) []string {
	facts := []string{path + " is " + schema.Type}
	for _, value := range schema.Enum {
		facts = append(facts, path+" takes "+string(value.Raw))
	}
	if schema.Default != nil {
		facts = append(facts, path+" defaults to "+string(schema.Default.Raw))
	}
	if schema.Items != nil {
		facts = append(facts, fieldFacts(path+"[]", schema.Items.Schema)...)
	}
	if len(schema.Properties) > 0 {
		facts = append(facts, path+" requires ["+strings.Join(slices.Sorted(slices.Values(schema.Required)), " ")+"]")
	}
	for name, property := range schema.Properties {
		facts = append(facts, fieldFacts(path+"."+name, &property)...)
	}
	return facts
}

// The API server drops a stored field that the CRD has lost, without a word.
func TestReleasedFieldsStay(t *testing.T) {
	t.Parallel()
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte(read(t, lab.Root("config", "crd", "imagetrack.dev_imagetracks.yaml"))), &crd); err != nil {
		t.Fatal(err)
	}
	var facts []string
	for _, version := range crd.Spec.Versions {
		facts = append(facts, fieldFacts(version.Name, version.Schema.OpenAPIV3Schema)...)
	}
	released := strings.FieldsFunc(read(t, "testdata/fields.txt"), func(c rune) bool { return c == '\n' || c == '\r' })
	for _, fact := range released {
		if !slices.Contains(facts, fact) {
			t.Errorf("users rely on this, and it no longer holds: %s", fact)
		}
	}
	for _, fact := range slices.Sorted(slices.Values(facts)) {
		if !slices.Contains(released, fact) {
			t.Errorf("add to test/release/testdata/fields.txt: %s", fact)
		}
	}
}

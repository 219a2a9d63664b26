// Package release_test checks what is shipped: the manifests, the chart, the
// alerts, the dashboard and the archives.
package release_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"imagetrack.dev/imagetrack/test/lab"
)

// objects are rendered manifests by KIND NAMESPACE/NAME. They are untyped so that
// a misspelt field is compared, not dropped.
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, manifest string) objects {
	t.Helper()
	all := objects{}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if object.Object != nil {
			all[object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = object
		}
	}
}

// overlay renders a user's kustomization, beside a link to config/.
func overlay(t *testing.T, kustomization string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Symlink(lab.Root("config"), filepath.Join(dir, "config")); err != nil {
		t.Fatal(err)
	}
	lab.WriteFile(t, dir, "kustomization.yaml", []byte(kustomization))
	return lab.Output(t, exec.Command(lab.Tool(t, "kubectl"), "kustomize", dir))
}

func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(lab.Tool(t, "helm"), args...)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "KUBECONFIG="+os.DevNull)
	return cmd
}

func template(t *testing.T, flags ...string) *exec.Cmd {
	t.Helper()
	return helm(t, append([]string{"template", "imagetrack", lab.Root("config", "chart"), "--namespace=imagetrack-system"}, flags...)...)
}

func TestChartRendersWhatKustomizeDoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ kustomization, values string }{
		"by default":        {"resources: [config/default]", "replicas=1"},
		"with the receiver": {"resources: [config/default]\ncomponents: [config/receiver]", "receiver.secretName=imagetrack-receiver"},
		"with the policy":   {"resources: [config/default, config/admission]", "admissionPolicy.enabled=true"},
		"with monitoring":   {"resources: [config/default, config/prometheus]", "serviceMonitor.enabled=true"},
	} {
		t.Run(name, func(t *testing.T) {
			want := parse(t, overlay(t, c.kustomization))
			got := parse(t, lab.Output(t, template(t, "--set="+c.values)))

			// Helm makes the namespace itself, and alerts and dashboard are applied apart.
			delete(want, "Namespace /imagetrack-system")
			delete(want, "PrometheusRule imagetrack-system/imagetrack")
			delete(want, "ConfigMap imagetrack-system/imagetrack-dashboard")
			crd := want["CustomResourceDefinition /imagetracks.imagetrack.dev"]
			annotations := crd.GetAnnotations()
			annotations["helm.sh/resource-policy"] = "keep"
			crd.SetAnnotations(annotations)

			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-kustomize +chart (make generate refreshes the CRD and the roles):\n%s", diff)
			}
		})
	}
}

func TestChartTakesTheStablePolicyWhereItIsServed(t *testing.T) {
	t.Parallel()
	want := parse(t, overlay(t, "resources: [config/admission/v1]"))
	got := parse(t, lab.Output(t, template(t, "--set=admissionPolicy.enabled=true", "--show-only=templates/admission.yaml",
		"--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy")))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-kustomize +chart:\n%s", diff)
	}
	if version := got["MutatingAdmissionPolicy /imagetrack-keep-pins"].GetAPIVersion(); version != "admissionregistration.k8s.io/v1" {
		t.Errorf("the policy has the version %s", version)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	for values, mention := range map[string]string{
		"watchNamespace=dev":         "watchNamespace",
		"watchNamespaces={Not.Good}": "watchNamespaces",
		"image.digest=abc":           "digest",
		"replicas=two":               "replicas",
	} {
		if out, err := template(t, "--set="+values).CombinedOutput(); err == nil || !strings.Contains(string(out), mention) {
			t.Errorf("%s: %v: %.200s", values, err, out)
		}
	}
}

func TestNamespacedInstallsHoldNothingClusterWide(t *testing.T) {
	t.Parallel()
	for name, manifest := range map[string]string{
		"kustomize": overlay(t, "namespace: dev\nresources: [config/namespaced]"),
		"chart":     lab.Output(t, template(t, "--namespace=dev", "--set=installCRD=false,watchNamespaces={dev}")),
	} {
		all := parse(t, manifest)
		for key, object := range all {
			if object.GetNamespace() != "dev" {
				t.Errorf("%s renders %s", name, key)
			}
		}
		var got rbacv1.RoleBinding
		if data, err := json.Marshal(all["RoleBinding dev/imagetrack"]); err != nil || json.Unmarshal(data, &got) != nil {
			t.Fatalf("%s has no readable RoleBinding", name)
		}
		account := rbacv1.Subject{Kind: "ServiceAccount", Namespace: "dev", Name: "imagetrack"}
		if all[got.RoleRef.Kind+" dev/"+got.RoleRef.Name] == nil || !slices.Contains(got.Subjects, account) {
			t.Errorf("%s binds %v to %v", name, got.RoleRef, got.Subjects)
		}
		if !strings.Contains(manifest, "--watch-namespaces=") {
			t.Errorf("%s would watch all namespaces", name)
		}
	}
}

func TestOperatorCanNeitherListSecretsNorUseWildcards(t *testing.T) {
	t.Parallel()
	var role rbacv1.ClusterRole
	readYAML(t, lab.Root("config", "rbac", "role.yaml"), &role)
	if len(role.Rules) == 0 {
		t.Fatal("the role has no rules")
	}
	for _, rule := range role.Rules {
		wild := slices.Contains(slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs), "*")
		if wild || slices.Contains(rule.Resources, "secrets") && !slices.Equal(rule.Verbs, []string{"get"}) {
			t.Errorf("too much: %v on %v", rule.Verbs, rule.Resources)
		}
	}
}

func readYAML[T any](t *testing.T, path string, into *T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// Helm is the real Helm, with one release of testdata/chart: the StatefulSet db,
// of three pods, and the Deployment web, of one.
type Helm struct {
	ns      *Namespace
	program string
	home    string
	changes int
}

// Helm returns a Helm for this namespace. The program is helm or helm3.
func (ns *Namespace) Helm(program string) *Helm {
	ns.t.Helper()
	return &Helm{ns: ns, program: program, home: ns.t.TempDir()}
}

// HelmWorkloads is spec.workloads for the chart.
func HelmWorkloads() []v1alpha1.WorkloadSelector {
	return []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindStatefulSet, Name: "db"}, {Kind: v1alpha1.KindDeployment, Name: "web"}}
}

// Run runs helm, which finds imagetrack on its PATH.
func (h *Helm) Run(args ...string) string {
	t, cluster := h.ns.t, h.ns.cluster
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Tool(t, h.program), append(args, "--namespace="+h.ns.Name)...)
	path := filepath.Dir(cluster.Binary(t)) + ":" + os.Getenv("PATH")
	cmd.Env = []string{"HOME=" + h.home, "KUBECONFIG=" + cluster.Kubeconfig, "PATH=" + path}
	return Output(t, cmd)
}

// Install installs the release with an image.
func (h *Helm) Install(image string, flags ...string) {
	h.ns.t.Helper()
	h.Run(slices.Concat([]string{"install", "shop", chart(), "--set=image=" + image}, flags)...)
}

// Upgrade changes a value that is nothing to the pods, and whatever the flags set.
func (h *Helm) Upgrade(flags ...string) {
	h.ns.t.Helper()
	h.changes++
	h.Run(slices.Concat([]string{"upgrade", "shop", chart(), "--reuse-values", fmt.Sprint("--set=unrelated=", h.changes)}, flags)...)
}

// Rollback returns to the revision before the last.
func (h *Helm) Rollback(flags ...string) {
	h.ns.t.Helper()
	h.Run(append([]string{"rollback", "shop"}, flags...)...)
}

// PostRenderer sets the shipped post-renderer up as the manual says, and returns the flags that use it.
func (h *Helm) PostRenderer() []string {
	h.ns.t.Helper()
	renderer := Root("config", "helm", "post-render")
	if h.program != "helm3" {
		h.Run("plugin", "install", Root("config", "helm"))
		renderer = "imagetrack"
	}
	return []string{"--post-renderer=" + renderer, "--post-renderer-args=--namespace=" + h.ns.Name}
}

func chart() string { return Root("test", "lab", "testdata", "chart") }

// WaitForHelmNotes waits until the operator has noted what Helm declares for both
// workloads of the chart, and owns none of their fields.
func (ns *Namespace) WaitForHelmNotes(declared string) {
	ns.t.Helper()
	noted := func(object metav1.Object) error {
		if got := object.GetAnnotations()["declared.imagetrack.dev/app"]; got != declared {
			return fmt.Errorf("it has noted %q", got)
		}
		ours := func(e metav1.ManagedFieldsEntry) bool { return e.Manager == v1alpha1.FieldManager }
		if slices.ContainsFunc(object.GetManagedFields(), ours) {
			return errors.New("it still owns fields")
		}
		return nil
	}
	WaitFor(ns, "db", "the notes on db", func(set *appsv1.StatefulSet) error { return noted(set) })
	WaitFor(ns, "web", "the notes on web", func(deployment *appsv1.Deployment) error { return noted(deployment) })
}

// KeepPins applies config/admission, for this namespace alone, and waits until it
// is in force for a Deployment that Helm has installed and a track has pinned.
func (ns *Namespace) KeepPins(deployment string) {
	t := ns.t
	t.Helper()
	policy := Output(t, ns.cluster.KubectlCommand(t, "kustomize", Root("config", "admission")))
	policy = strings.ReplaceAll(policy, "imagetrack-keep-pins", "imagetrack-keep-pins-"+ns.Name)
	scope := fmt.Sprintf("  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}\n", ns.Name)
	ns.Apply(strings.Replace(policy, "  paramRef:\n", scope+"  paramRef:\n", 1))
	Eventually(t, "the admission policy to keep the pin", func() error {
		if !ns.KeepsPin(deployment, "helm") {
			return errors.New("a dry run loses it")
		}
		return nil
	})
}

// KeepsPin reports whether a Deployment would keep its digest if a field manager wrote the bare tag.
func (ns *Namespace) KeepsPin(deployment, manager string) bool {
	ns.t.Helper()
	object := Get[appsv1.Deployment](ns, deployment)
	pinned := object.Spec.Template.Spec.Containers[0].Image
	bare, _, _ := strings.Cut(pinned, "@")
	patch := client.RawPatch(types.StrategicMergePatchType,
		fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}}`, bare))
	must(ns.t, ns.Client.Patch(ns.t.Context(), object, patch, client.DryRunAll, client.FieldOwner(manager)))
	return object.Spec.Template.Spec.Containers[0].Image == pinned
}

package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// Namespace is one test's part of a cluster. Its methods fail that test.
type Namespace struct {
	Name string
	// Client is an administrator's, confined to this namespace. Its field manager
	// is "lab".
	Client client.Client

	t       T
	cluster *Cluster
}

// Namespace creates a namespace named after the test. If the test fails, the
// status of its tracks is shown.
func (c *Cluster) Namespace(t T) *Namespace {
	t.Helper()
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(t.Name()), "-")
	return c.createNamespace(t, metav1.ObjectMeta{GenerateName: name[:min(len(name), 40)] + "-"})
}

// NamedNamespace is Namespace with a name of the caller's choice.
func (c *Cluster) NamedNamespace(t T, name string) *Namespace {
	t.Helper()
	return c.createNamespace(t, metav1.ObjectMeta{Name: name})
}

func (c *Cluster) createNamespace(t T, meta metav1.ObjectMeta) *Namespace {
	t.Helper()
	object := &corev1.Namespace{ObjectMeta: meta}
	must(t, c.Client.Create(t.Context(), object))
	ns := &Namespace{Name: object.Name, t: t, cluster: c}
	ns.Client = client.WithFieldOwner(client.NewNamespacedClient(c.Client, ns.Name), "lab")
	// Pods are refused until this exists, and their controllers then back off.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	must(t, client.IgnoreAlreadyExists(ns.Client.Create(t.Context(), account)))
	t.Cleanup(ns.showTracksOnFailure)
	return ns
}

func (ns *Namespace) showTracksOnFailure() {
	var tracks v1alpha1.ImageTrackList
	if !ns.t.Failed() || ns.Client.List(context.Background(), &tracks, client.Limit(5)) != nil {
		return
	}
	for _, track := range tracks.Items {
		status, _ := yaml.Marshal(track.Status)
		ns.t.Logf("the status of %s/%s, at generation %d:\n%s", ns.Name, track.Name, track.Generation, status)
	}
}

// StartOperator starts an operator that watches this namespace alone.
func (ns *Namespace) StartOperator(flags ...string) *Operator {
	ns.t.Helper()
	return ns.cluster.StartOperator(ns.t, append([]string{"--watch-namespaces=" + ns.Name}, flags...)...)
}

// Create creates the objects here.
func (ns *Namespace) Create(objects ...client.Object) {
	ns.t.Helper()
	for _, object := range objects {
		must(ns.t, ns.Client.Create(ns.t.Context(), object))
	}
}

// Delete deletes the objects, without waiting for them to go.
func (ns *Namespace) Delete(objects ...client.Object) {
	ns.t.Helper()
	for _, object := range objects {
		must(ns.t, ns.Client.Delete(ns.t.Context(), object))
	}
}

// Object is a pointer to the API type O.
type Object[O any] interface {
	*O
	client.Object
}

// Get reads an object: lab.Get[appsv1.Deployment](ns, "web").
func Get[O any, P Object[O]](ns *Namespace, name string) P {
	ns.t.Helper()
	object := P(new(O))
	must(ns.t, ns.Client.Get(ns.t.Context(), client.ObjectKey{Name: name}, object))
	return object
}

// Update reads an object, changes it and writes it, again after a conflict.
func Update[O any, P Object[O]](ns *Namespace, name string, change func(P)) {
	ns.t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	must(ns.t, retry.RetryOnConflict(backoff, func() error {
		object := Get[O, P](ns, name)
		change(object)
		return ns.Client.Update(ns.t.Context(), object)
	}))
}

// WaitFor waits until the object exists and passes the check, and returns it.
func WaitFor[O any, P Object[O]](ns *Namespace, name, what string, check func(P) error) P {
	ns.t.Helper()
	var object P
	Eventually(ns.t, what, func() error {
		object = new(O)
		if err := ns.Client.Get(ns.t.Context(), client.ObjectKey{Name: name}, object); err != nil {
			return err
		}
		return check(object)
	})
	return object
}

// Track reads an ImageTrack.
func (ns *Namespace) Track(name string) *v1alpha1.ImageTrack {
	ns.t.Helper()
	return Get[v1alpha1.ImageTrack](ns, name)
}

// WaitForCondition waits until a track's condition has the status and, unless
// that is empty, the reason, for the track's current generation.
func (ns *Namespace) WaitForCondition(track, kind string, status metav1.ConditionStatus, reason string) metav1.Condition {
	ns.t.Helper()
	var found *metav1.Condition
	WaitFor(ns, track, fmt.Sprintf("%s to be %s=%s %s", track, kind, status, reason), func(track *v1alpha1.ImageTrack) error {
		found = apimeta.FindStatusCondition(track.Status.Conditions, kind)
		switch {
		case found == nil:
			return fmt.Errorf("it has no %s condition", kind)
		case track.Status.ObservedGeneration != track.Generation:
			return fmt.Errorf("generation %d is not observed", track.Generation)
		case found.Status != status || reason != "" && found.Reason != reason:
			return fmt.Errorf("it is %s, %s: %s", found.Status, found.Reason, found.Message)
		}
		return nil
	})
	return *found
}

// SetSecret creates a Secret or replaces its data. Its type follows from its keys.
func (ns *Namespace) SetSecret(name string, data map[string][]byte) {
	ns.t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
	if data[corev1.DockerConfigJsonKey] != nil {
		secret.Type = corev1.SecretTypeDockerConfigJson
	}
	if ns.Client.Create(ns.t.Context(), secret) != nil {
		Update(ns, name, func(s *corev1.Secret) { s.Data = data })
	}
}

// Pods returns the pods of a workload from this package's builders, by name; or
// all pods if workload is empty.
func (ns *Namespace) Pods(workload string) []corev1.Pod {
	ns.t.Helper()
	labels := client.MatchingLabels{}
	if workload != "" {
		labels["app"] = workload
	}
	var pods corev1.PodList
	must(ns.t, ns.Client.List(ns.t.Context(), &pods, labels))
	return pods.Items
}

// WaitForPods waits until the workload has exactly n pods, all Ready on the image.
func (ns *Namespace) WaitForPods(workload string, n int, image string) {
	ns.t.Helper()
	Eventually(ns.t, fmt.Sprintf("%d Ready pods of %s on %s", n, workload, image), func() error {
		pods := ns.Pods(workload)
		for _, pod := range pods {
			if runs := pod.Spec.Containers[0].Image; runs != image || !PodReady(&pod) {
				return fmt.Errorf("%s runs %s and is Ready=%t", pod.Name, runs, PodReady(&pod))
			}
		}
		if len(pods) != n {
			return fmt.Errorf("there are %d", len(pods))
		}
		return nil
	})
}

// Events returns the events about the objects with this name, or all if it is empty.
func (ns *Namespace) Events(object string) []corev1.Event {
	ns.t.Helper()
	fields := client.MatchingFields{}
	if object != "" {
		fields["involvedObject.name"] = object
	}
	var events corev1.EventList
	must(ns.t, ns.Client.List(ns.t.Context(), &events, fields))
	return events.Items
}

// Kubectl runs kubectl here, and returns what it printed.
func (ns *Namespace) Kubectl(args ...string) string {
	ns.t.Helper()
	return ns.cluster.Kubectl(ns.t, append([]string{"--namespace=" + ns.Name}, args...)...)
}

// Apply pipes a manifest to kubectl apply, with flags such as --server-side.
func (ns *Namespace) Apply(manifest string, flags ...string) {
	ns.t.Helper()
	cmd := ns.cluster.KubectlCommand(ns.t, append([]string{"--namespace=" + ns.Name, "apply", "-f", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(manifest)
	Output(ns.t, cmd)
}

// Command returns an imagetrack command whose kubeconfig is an administrator's,
// with this namespace as the current one.
func (ns *Namespace) Command(args ...string) *exec.Cmd {
	ns.t.Helper()
	cmd := exec.CommandContext(ns.t.Context(), ns.cluster.Binary(ns.t), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+ns.Kubeconfig())
	return cmd
}

// Kubeconfig writes an administrator's kubeconfig whose current namespace is this one.
func (ns *Namespace) Kubeconfig() string {
	ns.t.Helper()
	return ns.cluster.writeKubeconfig(ns.t, ns.cluster.address, ns.cluster.Config.BearerToken, ns.Name)
}

package e2e_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/test/lab"
)

func waitForDiagnosis(t *testing.T, ns *lab.Namespace, words ...string) {
	t.Helper()
	lab.Eventually(t, "the diagnosis", func() error {
		out, _ := ns.Command("doctor", "statefulset/web").CombinedOutput() // Findings make it exit with 1.
		for _, word := range words {
			if !strings.Contains(string(out), word) {
				return fmt.Errorf("it lacks %q:\n%s", word, out)
			}
		}
		return nil
	})
}

func TestDoctorSeesMixedBuildsAndADeletedImageOnARealNode(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{})
	first := registry.Push(stageImage, lab.Image{Runnable: true})
	set := lab.StatefulSet("web", registry.Ref(stageImage), 1)
	set.Spec.Template.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways
	ns.Create(set)
	ns.WaitForPods("web", 1, registry.Ref(stageImage))
	second := registry.Push(stageImage, lab.Image{Runnable: true})
	ns.Kubectl("scale", "statefulset/web", "--replicas=2")
	waitForDiagnosis(t, ns, "MixedBuilds", string(first)+" in web-0", string(second)+" in web-1", "PullPolicyAlways")

	registry.Delete("team/app@" + string(first))
	ns.Kubectl("set", "image", "statefulset/web", "app="+registry.Pinned(stageImage, first))
	waitForDiagnosis(t, ns, "DigestMissing", "pod web-1", "a copy on the node does not help")
	ns.Delete(set)
}

// Not parallel: the node pulls one image at a time.
func TestDoctorSeesAPodThatHangsInAPullOnARealNode(t *testing.T) {
	ns, registry := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{})
	registry.Push(stageImage, lab.Image{Runnable: true})
	pass := make(chan struct{})
	finish := sync.OnceFunc(func() { close(pass) })
	defer finish()
	registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			<-pass
		}
		next.ServeHTTP(w, r)
	})
	ns.Create(lab.StatefulSet("web", registry.Ref(stageImage), 1))
	lab.Eventually(t, "the pull", func() error {
		if registry.Count(http.MethodGet, "/blobs/") == 0 {
			return errors.New("it has not begun")
		}
		return nil
	})
	ns.Kubectl("scale", "statefulset/web", "--replicas=0")
	waitForDiagnosis(t, ns, "TerminatingDuringPull", "pod web-0 on "+node.Name)
	finish()
	waitForDiagnosis(t, ns, "found 0 problems")
}

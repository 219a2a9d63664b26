package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// patched is one workload that a track patches, and a person who sets it back.
type patched struct {
	t        *testing.T
	random   *rand.Rand
	ns       *lab.Namespace
	operator *lab.Operator
	registry *lab.Registry
	kind     v1alpha1.WorkloadKind
	good     image.Digest
}

// Each of these leaves the tag on a build that must never come back.
var workloadReverts = []func(*patched) (unwanted image.Digest){
	revertThenNewTrack, revertWithoutATrack, revertBeforeStatus, revertBeforeStatusThenNewTrack, rollbackThenNewTrack,
}

func TestARevertOnAWorkloadStandsUnderFaults(t *testing.T) {
	seed := chooseSeed(t)
	for i, kind := range []v1alpha1.WorkloadKind{v1alpha1.KindDeployment, v1alpha1.KindStatefulSet, v1alpha1.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			p := &patched{t: t, random: rand.New(rand.NewPCG(seed, uint64(i))), ns: cluster.Namespace(t), kind: kind}
			p.start()
			rounds := uint64(1)
			if soaking() {
				rounds = max(setting(t, "IMAGETRACK_FAULTS", 15)/uint64(len(workloadReverts)), 1)
			}
			for range rounds {
				for _, j := range p.random.Perm(len(workloadReverts)) {
					p.expectNoReturnOf(workloadReverts[j](p))
				}
			}
			p.good = p.deliver()
			if refused := p.operator.Forbidden(); len(refused) > 0 {
				t.Errorf("RBAC refused %v", refused)
			}
		})
	}
}

func (p *patched) start() {
	p.registry = lab.StartRegistry(p.t, lab.RegistryOptions{})
	p.good = p.registry.Push(imageOf(web), lab.Image{})
	ref := p.registry.Pinned(imageOf(web), p.good)
	p.ns.Create(map[v1alpha1.WorkloadKind]client.Object{
		v1alpha1.KindDeployment:  lab.Deployment(web, ref, 1),
		v1alpha1.KindStatefulSet: lab.StatefulSet(web, ref, 1),
		v1alpha1.KindDaemonSet:   lab.DaemonSet(web, ref),
	}[p.kind])
	p.ns.WaitForPods(web, 1, ref)
	p.operator = p.ns.StartOperator()
	p.createTrack()
	p.ns.WaitForHealthy(web, p.good)
}

func (p *patched) name() string { return strings.ToLower(string(p.kind)) + "/" + web }

func (p *patched) createTrack() {
	track := lab.Track(web, p.registry.Ref(imageOf(web)))
	track.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: p.kind, Name: web}}
	track.Spec.Rollout = &v1alpha1.Rollout{
		Soak: &metav1.Duration{}, RepairAfter: &metav1.Duration{Duration: time.Second}, OnFailure: v1alpha1.OnFailureRollback,
	}
	p.ns.Create(track)
}

// deleteTrack works with or without an operator.
func (p *patched) deleteTrack() {
	p.ns.Kubectl("delete", "imagetrack", web, "--wait=false")
	if !p.operator.Running() {
		free := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		if err := p.ns.Client.Patch(p.t.Context(), lab.Track(web, ""), free); client.IgnoreNotFound(err) != nil {
			p.t.Fatal(err)
		}
	}
	p.ns.Kubectl("wait", "--for=delete", "imagetrack/"+web, "--timeout=2m")
}

func (p *patched) deliver() image.Digest {
	digest := p.registry.Push(imageOf(web), lab.Image{})
	p.ns.WaitForHealthy(web, digest)
	return digest
}

// setBack returns to the good build, in one of the two ways that people do.
func (p *patched) setBack() {
	// Undoing needs the revision that it leaves.
	p.ns.Kubectl("rollout", "status", p.name(), "--timeout=2m")
	if p.random.IntN(3) == 0 {
		p.ns.Kubectl("set", "image", p.name(), "app="+p.registry.Pinned(imageOf(web), p.good))
	} else {
		p.ns.Kubectl("rollout", "undo", p.name())
	}
}

// killAfterPatch delivers a build, and kills the operator before it hears that its patch went through.
func (p *patched) killAfterPatch() image.Digest {
	digest := p.registry.Push("team/web:next", lab.Image{})
	patchedNow := make(chan struct{})
	reached := sync.OnceFunc(func() { close(patchedNow) })
	p.operator.API.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPatch || !strings.Contains(r.URL.Path, "/apis/apps/") {
			next.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		next.ServeHTTP(answer, r)
		if !strings.Contains(answer.Body.String(), "@"+string(digest)) {
			lab.Drop(w, r, next)
		}
		reached()
		lab.Hang(w, r, next)
	})
	p.registry.Tag(imageOf(web), digest)
	select {
	case <-patchedNow:
	case <-time.After(lab.Patience):
		p.t.Fatal("gave up waiting for the patch")
	}
	p.operator.Kill()
	p.operator.API.Intercept(nil)
	return digest
}

func revertThenNewTrack(p *patched) image.Digest {
	unwanted := p.deliver()
	p.setBack()
	p.ns.WaitForCondition(web, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	p.deleteTrack()
	p.createTrack()
	return unwanted
}

func revertWithoutATrack(p *patched) image.Digest {
	unwanted := p.deliver()
	p.deleteTrack()
	p.setBack()
	p.createTrack()
	return unwanted
}

func revertBeforeStatus(p *patched) image.Digest {
	unwanted := p.killAfterPatch()
	p.setBack()
	p.operator.Start()
	return unwanted
}

func revertBeforeStatusThenNewTrack(p *patched) image.Digest {
	unwanted := p.killAfterPatch()
	p.setBack()
	p.deleteTrack()
	p.createTrack()
	p.operator.Start()
	return unwanted
}

func rollbackThenNewTrack(p *patched) image.Digest {
	unwanted := p.registry.Push("team/web:next", lab.Image{})
	nodes.Behave(unwanted, lab.Crash())
	p.registry.Tag(imageOf(web), unwanted)
	lab.WaitFor(p.ns, web, "the rollback", func(track *v1alpha1.ImageTrack) error { return rejects(track, unwanted) })
	p.ns.WaitForHealthy(web, p.good)
	// It would work now, so that only the rejection keeps it out.
	nodes.Behave(unwanted, lab.Good())
	p.deleteTrack()
	p.createTrack()
	return unwanted
}

func rejects(track *v1alpha1.ImageTrack, digest image.Digest) error {
	if !slices.ContainsFunc(track.Status.Rejected, func(r v1alpha1.Rejection) bool { return r.Digest == digest }) {
		return fmt.Errorf("it rejects %+v", track.Status.Rejected)
	}
	return nil
}

func (p *patched) expectNoReturnOf(unwanted image.Digest) {
	p.t.Helper()
	lab.WaitFor(p.ns, web, "the rejection of "+unwanted.Short(), func(track *v1alpha1.ImageTrack) error {
		has := p.ns.Kubectl("get", p.name(), "--output=jsonpath={.spec.template.spec.containers[0].image}")
		if !strings.HasSuffix(has, string(p.good)) {
			p.t.Fatalf("%s has %s, and should have %s", p.name(), has, p.good)
		}
		return rejects(track, unwanted)
	})
	p.ns.WaitForCondition(web, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	p.ns.WaitForHealthy(web, p.good)
	p.ns.WaitForPods(web, 1, p.registry.Pinned(imageOf(web), p.good))
}

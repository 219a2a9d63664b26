package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"imagetrack.dev/imagetrack/internal/image"
)

const (
	simulatorWorkers = 4
	// SpareNodes is the taint of five more simulated nodes, which only a DaemonSet that tolerates it gets pods on.
	SpareNodes = "lab/spare"
	spareNodes = 5
)

// SimulatedNodes stands in for the scheduler and the kubelets. It runs nothing
// and pulls nothing: it binds pods, writes the status that their images'
// behaviour would give them, and removes them when they are deleted.
type SimulatedNodes struct {
	// Names are the Node objects: simulated-0, simulated-1, ….
	Names  []string
	spares []string

	api   kubernetes.Interface
	pods  cache.Store
	queue workqueue.TypedDelayingInterface[string]

	mu         sync.Mutex
	behaviours map[string]Behaviour
	started    map[types.UID]time.Time
	bound      int
}

// SimulateNodes adds n simulated nodes, which serve all namespaces.
func (c *Cluster) SimulateNodes(t T, n int) *SimulatedNodes {
	t.Helper()
	s := &SimulatedNodes{
		api:        c.Clientset,
		queue:      workqueue.NewTypedDelayingQueue[string](),
		behaviours: map[string]Behaviour{},
		started:    map[types.UID]time.Time{},
	}
	for i := range n + spareNodes {
		name, spec := fmt.Sprintf("simulated-%d", i), corev1.NodeSpec{}
		if i < n {
			s.Names = append(s.Names, name)
		} else {
			s.spares = append(s.spares, name)
			spec.Taints = []corev1.Taint{{Key: SpareNodes, Effect: corev1.TaintEffectNoSchedule}}
		}
		must(t, c.Client.Create(t.Context(), &corev1.Node{
			Spec: spec,
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
				corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			}},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}))
	}
	s.run(t)
	return s
}

// Behave sets what containers of a digest do, in running pods too. All others
// are Good.
func (s *SimulatedNodes) Behave(digest image.Digest, b Behaviour) { s.BehaveAs(string(digest), b) }

// BehaveAs is Behave for containers whose image is exactly this text, or for all
// containers of the pod NAMESPACE/NAME.
func (s *SimulatedNodes) BehaveAs(imageOrPod string, b Behaviour) {
	s.mu.Lock()
	s.behaviours[imageOrPod] = b
	s.mu.Unlock()
	for _, key := range s.pods.ListKeys() {
		s.queue.Add(key)
	}
}

func (s *SimulatedNodes) behaviourOf(pod, ref string) Behaviour {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, digest, _ := strings.Cut(ref, "@")
	for _, key := range []string{pod, ref, digest} {
		if b, ok := s.behaviours[key]; ok {
			return b
		}
	}
	return Good()
}

func (s *SimulatedNodes) run(t T) {
	enqueue := func(object any) {
		if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
			s.queue.Add(key)
		}
	}
	var informer cache.Controller
	s.pods, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(s.api.CoreV1().RESTClient(), "pods", "", func(*metav1.ListOptions) {}),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }},
	})
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { informer.RunWithContext(ctx) })
	for range simulatorWorkers {
		wg.Go(func() {
			for key, stop := s.queue.Get(); !stop; key, stop = s.queue.Get() {
				if err := s.sync(ctx, key); err != nil {
					s.queue.AddAfter(key, longestPause)
				}
				s.queue.Done(key)
			}
		})
	}
	t.Cleanup(func() {
		cancel()
		s.queue.ShutDown()
		wg.Wait()
	})
}

func (s *SimulatedNodes) sync(ctx context.Context, key string) error {
	object, _, err := s.pods.GetByKey(key)
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return err
	}
	pods := s.api.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: s.place(pod)},
		}, metav1.CreateOptions{})
	case !slices.Contains(s.Names, pod.Spec.NodeName) && !slices.Contains(s.spares, pod.Spec.NodeName):
		return nil // As on a node that is down.
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, pod.Name,
			metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return nil
	}
	run := podRun{
		pod: pod, start: s.startOf(pod), now: time.Now(), behaviour: func(ref string) Behaviour { return s.behaviourOf(key, ref) },
	}
	next := pod.DeepCopy()
	next.Status = run.status()
	if !run.nextChange.IsZero() {
		s.queue.AddAfter(key, time.Until(run.nextChange))
	}
	if equality.Semantic.DeepEqual(pod.Status, next.Status) {
		return nil
	}
	_, err = pods.UpdateStatus(ctx, next, metav1.UpdateOptions{})
	return err
}

// place takes the node that a DaemonSet asks for, or else the next in turn.
func (s *SimulatedNodes) place(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) > 0 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bound++
	return s.Names[s.bound%len(s.Names)]
}

func (s *SimulatedNodes) startOf(pod *corev1.Pod) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.started[pod.UID]; !ok {
		s.started[pod.UID] = time.Now()
	}
	return s.started[pod.UID]
}

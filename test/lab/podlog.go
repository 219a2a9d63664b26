package lab

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
)

// PodLog sees every change to some pods, where polling would miss the brief ones.
type PodLog struct {
	mutex    sync.Mutex
	created  []corev1.Pod
	down     map[string]bool
	mostDown int
	// serving holds the image of each Ready pod, and stopped counts by image how often one has ceased to be so.
	serving map[string]string
	stopped map[string]int
}

// LogPods follows a namespace's pods with a label selector, from now until the test ends.
func (c *Cluster) LogPods(t T, namespace, selector string) *PodLog {
	t.Helper()
	pods := c.Clientset.CoreV1().Pods(namespace)
	list, err := pods.List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	must(t, err)
	l := &PodLog{down: map[string]bool{}, serving: map[string]string{}, stopped: map[string]int{}}
	for i := range list.Items {
		l.see(watch.Modified, &list.Items[i])
	}
	watcher, err := toolswatch.NewRetryWatcherWithContext(t.Context(), list.ResourceVersion, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return pods.Watch(ctx, options)
		},
	})
	must(t, err)
	t.Cleanup(watcher.Stop)
	go func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				l.see(event.Type, pod)
			}
		}
	}()
	return l
}

func (l *PodLog) see(event watch.EventType, pod *corev1.Pod) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if event == watch.Added {
		l.created = append(l.created, *pod)
	}
	if event != watch.Deleted && PodReady(pod) {
		delete(l.down, pod.Name)
		l.serving[pod.Name] = pod.Spec.Containers[0].Image
		return
	}
	if image, served := l.serving[pod.Name]; served {
		delete(l.serving, pod.Name)
		l.stopped[image]++
	}
	l.down[pod.Name] = true
	l.mostDown = max(l.mostDown, len(l.down))
}

// Created returns the pods as they were created, oldest first.
func (l *PodLog) Created() []corev1.Pod {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.created)
}

// CreatedOn names the pods that were created with an image in their first container, oldest first.
func (l *PodLog) CreatedOn(image string) []string {
	var names []string
	for _, pod := range l.Created() {
		if pod.Spec.Containers[0].Image == image {
			names = append(names, pod.Name)
		}
	}
	return names
}

// MostDown is the most pods that were unready or gone at one time. It suits a
// StatefulSet, whose pods come back under their names.
func (l *PodLog) MostDown() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.mostDown
}

// Stopped is how often a Ready pod with an image in its first container became unready or was deleted.
func (l *PodLog) Stopped(image string) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.stopped[image]
}

package controllers

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// maxBackoff bounds the pause after errors from the API server.
const maxBackoff = 15 * time.Second

func backoff[Key comparable]() workqueue.TypedRateLimiter[Key] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Key](50*time.Millisecond, maxBackoff)
}

// alarm is a source through which work in the background queues a key.
type alarm[Key comparable] struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[Key]]
}

// Start implements source.TypedSource.
func (a *alarm[Key]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[Key]) error {
	a.queue.Store(&queue)
	return nil
}

// wake does nothing before the controller has started, since that queues every key.
func (a *alarm[Key]) wake(key Key) {
	if queue := a.queue.Load(); queue != nil {
		(*queue).Add(key)
	}
}

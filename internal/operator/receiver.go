package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"imagetrack.dev/imagetrack/controllers"
	"imagetrack.dev/imagetrack/internal/receiver"
)

const (
	maxQueuedHints  = 4096
	receiverTimeout = 10 * time.Second
)

// addReceiver serves push webhooks on every replica, leader or not.
func addReceiver(mgr ctrl.Manager, address, secretFile string) error {
	if address == "" || address == "0" {
		return nil
	}
	if secretFile == "" {
		return errors.New("--receiver-bind-address needs a secret: pass --receiver-secret-file")
	}
	// The file is read at each call, so that a rotated Secret takes effect.
	secret := func() []byte {
		data, _ := os.ReadFile(secretFile) // Without a secret, the receiver refuses every call.
		return bytes.TrimSpace(data)
	}
	if len(secret()) == 0 {
		return fmt.Errorf("--receiver-secret-file %s is missing or empty: put a long random string in it", secretFile)
	}

	hints := &hintRelay{mgr: mgr, queue: workqueue.NewTyped[receiver.Push]()}
	server := &manager.Server{Name: "receiver", ShutdownTimeout: new(receiverTimeout), Server: &http.Server{
		Addr: address, Handler: receiver.New(secret, hints.add, mgr.GetLogger().WithName("receiver")),
		ReadTimeout: receiverTimeout, WriteTimeout: receiverTimeout, IdleTimeout: time.Minute, MaxHeaderBytes: 32 << 10,
	}}
	return errors.Join(mgr.Add(hints), mgr.Add(server))
}

// hintRelay turns webhook calls into poll requests, after they have been answered.
// A hint that is lost costs at most one interval.
type hintRelay struct {
	mgr   ctrl.Manager
	queue workqueue.TypedInterface[receiver.Push]
}

func (h *hintRelay) add(push receiver.Push) {
	if h.queue.Len() < maxQueuedHints {
		h.queue.Add(push)
	}
}

func (h *hintRelay) NeedLeaderElection() bool { return false }

func (h *hintRelay) Start(ctx context.Context) error {
	context.AfterFunc(ctx, h.queue.ShutDown)
	for {
		push, stopped := h.queue.Get()
		if stopped {
			return nil
		}
		if err := controllers.RequestPolls(ctx, h.mgr.GetClient(), push.Host, push.Path, push.Tag); err != nil && ctx.Err() == nil {
			h.mgr.GetLogger().Error(err, "A webhook's poll request was not recorded")
		}
		h.queue.Done(push)
	}
}

// Package operator assembles the operator's process: its connection to the
// cluster, caches, leader election, probes and the webhook receiver.
package operator

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/controllers"
)

// Options are the operator's flags.
type Options struct {
	controllers.Options

	MetricsAddress, ProbeAddress, PprofAddress string
	ReceiverAddress, ReceiverSecretFile        string
	LeaderElect                                bool
	LeaderElectionNamespace                    string
	WatchNamespaces                            []string
	WatchLabelSelector                         string
}

// Run runs the operator until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	shard, err := labels.Parse(options.WatchLabelSelector)
	if err != nil {
		return fmt.Errorf("--watch-label-selector: %w", err)
	}
	tuneRuntime(options.PprofAddress)
	if options.CacheDir == "" {
		if options.CacheDir, err = os.MkdirTemp("", "imagetrack-"); err != nil {
			return fmt.Errorf("making a folder for Git clones: %w: pass --cache-dir", err)
		}
		defer func() { _ = os.RemoveAll(options.CacheDir) }()
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme,
		batchv1.AddToScheme, policyv1.AddToScheme, coordinationv1.AddToScheme, eventsv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return err
	}
	// The API server's priority and fairness paces us better than a fixed rate would.
	config = rest.CopyConfig(config)
	config.QPS = -1

	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme,
		Cache:  cacheOptions(options.WatchNamespaces, shard),
		// A cached read of these would start a watch over the whole cluster.
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{
			&corev1.Pod{}, &corev1.Secret{}, &corev1.ServiceAccount{}, &policyv1.PodDisruptionBudget{},
			&appsv1.ControllerRevision{}, &appsv1.ReplicaSet{},
		}}},
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		PprofBindAddress:              options.PprofAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionNamespace:       options.LeaderElectionNamespace,
		LeaderElectionID:              LeaseName(options.WatchNamespaces, shard),
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w: check --kubeconfig, and that the ImageTrack CRD is installed", err)
	}
	options.Metrics = ctrlmetrics.Registry
	if err := controllers.Setup(ctx, mgr, options.Options); err != nil {
		return err
	}
	if err := addReceiver(mgr, options.ReceiverAddress, options.ReceiverSecretFile); err != nil {
		return err
	}
	synced := func(request *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(request.Context()) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func cacheOptions(namespaces []string, shard labels.Selector) cache.Options {
	options := cache.Options{
		DefaultTransform: controllers.Slim(),
		ByObject:         map[client.Object]cache.ByObject{&v1alpha1.ImageTrack{}: {Label: shard}},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

// LeaseName gives each shard a lease of its own.
func LeaseName(namespaces []string, shard labels.Selector) string {
	if len(namespaces) == 0 && shard.Empty() {
		return "imagetrack"
	}
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(namespaces)), ",") + "\n" + shard.String()))
	return fmt.Sprintf("imagetrack-%x", sum[:6])
}

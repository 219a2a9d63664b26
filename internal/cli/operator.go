package cli

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"imagetrack.dev/imagetrack/internal/operator"
)

func operatorCommand() *cobra.Command {
	var options operator.Options
	var level, format string
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	overrides := &clientcmd.ConfigOverrides{}

	command := &cobra.Command{
		Use:   "operator",
		Short: "Run the controllers",
		Example: `  # Run against the current context, for one namespace
  imagetrack operator --watch-namespaces dev

  # Run one shard of several, with a standby replica
  imagetrack operator --leader-elect --watch-label-selector shard=a`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			logger, err := newLogger(command.ErrOrStderr(), level, format)
			if err != nil {
				return err
			}
			ctrl.SetLogger(logger)
			klog.SetLogger(logger)

			kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, overrides)
			config, err := kubeconfig.ClientConfig()
			if err == nil && options.LeaderElectionNamespace == "" {
				options.LeaderElectionNamespace, _, err = kubeconfig.Namespace()
			}
			if err != nil {
				return fmt.Errorf("finding the cluster: %w: pass --kubeconfig, or run in a pod", err)
			}
			logger.Info("Starting imagetrack", "version", command.Root().Version)
			return operator.Run(command.Context(), config, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&loading.ExplicitPath, "kubeconfig", "",
		"Path to a kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&overrides.CurrentContext, "context", "", "The kubeconfig context to use")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", ":8080", "Address for Prometheus metrics; 0 turns them off")
	flags.StringVar(&options.ProbeAddress, "health-probe-bind-address", ":8081", "Address for /healthz and /readyz; 0 turns them off")
	flags.StringVar(&options.PprofAddress, "pprof-bind-address", "0", "Address for Go profiles; 0 turns them off")
	flags.StringVar(&options.ReceiverAddress, "receiver-bind-address", "0", "Address for push webhooks; 0 turns them off")
	flags.StringVar(&options.ReceiverSecretFile, "receiver-secret-file", "", "File with the secret that push webhooks must present")
	flags.BoolVar(&options.LeaderElect, "leader-elect", false, "Work only while holding a lease, so that several replicas can run")
	flags.StringVar(&options.LeaderElectionNamespace, "leader-election-namespace", "",
		"Namespace of the lease (default: the pod's, or the context's)")
	flags.StringSliceVar(&options.WatchNamespaces, "watch-namespaces", nil,
		"Serve only these namespaces, for which namespaced Roles suffice (default: all)")
	flags.StringVar(&options.WatchLabelSelector, "watch-label-selector", "", "Serve only the ImageTracks with these labels, as one shard")
	flags.StringSliceVar(&options.AllowedHosts, "allowed-hosts", nil,
		"Reach only these registries, Git servers, forges and Prometheus servers: HOST, HOST:PORT or *.DOMAIN (default: all)")
	flags.BoolVar(&options.CloudAuth, "cloud-auth", false, "Lend the operator's cloud identity to tracks that set registry.provider")
	flags.StringVar(&options.CacheDir, "cache-dir", "", "Folder for Git clones (default: a temporary one)")
	flags.StringVar(&level, "log-level", "info", "Least severe level to log: debug, info or error")
	flags.StringVar(&format, "log-format", "json", "Format of the log: json or text")
	return command
}

func newLogger(out io.Writer, level, format string) (logr.Logger, error) {
	var least slog.Level
	if err := least.UnmarshalText([]byte(level)); err != nil {
		return logr.Logger{}, fmt.Errorf("--log-level %q is unknown: use debug, info or error", level)
	}
	options := &slog.HandlerOptions{Level: least}
	switch format {
	case "json":
		return logr.FromSlogHandler(operator.Lazy(slog.NewJSONHandler(out, options))), nil
	case "text":
		return logr.FromSlogHandler(operator.Lazy(slog.NewTextHandler(out, options))), nil
	default:
		return logr.Logger{}, fmt.Errorf("--log-format %q is unknown: use json or text", format)
	}
}

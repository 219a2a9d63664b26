package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/action"
	"imagetrack.dev/imagetrack/internal/workload"
)

const requestTimeout = 30 * time.Second

var (
	errNotInstalled       = errors.New("this cluster does not know ImageTracks: install imagetrack, or choose another --context")
	errNameNeedsNamespace = errors.New("a name needs one namespace: pass -n in place of -A")
)

// withClusterRemedy adds the remedy to a failure to reach the API server, or to sign in.
func withClusterRemedy(err error) error {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable || apierrors.IsUnauthorized(err) {
		return fmt.Errorf("%w: check that kubectl reaches the cluster, or choose another --context", err)
	}
	return err
}

// clusterFlags are kubectl's ways to name a cluster and a namespace.
type clusterFlags struct {
	kubeconfig, context, namespace string
	allNamespaces                  bool
}

func (f *clusterFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to a kubeconfig (default: $KUBECONFIG or ~/.kube/config)")
	flags.StringVar(&f.context, "context", "", "The kubeconfig context to use")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "The namespace (default: the context's)")
	_ = command.RegisterFlagCompletionFunc("context", f.completeContexts)
	_ = command.RegisterFlagCompletionFunc("namespace", f.completeNamespaces)
}

func (f *clusterFlags) addAllNamespaces(command *cobra.Command) {
	command.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
}

func (f *clusterFlags) config() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
	overrides.Context.Namespace = f.namespace
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

// cluster is an uncached client and the namespace to work in, which is empty for all.
type cluster struct {
	client.Client
	namespace string
}

func (f *clusterFlags) connect() (*cluster, error) {
	kubeconfig := f.config()
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.Timeout, config.QPS, config.WarningHandlerWithContext = requestTimeout, -1, rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	connected := &cluster{Client: client.WithFieldOwner(c, action.FieldManager)}
	if !f.allNamespaces {
		connected.namespace, _, err = kubeconfig.Namespace()
	}
	return connected, err
}

func (c *cluster) where() string {
	if c.namespace == "" {
		return "any namespace"
	}
	return "namespace " + c.namespace
}

// track reads a track, named NAME or imagetrack/NAME.
func (c *cluster) track(ctx context.Context, name string) (*v1alpha1.ImageTrack, error) {
	if kind, rest, ok := strings.Cut(name, "/"); ok && kindNamed(kind) == kindTrack {
		name = rest
	} else if ok {
		return nil, fmt.Errorf("%s is no track: write NAME, with -n for its namespace", name)
	}
	if c.namespace == "" {
		return nil, errNameNeedsNamespace
	}
	track := &v1alpha1.ImageTrack{}
	err := c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, track)
	if apimeta.IsNoMatchError(err) {
		return nil, errNotInstalled
	} else if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w in %s: imagetrack status -A lists the tracks", err, c.where())
	}
	track.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kindTrack))
	return track, err
}

func (c *cluster) tracks(ctx context.Context) ([]v1alpha1.ImageTrack, error) {
	var list v1alpha1.ImageTrackList
	err := c.List(ctx, &list, client.InNamespace(c.namespace))
	if apimeta.IsNoMatchError(err) {
		return nil, errNotInstalled
	}
	return list.Items, err
}

// namedWorkload is a workload with its kind, which a typed object lacks.
type namedWorkload struct {
	kind   v1alpha1.WorkloadKind
	object client.Object
}

func (c *cluster) workloads(ctx context.Context, kinds ...v1alpha1.WorkloadKind) ([]namedWorkload, error) {
	var all []namedWorkload
	for _, kind := range kinds {
		gvk, err := c.GroupVersionKindFor(workload.New(kind))
		if err != nil {
			return nil, err
		}
		empty, err := c.Scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		list, isList := empty.(client.ObjectList)
		if !isList {
			return nil, err
		}
		if err := c.List(ctx, list, client.InNamespace(c.namespace)); err != nil {
			return nil, err
		}
		if err := apimeta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				all = append(all, namedWorkload{kind, object})
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

const (
	kindTrack = "ImageTrack"
	kindPod   = "Pod"
)

// kindNamed returns the kind for any of kubectl's spellings, or nothing.
func kindNamed(spelling string) string {
	spelling, _, _ = strings.Cut(strings.ToLower(spelling), ".")
	for kind, short := range map[string][]string{
		"Deployment": {"deploy"}, "StatefulSet": {"sts"}, "DaemonSet": {"ds"}, "CronJob": {"cj"}, kindPod: {"po"}, kindTrack: {"itrack", "track"},
	} {
		if strings.EqualFold(strings.TrimSuffix(spelling, "s"), kind) || slices.Contains(short, spelling) {
			return kind
		}
	}
	return ""
}

// kindAndName reads KIND/NAME or KIND NAME. A name alone is of the usual kind.
func kindAndName(args []string, usual string) (kind, name string) {
	spelling, name, ok := strings.Cut(strings.Join(args, "/"), "/")
	if !ok {
		return usual, spelling
	}
	return kindNamed(spelling), name
}

// arguments accepts from least to most arguments, and otherwise shows the usage.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("got %s: write %s", counted(len(args), "argument"), command.UseLine())
		}
		return nil
	}
}

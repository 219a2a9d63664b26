package lab

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// The controllers that workloads need, and no others, which would only burn CPU.
const controllers = "deployment,replicaset,statefulset,daemonset,cronjob,job,disruption," +
	"garbagecollector,namespace,serviceaccount,root-ca-cert-publisher,clusterrole-aggregation"

// ClusterOptions are the settings of a Cluster. The zero value suits most tests.
type ClusterOptions struct {
	// AdmissionPlugins are enabled besides the default ones, e.g. AlwaysPullImages.
	AdmissionPlugins []string
	// NoControllers leaves kube-controller-manager out: workloads get no pods until StartControllers.
	NoControllers bool
	// NoInstall leaves the CRD and the operator's RBAC out.
	NoInstall bool
}

// Cluster is a real control plane: etcd, kube-apiserver and
// kube-controller-manager. It has no node until one is added.
type Cluster struct {
	// Config, Kubeconfig and the clients are an administrator's. The clients read
	// uncached and know the ImageTrack type.
	Config     *rest.Config
	Kubeconfig string
	Client     client.WithWatch
	Clientset  kubernetes.Interface

	ca        *CA
	address   string
	etcd      string
	apiServer *Process

	mu     sync.Mutex
	binary string
}

// StartCluster starts a control plane with the CRD and the RBAC from config/.
func StartCluster(t T, o ClusterOptions) *Cluster {
	t.Helper()
	ctrllog.SetLogger(logr.Discard())
	c := &Cluster{ca: NewCA(t), address: FreeAddress(t)}
	token := rand.Text()
	c.connect(t, token)
	c.etcd = startEtcd(t)
	c.startAPIServer(t, token, o.AdmissionPlugins)
	if !o.NoInstall {
		c.Install(t, Root("config"))
	}
	if !o.NoControllers {
		c.StartControllers(t)
	}
	return c
}

// StartControllers starts kube-controller-manager.
func (c *Cluster) StartControllers(t T) {
	t.Helper()
	StartProcess(t, nil, Tool(t, "kube-controller-manager"),
		"--kubeconfig="+c.Kubeconfig, "--controllers="+controllers,
		"--root-ca-file="+WriteFile(t, t.TempDir(), "ca.crt", c.ca.PEM),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000")
}

func (c *Cluster) connect(t T, token string) {
	t.Helper()
	c.Kubeconfig = c.writeKubeconfig(t, c.address, token, "default")
	c.Config = &rest.Config{
		Host:            "https://" + c.address,
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.ca.PEM},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	types := kruntime.NewScheme()
	must(t, scheme.AddToScheme(types))
	must(t, v1alpha1.AddToScheme(types))
	var err error
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: types})
	must(t, err)
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	must(t, err)
}

func startEtcd(t T) (url string) {
	t.Helper()
	address, peer := FreeAddress(t), "http://"+FreeAddress(t)
	url = "http://" + address
	StartProcess(t, []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}, Tool(t, "etcd"),
		"--data-dir="+filepath.Join(t.TempDir(), "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	).WaitForPort(address)
	return url
}

func (c *Cluster) startAPIServer(t T, token string, plugins []string) {
	t.Helper()
	dir := t.TempDir()
	cert, key := c.ca.Issue(t)
	signingKey := WriteFile(t, dir, "accounts.key", encodeKey(t, newKey(t)))
	bind := "127.0.0.1"
	if Isolated() {
		bind = "0.0.0.0" // Pods come in through NodeIP.
	}
	c.apiServer = StartProcess(t, nil, Tool(t, "kube-apiserver"),
		"--etcd-servers="+c.etcd, "--cert-dir="+dir,
		"--bind-address="+bind, "--advertise-address=127.0.0.1", "--secure-port="+portOf(c.address),
		"--tls-cert-file="+WriteFile(t, dir, "tls.crt", cert), "--tls-private-key-file="+WriteFile(t, dir, "tls.key", key),
		"--token-auth-file="+WriteFile(t, dir, "tokens.csv", fmt.Appendf(nil, "%s,admin,admin,system:masters\n", token)),
		"--authorization-mode=RBAC", "--service-account-issuer=https://lab.invalid",
		"--service-account-key-file="+signingKey, "--service-account-signing-key-file="+signingKey,
		"--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none",
		"--kubelet-preferred-address-types=InternalIP", "--enable-priority-and-fairness=false",
		// For config/admission. From Kubernetes 1.36 the kind is served unasked.
		"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
		// Image volumes are off by default before 1.35.
		"--feature-gates=ImageVolume=true",
		// No controller runs that would lift the taints and finalizers of these two.
		"--disable-admission-plugins=TaintNodesByCondition,StorageObjectInUseProtection",
		admissionFlag(plugins))
	c.waitForAPIServer(t)
}

func (c *Cluster) waitForAPIServer(t T) {
	t.Helper()
	c.apiServer.WaitUntil(func() error {
		// Not the test's context: that has ended when a cleanup restarts the server.
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Timeout(Patience).Do(context.Background()).Error()
	})
}

// KillAPIServer takes the API server down until StartAPIServer. A test that
// calls it needs a cluster of its own.
func (c *Cluster) KillAPIServer() { c.apiServer.Kill() }

// StartAPIServer brings the API server back, at the same address.
func (c *Cluster) StartAPIServer(t T) {
	t.Helper()
	c.apiServer.Start()
	c.waitForAPIServer(t)
}

// SetAdmissionPlugins restarts the API server with other AdmissionPlugins. No
// other test may be using the cluster meanwhile.
func (c *Cluster) SetAdmissionPlugins(t T, plugins ...string) {
	t.Helper()
	c.KillAPIServer()
	c.apiServer.args[len(c.apiServer.args)-1] = admissionFlag(plugins)
	c.StartAPIServer(t)
}

func admissionFlag(plugins []string) string {
	return "--enable-admission-plugins=" + strings.Join(plugins, ",")
}

// Install applies the CRD and the operator's RBAC from a copy of config/.
func (c *Cluster) Install(t T, config string) {
	t.Helper()
	args := []string{"apply", "--server-side", "--validate=false", "-f", filepath.Join(config, "manager", "namespace.yaml")}
	for _, folder := range []string{"crd", "rbac"} {
		files, err := filepath.Glob(filepath.Join(config, folder, "*.yaml"))
		must(t, err)
		for _, file := range files {
			if filepath.Base(file) != "kustomization.yaml" {
				args = append(args, "-f", file)
			}
		}
	}
	c.Kubectl(t, args...)
	Eventually(t, "the CRD to be served", func() error {
		return c.Client.List(t.Context(), &v1alpha1.ImageTrackList{})
	})
}

// Kubectl runs kubectl as an administrator, and returns what it printed.
func (c *Cluster) Kubectl(t T, args ...string) string {
	t.Helper()
	return Output(t, c.KubectlCommand(t, args...))
}

// KubectlCommand is Kubectl for a caller that gives input or expects a failure.
func (c *Cluster) KubectlCommand(t T, args ...string) *exec.Cmd {
	t.Helper()
	flags := []string{"--kubeconfig=" + c.Kubeconfig, "--cache-dir=" + filepath.Join(filepath.Dir(c.Kubeconfig), "cache")}
	return exec.Command(Tool(t, "kubectl"), append(flags, args...)...)
}

// Binary returns the path of the imagetrack command, built at the first call.
func (c *Cluster) Binary(t T) string {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.binary == "" {
		c.binary = Binary(t)
	}
	return c.binary
}

// UseBinary makes later operators and commands run another build. The empty path stands for the checkout's.
func (c *Cluster) UseBinary(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.binary = path
}

func (c *Cluster) writeKubeconfig(t T, address, token, namespace string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: "https://" + address, CertificateAuthorityData: c.ca.PEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab", Namespace: namespace}},
		CurrentContext: "lab",
	}, path))
	return path
}

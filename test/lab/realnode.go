package lab

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RealNode is a kubelet with containerd. It pulls from registries on 127.0.0.1
// over plain HTTP, one image at a time, and runs real containers. There is no DNS,
// and no Service works but the API server's. The test reaches pods at their
// addresses, and they reach its servers at NodeIP.
type RealNode struct {
	// Name is its Node object.
	Name string
	// Kubelet can be killed, to take the node down.
	Kubelet *Process
}

// StartRealNode adds the real node and kube-scheduler, and waits until the node
// is Ready. It works only under IsolatedMain.
func (c *Cluster) StartRealNode(t T) *RealNode {
	t.Helper()
	if !Isolated() {
		t.Fatalf("a real node needs namespaces of its own: start it under lab.IsolatedMain")
	}
	// In memory, so that overlays work on any machine and nothing is left mounted.
	const dir = "/run/lab"
	registry := StartRegistry(t, RegistryOptions{})
	registry.Push("sandbox:latest", Image{Runnable: true, Behaviour: NeverReady()})
	socket := startContainerd(t, dir, registry.Ref("sandbox:latest"))
	forward(t, apiServiceIP+":443", c.address)

	StartProcess(t, nil, Tool(t, "kube-scheduler"), "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	node := &RealNode{Name: "real"}
	node.Kubelet = StartProcess(t, []string{systemPath()}, Tool(t, "kubelet"),
		"--kubeconfig="+c.Kubeconfig, "--hostname-override="+node.Name, "--node-ip="+NodeIP,
		"--root-dir="+filepath.Join(dir, "kubelet"), "--cert-dir="+filepath.Join(dir, "pki"),
		"--config="+WriteFile(t, dir, "kubelet.yaml", fmt.Appendf(nil, kubeletConfig, socket, dir)))
	node.Kubelet.WaitUntil(func() error {
		var object corev1.Node
		if err := c.Client.Get(t.Context(), client.ObjectKey{Name: node.Name}, &object); err != nil {
			return err
		}
		if !slices.ContainsFunc(object.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			return errors.New("the node is not Ready")
		}
		return nil
	})
	return node
}

// forward does kube-proxy's job for one Service.
func forward(t T, from, to string) {
	t.Helper()
	listener, err := net.Listen("tcp", from)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(dst, src net.Conn) {
		_, _ = io.Copy(dst, src)
		_ = dst.Close()
	}
	go func() {
		for in, err := listener.Accept(); err == nil; in, err = listener.Accept() {
			out, err := net.Dial("tcp", to)
			if err != nil {
				_ = in.Close()
				continue
			}
			go pipe(in, out)
			go pipe(out, in)
		}
	}()
}

// The crash back-off is capped at a few seconds, so that tests see a crash loop,
// and a recovery, soon.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://%s
volumePluginDir: %s/plugins
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: "0%%", nodefs.available: "0%%", imagefs.available: "0%%"}
localStorageCapacityIsolation: false
maxPods: 250
registryPullQPS: 0
eventRecordQPS: 0
kubeAPIQPS: 500
kubeAPIBurst: 1000
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 5s}
`

const containerdConfig = `version = 2
root = "%[1]s/containerd"
state = "%[1]s/state"

[grpc]
address = "%[1]s/containerd.sock"

[plugins."io.containerd.internal.v1.opt"]
path = "%[1]s/opt"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %[2]q
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = %[3]q
conf_dir = "%[1]s/cni"
`

const cniConfig = `{"cniVersion": "0.4.0", "name": "lab", "plugins": [{
  "type": "bridge", "bridge": %q,
  "ipam": {"type": "host-local", "subnet": "10.88.0.0/16", "gateway": %q, "dataDir": %q, "routes": [{"dst": "10.96.0.0/16"}]}
}]}`

func startContainerd(t T, dir, sandboxImage string) (socket string) {
	t.Helper()
	WriteFile(t, dir, "cni/lab.conflist", fmt.Appendf(nil, cniConfig, bridge, NodeIP, filepath.Join(dir, "addresses")))
	config := WriteFile(t, dir, "containerd.toml", fmt.Appendf(nil, containerdConfig, dir, sandboxImage, cniPlugins(t)))
	socket = filepath.Join(dir, "containerd.sock")
	StartProcess(t, []string{systemPath()}, SystemTool(t, "containerd"), "--config="+config, "--log-level=warn").WaitUntil(func() error {
		_, err := os.Stat(socket)
		return err
	})
	return socket
}

func cniPlugins(t T) string {
	t.Helper()
	for _, dir := range []string{"/usr/lib/cni", "/opt/cni/bin", "/usr/libexec/cni"} {
		if _, err := exec.LookPath(filepath.Join(dir, "bridge")); err == nil {
			return dir
		}
	}
	Skip(t, "the CNI plugins are not installed: on Debian, run testbin/system-packages as root")
	return ""
}

func systemPath() string { return "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin" }

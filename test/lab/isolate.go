package lab

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// NodeIP is the address of a real node, at which its pods reach the lab's servers.
const NodeIP = "10.88.0.1"

const (
	isolatedVariable = "IMAGETRACK_LAB_ISOLATED"
	bridge           = "lab0"
	// apiServiceIP is where pods look for the API server.
	apiServiceIP = "10.96.0.1"
)

// Isolated reports whether this process runs in the namespaces of IsolatedMain.
func Isolated() bool { return os.Getenv(isolatedVariable) != "" && os.Getppid() == 1 }

// IsolatedMain is Main for a program that starts a real node. It runs the program
// again in network, mount and PID namespaces of its own, and calls run there: the
// node then touches nothing of the machine's, and all its containers end with the
// program. It needs Linux and root, and skips without them.
func IsolatedMain(run func(t T) int) int {
	if Isolated() {
		return Main(func(t T) int {
			furnish(t)
			return run(t)
		})
	}
	return Main(func(t T) int {
		if runtime.GOOS != "linux" || os.Geteuid() != 0 {
			Skip(t, "the tests on a real node need Linux and root")
		}
		for _, tool := range []string{"containerd", "runc", "ip"} {
			SystemTool(t, tool)
		}
		unshare := []string{"--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"}
		if out, err := exec.Command(SystemTool(t, "unshare"), append(unshare, "true")...).CombinedOutput(); err != nil {
			Skip(t, "the tests on a real node need the right to create namespaces: %s", out)
		}
		// The shell stays as process 1, to reap the orphans that containers leave.
		args := append(unshare, "sh", "-c", `"$@"; exit $?`, "sh")
		cmd := exec.CommandContext(t.Context(), "unshare", append(args, os.Args...)...)
		// Inside there is no network to fetch modules from, so the operator is built here.
		cmd.Env = append(os.Environ(), isolatedVariable+"=true", "IMAGETRACK_BIN="+Binary(t), "TMPDIR="+t.TempDir())
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, childAttributes()
		if err := cmd.Run(); cmd.ProcessState == nil {
			t.Fatalf("%v", err)
		}
		return cmd.ProcessState.ExitCode()
	})
}

// furnish gives the fresh namespaces a network, and private copies of all that a
// kubelet writes to.
func furnish(t T) {
	t.Helper()
	run := func(line string) {
		words := strings.Fields(line)
		Output(t, exec.Command(SystemTool(t, words[0]), words[1:]...))
	}
	run("ip link set lo up")
	// With no address of its own, a bridge changes it as pods come and go.
	run("ip link add " + bridge + " address 02:00:00:00:00:01 type bridge")
	run("ip address add " + NodeIP + "/16 dev " + bridge)
	run("ip address add " + apiServiceIP + "/32 dev " + bridge)
	run("ip link set " + bridge + " up")
	run("mount --make-rshared /")
	for _, dir := range []string{"/run", "/var/log", "/var/lib/kubelet", "/var/lib/cni"} {
		must(t, os.MkdirAll(dir, 0o755))
		run("mount -t tmpfs tmpfs " + dir)
	}
	// The kubelet would set these for the whole machine, unless it finds them set.
	for setting, value := range map[string]string{
		"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
		"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
	} {
		if _, err := os.Stat("/proc/sys/" + setting); err == nil {
			run("mount --bind " + WriteFile(t, "/run/sysctl", setting, []byte(value+"\n")) + " /proc/sys/" + setting)
		}
	}
}

// Package e2e_test runs the operator against a real kubelet and containerd.
package e2e_test

import (
	"os"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

// All tests share these. Images for the node are pushed with Runnable set.
var (
	cluster *lab.Cluster
	node    *lab.RealNode
)

func TestMain(m *testing.M) {
	os.Exit(lab.IsolatedMain(func(t lab.T) int {
		cluster = lab.StartCluster(t, lab.ClusterOptions{})
		node = cluster.StartRealNode(t)
		return m.Run()
	}))
}

// Package integration tests the real operator, under its shipped RBAC, against a
// real control plane, registries and Git servers. Nodes are simulated.
package integration

import (
	"os"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

var (
	cluster *lab.Cluster
	nodes   *lab.SimulatedNodes
)

func TestMain(m *testing.M) {
	os.Exit(lab.Main(func(t lab.T) int {
		cluster = lab.StartCluster(t, lab.ClusterOptions{})
		nodes = cluster.SimulateNodes(t, 2)
		return m.Run()
	}))
}

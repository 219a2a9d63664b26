// Package faults moves tags while things break around the operator, and then
// checks that nothing was lost, doubled or leaked.
//
// IMAGETRACK_SOAK=1 runs many more rounds, with all parts in every scenario and
// a random seed. IMAGETRACK_FAULTS is about how many faults each scenario then
// injects. IMAGETRACK_SEED repeats a run's choices, though not its timing.
package faults

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"imagetrack.dev/imagetrack/test/lab"
)

var (
	cluster *lab.Cluster
	nodes   *lab.SimulatedNodes
	forge   *lab.Gitea
)

func TestMain(m *testing.M) {
	os.Exit(lab.Main(func(t lab.T) int {
		cluster = lab.StartCluster(t, lab.ClusterOptions{})
		nodes = cluster.SimulateNodes(t, 1)
		cluster.UseBinary(lab.RaceBinary(t))
		forge = lab.StartGitea(t)
		return m.Run()
	}))
}

func soaking() bool { return os.Getenv("IMAGETRACK_SOAK") == "1" }

// fault breaks something, moves tags meanwhile, and mends it. It returns only
// once the operator has run into the damage.
type fault func(*world)

// scenario injects each of its faults, in random order.
type scenario struct {
	name   string
	parts  parts
	faults []fault
}

func scenarios() []scenario {
	return []scenario{
		{"leader handover", parts{workloads: true, pullRequest: true, replicas: true}, []fault{leaderStops, leaderIsKilled}},
		{"SIGKILL", parts{workloads: true, pullRequest: true},
			[]fault{killAtRandom, killAtWrite, killAfterPush, killBeforeStatus, killAfterOpening}},
		{"restore without status", parts{workloads: true, pullRequest: true}, []fault{restoreWithoutStatus}},
		{"forge", parts{pullRequest: true}, append(serverFaults(forgeSide), openingAnswerIsLost)},
		{"registry", parts{}, append(serverFaults(registrySide), tokensExpireUnannounced)},
		{"Git over HTTP", parts{}, append(serverFaults(gitSide), pushAnswerIsLost)},
		{"Git over SSH", parts{ssh: true}, []fault{sshFault(sshHangs), sshFault(sshResets), sshFault(sshGarbles), sshFault(sshCutsOff)}},
		{"rival", parts{ssh: true}, []fault{rivalPushesConstantly}},
		{"rewritten branch", parts{}, []fault{branchIsForcePushed, branchIsDeleted}},
		{"cache", parts{}, []fault{cacheIsCorrupted, cacheIsUnwritable}},
		{"rotated credentials", parts{ssh: true, pullRequest: true}, []fault{passwordsRotate, sshKeyRotates, forgeTokenRotates}},
	}
}

func TestNothingIsLostUnderFaults(t *testing.T) {
	seed := chooseSeed(t)
	// The scenarios mostly wait, so more of them run at once than t.Parallel allows.
	var running errgroup.Group
	running.SetLimit(4)
	for _, s := range scenarios() {
		running.Go(func() error {
			t.Run(s.name, func(t *testing.T) { s.run(t, seed) })
			return nil
		})
	}
	_ = running.Wait()

	// These take the API server from everyone, so they run alone.
	alone := []scenario{{"API server restart", parts{workloads: true, pullRequest: true}, []fault{apiServerRestarts}}}
	if soaking() {
		mixed := scenario{name: "everything", faults: []fault{apiServerRestarts}}
		for _, s := range scenarios() {
			if !s.parts.replicas {
				mixed.faults = append(mixed.faults, s.faults...)
			}
		}
		alone = append(alone, mixed)
	}
	for _, s := range alone {
		t.Run(s.name, func(t *testing.T) { s.run(t, seed) })
	}
}

func chooseSeed(t *testing.T) uint64 {
	t.Helper()
	seed := uint64(1)
	if soaking() {
		seed = rand.Uint64()
	}
	seed = setting(t, "IMAGETRACK_SEED", seed)
	t.Logf("IMAGETRACK_SEED=%d", seed)
	return seed
}

func setting(t *testing.T, variable string, fallback uint64) uint64 {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		return fallback
	}
	number, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s must be a number: %v", variable, err)
	}
	return number
}

func (s scenario) run(t *testing.T, seed uint64) {
	name := fnv.New64()
	name.Write([]byte(s.name))
	rounds := uint64(1)
	if soaking() {
		rounds = max(setting(t, "IMAGETRACK_FAULTS", 15)/uint64(len(s.faults)), 1)
		s.parts = parts{ssh: true, workloads: true, pullRequest: true, replicas: s.parts.replicas}
	}
	w := startWorld(t, rand.New(rand.NewPCG(seed, name.Sum64())), s.parts)
	w.converge()
	goroutines := w.fewestGoroutines()
	for range rounds {
		for _, i := range w.random.Perm(len(s.faults)) {
			s.faults[i](w)
		}
		w.checkNothingRejected()
	}
	w.converge()
	w.checkHistory()
	w.checkPullRequests()
	w.checkNothingRejected()
	w.checkGoroutines(goroutines)
	w.checkNoSecretShown()
}

// Package lab starts the servers that the tests, the benchmarks and the demo
// run against: a Kubernetes control plane, nodes, registries, Git servers and
// the operator itself.
//
// Everything is started for a [T], stops when that T ends, and reports trouble
// through it. A test package usually shares one [Cluster], and each parallel
// test takes a [Namespace] with an operator of its own:
//
//	var cluster *lab.Cluster
//
//	func TestMain(m *testing.M) {
//		os.Exit(lab.Main(func(t lab.T) int {
//			cluster = lab.StartCluster(t, lab.ClusterOptions{})
//			node = cluster.SimulateNodes(t, 1)
//			return m.Run()
//		}))
//	}
//
//	func TestSomething(t *testing.T) {
//		t.Parallel()
//		ns := cluster.Namespace(t)
//		ns.StartOperator()
//		registry := lab.StartRegistry(t, lab.RegistryOptions{})
//		digest := registry.Push("team/app:dev", lab.Image{})
//		…
//	}
package lab

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

// T is the part of *testing.T that the lab needs. [Main] provides one to
// programs that are not tests.
type T interface {
	Name() string
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
	Failed() bool
	Cleanup(func())
	TempDir() string
	Context() context.Context
}

// Main calls run, stops whatever it started, and returns the exit status: run's
// own, 1 after Fatalf, 0 after Skipf, and 130 after an interrupt.
func Main(run func(t T) int) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	s := &scope{ctx: ctx, ended: make(chan int, 1)}
	go func() { s.end(run(s)) }()

	var status int
	select {
	case status = <-s.ended:
	case <-ctx.Done():
		status = 130
	}
	stop()
	for cleanup := s.pop(); cleanup != nil; cleanup = s.pop() {
		// In a goroutine of its own, so that a Fatalf ends only this one.
		var wg sync.WaitGroup
		wg.Go(cleanup)
		wg.Wait()
	}
	return status
}

// scope is the T of Main.
type scope struct {
	ctx    context.Context
	ended  chan int
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

func (s *scope) Name() string             { return "lab" }
func (s *scope) Helper()                  {}
func (s *scope) Failed() bool             { return s.failed.Load() }
func (s *scope) Context() context.Context { return s.ctx }

func (s *scope) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *scope) Fatalf(format string, args ...any) {
	if s.ctx.Err() == nil { // After an interrupt, failures are only its echo.
		s.failed.Store(true)
		s.Logf(format, args...)
		s.end(1)
	}
	runtime.Goexit()
}

func (s *scope) Skipf(format string, args ...any) {
	s.Logf("SKIP: "+format, args...)
	s.end(0)
	runtime.Goexit()
}

func (s *scope) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *scope) TempDir() string {
	dir, err := os.MkdirTemp("", "lab")
	must(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *scope) end(status int) {
	select {
	case s.ended <- status:
	default:
	}
}

func (s *scope) pop() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.cleanups) == 0 {
		return nil
	}
	last := s.cleanups[len(s.cleanups)-1]
	s.cleanups = s.cleanups[:len(s.cleanups)-1]
	return last
}

// Skip skips for want of something on this machine. In CI it fails instead, so
// that a green run has run everything.
func Skip(t T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI=true allows no skipping: "+format, args...)
	}
	t.Skipf(format, args...)
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

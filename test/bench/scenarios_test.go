package main

import (
	"math"
	"os"
	"slices"
	"testing"
)

func TestMain(m *testing.M) {
	becomeYardstick()
	os.Exit(m.Run())
}

// The sizes are too small, and the machine too busy, for a figure to mean much. But each
// scenario must reach its end, and take every figure, with no operator lost on the way.
func TestEveryScenarioRunsInMiniature(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			b := bench{scale: 0.002, samples: 1}
			s.run(&b, t)
			broken := func(r row) bool { return math.IsNaN(r.value) || math.IsInf(r.value, 0) }
			if len(b.table) == 0 || slices.ContainsFunc(b.table, broken) {
				t.Errorf("a figure is missing:\n%s", b.table.markdown(false))
			}
		})
	}
}

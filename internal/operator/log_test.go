package operator

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestALazyHandlerWritesTheSameLines(t *testing.T) {
	lines := func(wrap func(slog.Handler) slog.Handler) string {
		var out strings.Builder
		root := slog.New(wrap(slog.NewJSONHandler(&out, nil))).With("controller", "track")
		first, second := root.With("name", "first"), root.With("name", "second")
		for _, logger := range []*slog.Logger{root, first, second, first.WithGroup("poll").With("host", "example.com")} {
			record := slog.NewRecord(time.Time{}, slog.LevelInfo, "Pinned", 0)
			record.Add("reason", "Pinned")
			if err := logger.Handler().Handle(t.Context(), record); err != nil {
				t.Fatal(err)
			}
		}
		return out.String()
	}
	if diff := cmp.Diff(lines(func(h slog.Handler) slog.Handler { return h }), lines(Lazy)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

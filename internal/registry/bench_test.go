package registry

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"
)

// BenchmarkPollRound polls every repository once. Its time includes the
// server's, which runs in the same process.
func BenchmarkPollRound(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(answerDigest))
	defer server.Close()
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			before, client := liveHeap(), New(Options{})
			for b.Loop() {
				for i := range count {
					a := access(server.Listener.Addr().String(), fmt.Sprint("team/app", i), good)
					if _, err := client.Resolve(b.Context(), a, "dev", time.Now()); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric((liveHeap()-before)/float64(count), "B/repository")
			runtime.KeepAlive(client)
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

package gitops

import (
	"testing"

	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/test/lab"
)

func BenchmarkTenThousandFiles(b *testing.B) {
	server := lab.StartGit(b, lab.GitOptions{})
	origin := server.Create("deploy", nil)
	importCommits(b, origin, manifests(10_000))
	origin.Git("gc", "--quiet")
	cache := NewCache(b.TempDir(), netguard.Guard{})
	b.Cleanup(cache.Close)
	pass := func(b *testing.B, work func(r *Repository, tip string)) {
		b.Helper()
		r, err := cache.Open(b.Context(), origin.URL, Credentials{})
		check(b, err)
		defer r.Close()
		tip, err := r.Fetch(b.Context(), "")
		check(b, err)
		work(r, tip.Commit)
	}

	b.Run("clone and read all", func(b *testing.B) {
		for b.Loop() {
			cache.Close()
			pass(b, func(r *Repository, tip string) {
				changes, err := r.Diff("", tip)
				check(b, err)
				for _, change := range changes {
					_, err := r.Read(change.New, mib)
					check(b, err)
				}
			})
		}
	})
	b.Run("commit and push", func(b *testing.B) {
		server.Reset()
		for b.Loop() {
			pass(b, func(r *Repository, tip string) {
				commit, err := r.Commit(NewCommit{Parent: tip, Files: map[string][]byte{"apps/app-1.yaml": []byte(tip)}})
				check(b, err)
				check(b, r.Push(b.Context(), Update{Branch: "main", Old: tip, New: commit}))
			})
		}
		pushed, fetched := server.Bytes()
		b.ReportMetric(float64(pushed)/float64(b.N), "pushed-B/op")
		b.ReportMetric(float64(fetched)/float64(b.N), "fetched-B/op")
	})
}

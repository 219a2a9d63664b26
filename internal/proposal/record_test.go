package proposal_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/proposal"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestOnlyOurOwnCommitYieldsARecord(t *testing.T) {
	t.Parallel()
	record := &proposal.Record{
		Commit: "c", Rebuilds: []string{"b"},
		Pins: []proposal.Pin{{Track: "app", Image: "docker.io/library/app:dev", Tag: "dev", Digest: digest(2), Kind: proposal.Update}},
	}
	content := proposal.Content{Parent: "p", Files: map[string][]byte{"a.yaml": {1}}}
	texts := []string{"Subject", "Subject\n\nBody.\n", "Subject\n\nSigned-off-by: Bot\n", "Subject\n\nImagetrack-Rebuilds: forged"}
	for _, text := range texts {
		same(t, record, proposal.FromCommit("c", record.Stamp(text, content), content))
	}
	message := record.Stamp("Subject\n\nSigned-off-by: Bot\n", content)
	same(t, 1, strings.Count(message, "\n\n"))
	for name, other := range map[string]proposal.Content{
		"rebased":     {Parent: "q", Files: content.Files},
		"amended":     {Parent: "p", Files: map[string][]byte{"a.yaml": {2}}},
		"with a file": {Parent: "p", Files: map[string][]byte{"a.yaml": {1}, "b.yaml": {1}}},
	} {
		if proposal.FromCommit("c", message, other) != nil {
			t.Errorf("a commit that was %s passes for ours", name)
		}
	}
	same(t, nil, proposal.FromCommit("c", strings.Replace(message, "update", "rollback", 1), content))
	same(t, nil, proposal.FromCommit("c", "", content))
}

func TestBranchNamesAreStableValidAndDistinct(t *testing.T) {
	t.Parallel()
	name := func(base string, change func(*v1alpha1.ImageTrack)) string {
		track := lab.Track("app", "app:dev")
		track.Namespace, track.Spec.Git = "dev", &v1alpha1.Git{PullRequest: &v1alpha1.PullRequest{}}
		change(track)
		return proposal.Branch(track, base)
	}
	asIs := func(*v1alpha1.ImageTrack) {}
	batch := func(track *v1alpha1.ImageTrack) { track.Spec.Git.PullRequest.Batch = "app" }
	// Open requests are found by these names, so they must never change.
	same(t, "imagetrack/dev/app-33f0e63a", name("main", asIs))
	same(t, "imagetrack/dev/app-f02015b0", name("main", batch))
	same(t, name("main", batch), name("main", func(track *v1alpha1.ImageTrack) {
		batch(track)
		track.Name, track.Spec.Git.Paths = "other", []string{"other"}
	}))

	names := []string{
		name("main", asIs), name("main", batch), name("release/1.4", asIs), name("release/1.4", batch),
		name("main", func(track *v1alpha1.ImageTrack) { track.Namespace = "prod" }),
		name("main", func(track *v1alpha1.ImageTrack) { track.Spec.Git.Paths = []string{"clusters/east"} }),
		name("main", func(track *v1alpha1.ImageTrack) { track.Name = "app.lock" }),
		name("main", func(track *v1alpha1.ImageTrack) { track.Name = strings.Repeat("a.", 126) + "a" }),
		name("main", func(track *v1alpha1.ImageTrack) { track.Name = strings.Repeat("a.", 126) + "b" }),
		name("main", func(track *v1alpha1.ImageTrack) {
			batch(track)
			track.Spec.Git.SecretRef = &v1alpha1.SecretRef{Name: "other"}
		}),
	}
	same(t, len(names), len(slices.Compact(slices.Sorted(slices.Values(names)))))
	for _, name := range names {
		lab.Git(t, t.TempDir(), "check-ref-format", "refs/heads/"+name)
	}
}

// TestCollideMissesNoConflictOfGit draws files with many equal lines, on which diffs disagree most.
func TestCollideMissesNoConflictOfGit(t *testing.T) {
	t.Parallel()
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	line := func() string {
		return []string{"---\n", "spec:\n", "  replicas: 1\n", "  name: a\n", "  name: b\n", "\n"}[random.IntN(6)]
	}
	var conflicts, needless int
	const rounds = 300
	for range rounds {
		ancestor := make([]string, 12)
		for i := range ancestor {
			ancestor[i] = line()
		}
		at := random.IntN(len(ancestor))
		ours := slices.Clone(ancestor)
		ancestor[at], ours[at] = "  image: app:dev\n", "  image: app:dev@sha256:0\n"
		theirs := slices.Clone(ancestor)
		for range 1 + random.IntN(2) {
			start := random.IntN(len(theirs))
			theirs = slices.Replace(theirs, start, min(start+random.IntN(3), len(theirs)), []string{line(), line()}[:random.IntN(3)]...)
		}
		files := [][]byte{[]byte(strings.Join(ours, "")), []byte(strings.Join(ancestor, "")), []byte(strings.Join(theirs, ""))}
		merge := exec.CommandContext(t.Context(), "git", "merge-file", "--stdout",
			lab.WriteFile(t, dir, "ours", files[0]), lab.WriteFile(t, dir, "ancestor", files[1]), lab.WriteFile(t, dir, "theirs", files[2]))
		switch conflict, collide := merge.Run() != nil, proposal.Collide(files[1], files[0], files[2]); {
		case conflict && !collide:
			t.Errorf("git finds a conflict in\n%q", files)
		case conflict:
			conflicts++
		case collide:
			needless++
		}
	}
	if conflicts < rounds/10 || needless > rounds/10 {
		t.Errorf("of %d merges, %d conflict, and %d more are taken to", rounds, conflicts, needless)
	}
}

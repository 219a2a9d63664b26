package proposal_test

import (
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// Open requests outlive an upgrade, so these texts must always be understood.
func TestCommitsAndBodiesOfTheFirstReleaseAreUnderstood(t *testing.T) {
	t.Parallel()
	pinned := "sha256:" + strings.Repeat("ab", 32)
	record := "Imagetrack-Proposes: app docker.io/library/app:dev dev " + pinned + " rollback\nImagetrack-Rebuilds: 0ld\n"
	want := &proposal.Record{
		Commit: "c0ffee", Rebuilds: []string{"0ld"},
		Pins: []proposal.Pin{
			{Track: "app", Image: "docker.io/library/app:dev", Tag: "dev", Digest: image.Digest(pinned), Kind: proposal.Rollback},
		},
	}

	message := "Roll back app:dev\n\n" + record + "Imagetrack-Seal: 616e93edff1e5fbad1d2ee4f3e61cca7\n"
	content := proposal.Content{Parent: "ba5e", Files: map[string][]byte{"app.yaml": []byte("image: app:dev@" + pinned + "\n")}}
	same(t, want, proposal.FromCommit("c0ffee", message, content))

	body := "> **imagetrack has withdrawn this request:** why. This rejects nothing.\r\n\r\nText\r\n\r\n" +
		"<!-- imagetrack\r\nImagetrack-Commit: c0ffee\r\n" + record + "Imagetrack-Notice: withdrawn\r\n-->"
	same(t, proposal.Body{Text: "Text", Record: want, Notice: proposal.Withdrawn}, proposal.ParseBody(body))
}

// Under another name, an open request would be withdrawn and lose its approvals.
func TestBranchesKeepTheNamesOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	track := &v1alpha1.ImageTrack{}
	track.Namespace, track.Name = "dev", "app"
	track.Spec.Git = &v1alpha1.Git{
		Paths: []string{"b", "a"}, SecretRef: &v1alpha1.SecretRef{Name: "git"}, PullRequest: &v1alpha1.PullRequest{},
	}
	same(t, "imagetrack/dev/app-a5078eed", proposal.Branch(track, "main"))
	track.Spec.Git.PullRequest.Batch = "release"
	same(t, "imagetrack/dev/release-588bb464", proposal.Branch(track, "main"))
}

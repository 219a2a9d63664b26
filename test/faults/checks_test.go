package faults

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
	appsv1 "k8s.io/api/apps/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// converge waits until every destination has its tag's digest, and every
// StatefulSet its own update strategy.
func (w *world) converge() {
	w.t.Helper()
	for _, track := range w.tracks {
		name := track.Name
		if name == proposed {
			w.waitForProposal()
			continue
		}
		lab.Eventually(w.t, name+" to converge", func() error { return w.converged(name) })
		if track.Spec.Git != nil && !w.pinned(name) {
			w.t.Errorf("%s is Ready, and its file reads:\n%s", name, w.repo.Read(fileOf(name)))
		}
		for _, workload := range track.Spec.Workloads {
			w.ns.WaitForPods(name, replicas, w.registry.Pinned(imageOf(name), w.latest(name)))
			if workload.Kind == v1alpha1.KindStatefulSet {
				lab.Eventually(w.t, name+" to be released", func() error { return w.checkReleased(name) })
			}
		}
	}
}

func (w *world) converged(name string) error {
	status := w.ns.Track(name).Status
	if len(status.Rejected) > 0 {
		w.t.Fatalf("%s rejected %+v", name, status.Rejected)
	}
	if status.Pin == nil || status.Pin.Digest != w.latest(name) {
		return fmt.Errorf("its pin is not %s: %+v", w.latest(name), status.Conditions)
	}
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionUpToDate} {
		if !apimeta.IsStatusConditionTrue(status.Conditions, kind) {
			return fmt.Errorf("it is not %s: %+v", kind, apimeta.FindStatusCondition(status.Conditions, kind))
		}
	}
	return nil
}

func (w *world) checkReleased(name string) error {
	set := lab.Get[appsv1.StatefulSet](w.ns, name)
	strategy := set.Spec.UpdateStrategy
	raised := strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil && *strategy.RollingUpdate.Partition > 0
	if raised || strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType || set.Annotations[v1alpha1.AnnotationSavedStrategy] != "" {
		return fmt.Errorf("its strategy is %s, and its annotations are %v", strategy.String(), set.Annotations)
	}
	return nil
}

// waitForProposal returns the number of the open request that has the tag's
// digest, or 0 if that digest is merged already.
func (w *world) waitForProposal() (number int64) {
	w.t.Helper()
	digest := w.latest(proposed)
	lab.Eventually(w.t, "the pin to be proposed", func() error {
		if strings.Contains(w.forgeRepo.Read(fileOf(proposed)), string(digest)) {
			return w.converged(proposed)
		}
		status := w.ns.Track(proposed).Status
		if status.Git == nil || status.Git.PullRequest == nil {
			return fmt.Errorf("status names no request: %+v", status.Conditions)
		}
		request := status.Git.PullRequest
		if request.State != v1alpha1.PullRequestOpen || request.Digest != digest {
			return fmt.Errorf("status has %+v: %+v", request, status.Conditions)
		}
		if file := w.forgeRepo.On(request.Branch).Read(fileOf(proposed)); !strings.Contains(file, string(digest)) {
			return fmt.Errorf("its branch reads %q", file)
		}
		number = request.Number
		return nil
	})
	return number
}

func (w *world) mergeProposal() {
	w.t.Helper()
	if number := w.waitForProposal(); number != 0 {
		w.forgeRepo.Digested(number)
		w.forgeRepo.Merge(number, gitea.MergeStyleRebase)
	}
	lab.Eventually(w.t, "the merge to be seen", func() error { return w.converged(proposed) })
}

// checkPullRequests merges the open request. Any other that is not merged was a
// duplicate, or was closed without cause.
func (w *world) checkPullRequests() {
	w.t.Helper()
	if !w.pullRequest {
		return
	}
	w.mergeProposal()
	for _, pull := range w.forgeRepo.Pulls() {
		if !pull.HasMerged {
			w.t.Errorf("request %d is %s and not merged: %s", pull.Index, pull.State, pull.Title)
		}
	}
	w.checkCommits(w.forgeRepo.Repo)
}

func (w *world) checkHistory() {
	w.t.Helper()
	file := w.repo.Read(fileOf(web))
	for _, line := range w.rivals {
		if !strings.Contains(file, line) {
			w.t.Errorf("%q is lost from:\n%s", line, file)
		}
	}
	subjects := w.repo.Git("log", "--format=# %s", "main") + "\n"
	for _, line := range w.rivals {
		if !strings.Contains(subjects, line) {
			w.t.Errorf("the commit of %q is lost from:\n%s", line, subjects)
		}
	}
	w.checkCommits(w.repo)
}

var changedLine = regexp.MustCompile(`^([-+])    image: \S+/team/([a-z-]+):dev(?:@(sha256:[0-9a-f]{64}))?$`)

// checkCommits checks that each of the operator's commits changes references and
// nothing else, and each to a newer digest than it ever had.
func (w *world) checkCommits(repo *lab.Repo) {
	w.t.Helper()
	repo.Git("fsck", "--strict", "--no-dangling")
	next := map[string]int{}
	log := repo.Git("log", "--reverse", "--author=imagetrack", "--format=%x00%H", "--patch", "--unified=0", "main")
	commits := strings.Split(log, "\x00")[1:]
	if len(commits) == 0 {
		w.t.Error("the operator has no commit")
	}
	for _, commit := range commits {
		pins := 0
		for line := range strings.SplitSeq(commit, "\n") {
			match := changedLine.FindStringSubmatch(line)
			switch {
			case strings.HasPrefix(line, "+++ b/"), strings.HasPrefix(line, "--- a/"),
				!strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-"):
			case match == nil:
				w.t.Errorf("a commit changes more than a reference: %s", commit)
			case match[1] == "+":
				build := slices.Index(w.builds[match[2]], image.Digest(match[3]))
				if build < next[match[2]] {
					w.t.Errorf("a commit pins build %d of %s after build %d: %s", build, match[2], next[match[2]]-1, commit)
				}
				next[match[2]] = build + 1
				pins++
			}
		}
		if pins == 0 {
			w.t.Errorf("a commit is empty: %s", commit)
		}
	}
}

func (w *world) checkNothingRejected() {
	w.t.Helper()
	for _, track := range w.tracks {
		if rejected := w.ns.Track(track.Name).Status.Rejected; len(rejected) > 0 {
			w.t.Fatalf("%s rejected %+v", track.Name, rejected)
		}
	}
}

func (w *world) checkNoSecretShown() {
	w.t.Helper()
	var tracks v1alpha1.ImageTrackList
	w.must(w.ns.Client.List(w.t.Context(), &tracks))
	status, err := json.Marshal(tracks)
	w.must(err)
	events, err := json.Marshal(w.ns.Events(""))
	w.must(err)
	shown := map[string]string{"status": string(status), "events": string(events)}
	for i, o := range w.operators {
		shown[fmt.Sprint("the log of replica ", i)] = o.Log()
	}
	if shown["the metrics"], err = w.get("http://" + w.leader().metrics + "/metrics"); err != nil {
		w.t.Fatal(err)
	}
	for where, text := range shown {
		for _, secret := range w.secrets {
			if at := strings.Index(text, secret); at >= 0 {
				w.t.Errorf("%s shows a secret after: %s", where, text[max(at-300, 0):at])
			}
		}
		if strings.Contains(text, "Observed a panic") || strings.Contains(text, "\npanic: ") {
			w.t.Errorf("%s shows a panic", where)
		}
	}
}

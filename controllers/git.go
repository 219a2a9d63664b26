package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/schedule"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// gitReconciler delivers pins to Git, and owns git in status. Its key is a
// repository, however its URL is spelled, so that every track that can claim a
// reference there is seen together.
type gitReconciler struct {
	*shared
	clones *gitops.Cache
	// signers holds opened keys, by a hash of their Secret.
	signers *lru.Cache[[sha256.Size]byte, *signingKey]

	mutex        sync.Mutex
	repositories map[string]*repositoryMemory
}

// repositoryMemory only saves work: losing it costs time and nothing else.
type repositoryMemory struct {
	// indexes are by branch. Their content is named by hashes, and a pass sees it
	// only at a commit that its own credentials have fetched.
	indexes map[string]*branch.Index
	groups  map[groupKey]groupMemory
	pace    branch.Pace
}

// groupMemory says when a group next needs a pass.
type groupMemory struct {
	// stamp sums up the versions of the group's tracks after the last pass.
	stamp uint64
	due   time.Time
	// forges are the connections that its pull requests use.
	forges map[forge.Location]*forgeSession
}

func (r *gitReconciler) Reconcile(ctx context.Context, repository string) (ctrl.Result, error) {
	memory := r.memoryOf(repository)
	tracks, err := r.gather(ctx, repository, &memory.pace)
	if err != nil {
		return ctrl.Result{}, err
	}
	if len(tracks) == 0 {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.repositories, repository)
		return ctrl.Result{}, nil
	}

	due, err := r.syncGroups(ctx, repository, memory, tracks, false)
	if errors.Is(err, errStaleCredentials) {
		if tracks, err = r.tracks.List(ctx, "", trackstore.ByGitRepository, repository); err == nil {
			due, err = r.syncGroups(ctx, repository, memory, tracks, true)
		}
	}
	if err != nil || due.IsZero() {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: max(due.Sub(r.clock.Now()), time.Millisecond)}, nil
}

func (r *gitReconciler) memoryOf(repository string) *repositoryMemory {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.repositories[repository] == nil {
		r.repositories[repository] = &repositoryMemory{indexes: map[string]*branch.Index{}}
	}
	return r.repositories[repository]
}

// gather returns a repository's tracks once the pins that belong together are ready.
func (r *gitReconciler) gather(ctx context.Context, repository string, pace *branch.Pace) ([]*v1alpha1.ImageTrack, error) {
	for {
		tracks, err := r.tracks.List(ctx, "", trackstore.ByGitRepository, repository)
		wait := pace.Wait(branch.BacklogOf(tracks), r.clock.Now())
		if err != nil || wait == 0 {
			return tracks, err
		}
		if err := schedule.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// syncGroups runs a pass for each group that changed or is due, and returns when the next one is due.
func (r *gitReconciler) syncGroups(ctx context.Context, repository string, memory *repositoryMemory, tracks []*v1alpha1.ImageTrack, reload bool) (due time.Time, err error) {
	members, groups := r.group(ctx, tracks, reload)
	remembered := make(map[groupKey]groupMemory, len(groups))
	for i, group := range groups {
		last := memory.groups[group.key]
		if last.stamp != group.stamp() || !r.clock.Now().Before(last.due) {
			pass := &branchPass{gitReconciler: r, group: group, repository: repository, memory: memory, all: members, final: i == len(groups)-1, forges: last.forges}
			if passErr := pass.run(ctx); passErr != nil {
				err = errors.Join(err, passErr)
				continue
			}
			last = groupMemory{stamp: group.stamp(), due: pass.due(), forges: pass.forges}
		}
		remembered[group.key] = last
		if due.IsZero() || last.due.Before(due) {
			due = last.due
		}
	}
	memory.groups = remembered
	return due, err
}

// due is the next check of the branch, or the next try after a fault.
func (p *branchPass) due() time.Time {
	now := p.clock.Now()
	var due time.Time
	var holdOff time.Duration
	for _, m := range p.members {
		interval := m.left.interval
		_, next := schedule.Slot(p.repository, interval, now)
		if since := m.left.failingSince; !since.IsZero() {
			next = now.Add(schedule.Retry(since, interval, now))
		}
		if p.again {
			next = now.Add(time.Second)
		}
		if due.IsZero() || next.Before(due) {
			due = next
		}
		if !p.retryAt.IsZero() && p.retryAt.Before(due) {
			due = p.retryAt
		}
		holdOff = max(holdOff, gitops.RetryAfter(m.err))
	}
	if earliest := now.Add(holdOff); earliest.After(due) {
		return earliest
	}
	return due
}

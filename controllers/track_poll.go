package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/registry"
	"imagetrack.dev/imagetrack/internal/schedule"
	"imagetrack.dev/imagetrack/internal/secrets"
)

const (
	// An index's children are checked every so many intervals, and at least hourly.
	deepCheckIntervals = 60
	maxDeepCheckPeriod = time.Hour
)

// poll is one pass's dealings with a track's registry.
type poll struct {
	*trackReconciler
	track *v1alpha1.ImageTrack
	rules policy.Rules
	pods  []*corev1.PodSpec
	now   time.Time

	// Answers to requests sent since these times are good enough.
	since, deepSince, secretsSince time.Time
	// due is when the next poll is.
	due time.Time

	access registry.Access
	// unusable are the errors of pull secrets that were passed over.
	unusable []error
	signers  []registry.Signer
	// unreachable is why nothing more can be asked in this pass.
	unreachable error
	// badSigner is why no signature can be checked.
	badSigner error
	// unrestored is why the mirror did not help.
	unrestored error
	// err is the first failure, which Resolved reports.
	err error
}

func (r *trackReconciler) newPoll(track *v1alpha1.ImageTrack, rules policy.Rules, pods []*corev1.PodSpec) *poll {
	p := &poll{trackReconciler: r, track: track, rules: rules, pods: pods, now: r.clock.Now()}
	interval := track.Spec.PollInterval()
	p.since, p.due = schedule.Slot(rules.ID(), interval, p.now)
	p.deepSince, _ = schedule.Slot(rules.ID(), min(deepCheckIntervals*interval, maxDeepCheckPeriod), p.now)
	p.secretsSince = secrets.Since(track, v1alpha1.ConditionResolved, p.now)
	// Whoever has replaced the pin in a template may just have pushed the tag.
	if ledger.Unrecognised(track) {
		p.since = p.now
	}
	if ledger.Requested(track) || ledger.HasCommand(track) || !ledger.Observed(track) {
		p.since, p.deepSince, p.secretsSince = p.now, p.now, p.now
	}
	return p
}

// decide looks the tag up, and answers the policy's questions until it has decided.
func (p *poll) decide(ctx context.Context) policy.Decision {
	in := policy.Input{Track: p.track, Rules: p.rules, Answers: map[policy.Question]policy.Answer{}}
	in.Tag, in.Digest, p.err = p.lookUp(ctx)
	if !errors.Is(p.err, registry.ErrNotFound) {
		p.unreachable = p.err
	}
	p.signers, p.badSigner = p.readSigners(ctx)
	p.err = cmp.Or(p.err, p.badSigner)

	in.Now = p.clock.Now()
	for {
		decision, question := policy.Decide(in)
		if question == nil {
			return decision
		}
		in.Answers[*question] = p.answer(ctx, *question)
	}
}

func (p *poll) lookUp(ctx context.Context) (tag string, digest image.Digest, err error) {
	for {
		if p.access, err = p.sourceAccess(ctx); err != nil {
			return "", "", err
		}
		tag, digest, err = p.resolve(ctx)
		if !errors.Is(err, registry.ErrUnauthorized) {
			return tag, digest, err
		}
		if !p.secretsSince.Before(p.now) {
			return "", "", errors.Join(err, errors.Join(p.unusable...))
		}
		// The credentials may have been rotated since they were read.
		p.secretsSince = p.now
	}
}

func (p *poll) resolve(ctx context.Context) (tag string, digest image.Digest, err error) {
	tags := []string{p.rules.Image.Tag}
	if p.rules.Selects() {
		listed, err := p.registry.Tags(ctx, p.access, p.since)
		if err != nil {
			return "", "", err
		}
		tags = p.rules.TagsToTry(listed, &p.track.Status)
	}
	err = fmt.Errorf("%w: select accepts no tag of %s: push one, or correct its semver or pattern", registry.ErrNotFound, p.rules.Image.Name)
	for _, tag = range tags {
		if digest, err = p.registry.Resolve(ctx, p.access, tag, p.since); !errors.Is(err, registry.ErrNotFound) {
			break
		}
	}
	return tag, digest, err
}

func (p *poll) answer(ctx context.Context, question policy.Question) policy.Answer {
	var answer policy.Answer
	err := p.unreachable
	switch {
	case err != nil:
	case question.Topic == policy.Pullable:
		err = p.checkPullable(ctx, question.Digest)
	case question.Topic == policy.Described:
		var details registry.Details
		details, err = p.registry.Describe(ctx, p.access, question.Digest)
		answer.Build = buildFrom(details)
	case p.badSigner != nil:
		err = p.badSigner
	default:
		err = p.registry.Verify(ctx, p.access, question.Digest, p.signers, p.since)
	}

	switch {
	case err == nil:
		answer.Verdict = policy.Yes
	case errors.Is(err, registry.ErrUnsigned):
		answer.Verdict, answer.Why = policy.No, err.Error()
	case errors.Is(err, registry.ErrNotFound):
		answer.Verdict = policy.Gone
	default:
		answer.Why = err.Error()
		// Labels are a courtesy, and a platforms gate reports their absence itself.
		if question.Topic != policy.Described || errors.Is(err, registry.ErrBusy) {
			p.err = cmp.Or(p.err, err)
		}
	}
	return answer
}

// checkPullable returns registry.ErrNotFound for a digest that is gone and could not be restored.
func (p *poll) checkPullable(ctx context.Context, digest image.Digest) error {
	deepSince := p.deepSince
	if slices.Contains(p.track.Status.Missing, digest) || !slices.Contains(ledger.InUse(p.track), digest) {
		deepSince = p.since
	}
	whole, err := p.registry.Exists(ctx, p.access, digest, p.since)
	if whole {
		whole, err = p.registry.Complete(ctx, p.access, digest, deepSince)
	}
	if whole || err != nil {
		return err
	}
	return p.restore(ctx, digest)
}

func buildFrom(details registry.Details) v1alpha1.Build {
	build := v1alpha1.Build{
		Version: details.Version, Revision: details.Revision, Source: details.Source, Size: details.Size,
		Platforms: details.Platforms[:min(len(details.Platforms), v1alpha1.MaxPlatforms)],
	}
	// Reproducible builds say 1970, and the API server takes only four-digit years.
	if created := details.Created.UTC(); created.Unix() > 0 && created.Year() < 10000 {
		build.Created = new(metav1.NewTime(created.Truncate(time.Second)))
	}
	return build
}

func (p *poll) finding() ledger.Finding {
	if p.err != nil {
		return fault.Explain(p.err, v1alpha1.ReasonRegistryUnavailable)
	}
	return ledger.Succeeded("The registry answers")
}

// wait is the time until the next poll, retry or opening of a gate.
func (p *poll) wait(track *v1alpha1.ImageTrack, wake, now time.Time) time.Duration {
	wait := p.due.Sub(now)
	if !wake.IsZero() {
		wait = min(wait, wake.Sub(now))
	}
	if c := ledger.Failing(track, v1alpha1.ConditionResolved); c != nil && c.Reason != v1alpha1.ReasonTagNotFound {
		wait = max(min(wait, schedule.Retry(c.LastTransitionTime.Time, track.Spec.PollInterval(), now)), registry.RetryAfter(p.err))
	}
	if c := ledger.Failing(track, v1alpha1.ConditionRetained); c != nil && p.err == nil {
		wait = min(wait, schedule.Retry(c.LastTransitionTime.Time, track.Spec.PollInterval(), now))
	}
	return max(wait, time.Millisecond)
}

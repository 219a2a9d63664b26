package controllers

import (
	"context"
	"errors"
	"fmt"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/registry"
)

// owner names the track's retention tags. Only its UID is sure to differ from
// that of a track of the same name in another cluster, and two tracks that
// shared tags would take digests from each other.
func (p *poll) owner() string { return string(p.track.UID) }

// retain holds the digests that the decided track needs, and records how that
// went. Only an error that says nothing about retention is returned.
func (p *poll) retain(ctx context.Context, next *v1alpha1.ImageTrack) error {
	if next.Spec.Retention == nil || p.unreachable != nil {
		return nil
	}
	// A broken mirror must not keep the source's digests from being held.
	mirror, mirrorErr := p.mirrorAccess(ctx)
	wanted := registry.Retention{Owner: p.owner(), Digests: ledger.ToRetain(next), Mirror: mirror}
	if ledger.Requested(p.track) {
		wanted.NotBefore = p.now
	}
	lost, err := p.registry.Retain(ctx, p.access, wanted)
	for _, digest := range lost {
		// A rejected build may have been deleted on purpose.
		if !ledger.IsRejected(next, digest) {
			_ = p.restore(ctx, digest) // It notes in unrestored what a person must mend, and the next pass tries again.
		}
	}
	err = errors.Join(err, mirrorErr, p.unrestored)
	if errors.Is(err, registry.ErrBusy) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	finding := ledger.Succeeded("The digests in use, those that wait and the earlier pins are held by tags")
	if err != nil {
		finding = ledger.Finding{Reason: v1alpha1.ReasonRetentionFailed, Message: "Pins are not safe from registry clean-up: " + err.Error()}
	}
	ledger.SetCondition(next, v1alpha1.ConditionRetained, finding, p.clock.Now())
	return nil
}

// mirrorAccess returns nil for a track without a mirror.
func (p *poll) mirrorAccess(ctx context.Context) (*registry.Access, error) {
	retention := p.track.Spec.Retention
	if retention == nil || retention.Mirror == nil {
		return nil, nil
	}
	access, err := p.accessTo(ctx, p.rules.Mirror, "", &retention.Mirror.RegistryAccess)
	if err != nil {
		return nil, fmt.Errorf("retention.mirror: %w", err)
	}
	return &access, nil
}

// restore copies a vanished digest back from the mirror, or returns registry.ErrNotFound.
func (p *poll) restore(ctx context.Context, digest image.Digest) error {
	mirror, _ := p.mirrorAccess(ctx) // retain reports it.
	if mirror == nil {
		return registry.ErrNotFound
	}
	switch err := p.registry.Restore(ctx, p.access, *mirror, p.owner(), digest); {
	case errors.Is(err, registry.ErrBusy), errors.Is(err, registry.ErrNotFound):
		return err
	case err != nil:
		p.unrestored = fmt.Errorf("restoring %s from the mirror: %w", digest.Short(), err)
		return registry.ErrNotFound
	}
	p.tracks.Tell(ctx, p.track, ledger.Event{Warning: true, Finding: ledger.Finding{
		Reason:  ledger.EventRestored,
		Message: fmt.Sprintf("%s had vanished from the registry, and was copied back from %s", digest.Short(), mirror.Repository),
	}})
	return nil
}

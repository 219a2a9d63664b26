package controllers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/commitmsg"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/secrets"
)

// member is a track during a pass over its repository.
type member struct {
	// track is replaced whenever its status is written before the end of the pass,
	// and is nil once the repository's last pass has recorded it.
	track *v1alpha1.ImageTrack
	// left is how the pass left it.
	left  trackState
	rules policy.Rules
	// claim is nil if the spec is invalid.
	claim *branch.Claim
	style commitStyle
	// badStyle is why it cannot commit.
	badStyle error

	// err is what GitSynced will report. A member with an error delivers nothing.
	err error
	// want is the pin that belongs in the branch now. It is nil if there is none, or if it must wait.
	want *v1alpha1.Pin
	// examined is true once a change to its references has been judged harmless, and
	// unjudged while status must go on naming the commit to compare with.
	examined, unjudged bool
	// repinned is the record to store if its pin is pushed again.
	repinned []metav1.Time
	// pushed is the pin that this pass pushed to the base branch.
	pushed *v1alpha1.Pin
	// carried is true if a pull request needs its references, whatever its status says.
	carried bool
	// remark adds to the message of a true GitSynced.
	remark string
	// notes are further changes to its status, made at the end of the pass.
	notes []func(*v1alpha1.ImageTrack)
}

// trackState is what the next pass is planned from. It spares a pass over
// thousands of tracks from holding a second copy of each.
type trackState struct {
	version  string
	interval time.Duration
	// failingSince is zero unless GitSynced is false.
	failingSince time.Time
}

func stateOf(track *v1alpha1.ImageTrack) trackState {
	state := trackState{version: track.ResourceVersion, interval: track.Spec.PollInterval()}
	if c := ledger.Failing(track, v1alpha1.ConditionGitSynced); c != nil {
		state.failingSince = c.LastTransitionTime.Time
	}
	return state
}

// commitStyle is what tracks must agree on to share a commit.
type commitStyle struct {
	author   gitops.Author
	template string
	signer   *signingKey
}

// signingKey makes a signer comparable, by its address.
type signingKey struct{ gitops.Signer }

// groupKey is what tracks must agree on to share a clone and a pass.
type groupKey struct {
	url, branch string
	// credentials is their fingerprint, or names the Secret that could not be used.
	credentials string
}

// group is the tracks that reach one branch with the same credentials.
type group struct {
	key         groupKey
	credentials gitops.Credentials
	// err is why the credentials are unusable.
	err error
	// fresh is true if they were read in this pass.
	fresh   bool
	members []*member
}

func (g *group) stamp() uint64 {
	hash := fnv.New64a()
	for _, m := range g.members {
		_, _ = hash.Write([]byte(m.left.version + ","))
	}
	return hash.Sum64()
}

// group returns all of a repository's tracks as members, oldest first, and the
// groups of those that take part: not suspended, and with a status that
// describes their spec. With reload it reads their Secrets anew.
func (r *gitReconciler) group(ctx context.Context, tracks []*v1alpha1.ImageTrack, reload bool) (members []*member, groups []*group) {
	now := r.clock.Now()
	type secretKey struct {
		namespace, name string
		fresh           bool
	}
	read := map[secretKey]*group{}
	byKey := map[groupKey]*group{}
	for _, track := range tracks {
		m := newMember(track)
		members = append(members, m)
		if m.claim == nil || track.DeletionTimestamp == nil && (track.Spec.Suspend || !ledger.Observed(track)) {
			continue
		}
		since := secrets.Since(track, v1alpha1.ConditionGitSynced, now)
		if reload {
			since = now
		}
		m.style, m.badStyle = r.commitStyle(ctx, track, since)

		spec, secret := track.Spec.Git, secretKey{namespace: track.Namespace, fresh: since.Equal(now)}
		if spec.SecretRef != nil {
			secret.name = spec.SecretRef.Name
		}
		if read[secret] == nil {
			read[secret] = r.readCredentials(ctx, secret.namespace, secret.name, since)
		}
		key := groupKey{url: spec.URL, branch: spec.Branch, credentials: read[secret].key.credentials}
		if byKey[key] == nil {
			byKey[key] = &group{key: key, credentials: read[secret].credentials, err: read[secret].err, fresh: true}
			groups = append(groups, byKey[key])
		}
		byKey[key].members = append(byKey[key].members, m)
		byKey[key].fresh = byKey[key].fresh && (secret.fresh || secret.name == "")
	}
	return members, groups
}

func newMember(track *v1alpha1.ImageTrack) *member {
	// The shallow copy can be freed apart from the list that the track came in.
	m := &member{track: new(*track), left: stateOf(track)}
	var err error
	// The Track reconciler reports an invalid spec.
	if m.rules, err = policy.Compile(&track.Spec); err == nil {
		m.claim = &branch.Claim{
			Track: track.Namespace + "/" + track.Name, Paths: track.Spec.Git.Paths,
			Target: edit.Target{Repository: m.rules.Image.Repository, Follows: m.rules.Follows, Policy: track.Namespace + ":" + track.Name},
		}
	}
	return m
}

// readCredentials returns a group without members. An empty name is anonymous.
func (r *gitReconciler) readCredentials(ctx context.Context, namespace, name string, since time.Time) *group {
	g := &group{}
	if name != "" {
		var data map[string][]byte
		if data, g.err = r.secrets.Data(ctx, namespace, name, since); g.err == nil {
			if data == nil {
				data = map[string][]byte{}
			}
			if g.credentials, g.err = gitops.CredentialsFromSecret(data); g.err != nil {
				g.err = fmt.Errorf("secret %s/%s: %w", namespace, name, g.err)
			}
		}
	}
	if g.key.credentials = g.credentials.Fingerprint(); g.err != nil {
		g.key.credentials = namespace + "/" + name
	}
	return g
}

func (r *gitReconciler) commitStyle(ctx context.Context, track *v1alpha1.ImageTrack, since time.Time) (style commitStyle, err error) {
	spec := track.Spec.Git.Commit
	if spec == nil {
		return style, nil
	}
	if spec.Author != nil {
		style.author = gitops.Author{Name: spec.Author.Name, Email: spec.Author.Email}
	}
	style.template = spec.MessageTemplate
	if err := commitmsg.Check(style.template); err != nil || spec.SigningKeyRef == nil {
		return style, err
	}
	data, err := r.secrets.Data(ctx, track.Namespace, spec.SigningKeyRef.Name, since)
	if err != nil {
		return style, err
	}
	// fmt prints a map in the order of its keys.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", data))
	if key, ok := r.signers.Get(sum); ok {
		style.signer = key
		return style, nil
	}
	signer, err := gitops.SignerFromSecret(data)
	if err != nil {
		return style, fault.Error{Reason: v1alpha1.ReasonInvalidKey, Message: fmt.Sprintf("secret %s/%s: %v", track.Namespace, spec.SigningKeyRef.Name, err)}
	}
	style.signer = &signingKey{signer}
	r.signers.Add(sum, style.signer)
	return style, nil
}

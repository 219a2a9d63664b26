// Package secrets reads the Secrets and ServiceAccounts that tracks name. It
// gets them one by one and keeps them briefly, so the operator never lists or
// watches them.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

var (
	// ErrNotFound marks a Secret or ServiceAccount that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrUnreadable marks a read that the API server did not answer, or refused.
	ErrUnreadable = errors.New("cannot be read")
)

const maxEntries = 16384

// Store reads Secrets and ServiceAccounts. Callers must not change what it returns.
type Store struct {
	reader  client.Reader
	entries *lru.Cache[key, entry]
}

type key struct {
	kind string
	client.ObjectKey
}

type entry struct {
	read        time.Time
	err         error
	data        map[string][]byte
	pullSecrets []corev1.LocalObjectReference
}

// NewStore returns a store over an uncached reader.
func NewStore(reader client.Reader) *Store {
	entries, _ := lru.New[key, entry](maxEntries) // Fails only for a size below one.
	return &Store{reader: reader, entries: entries}
}

// Data returns a Secret's data, as read at or after notBefore.
func (s *Store) Data(ctx context.Context, namespace, name string, notBefore time.Time) (map[string][]byte, error) {
	var secret corev1.Secret
	keep := func(e *entry) { e.data = secret.Data }
	e := s.get(ctx, key{"secret", client.ObjectKey{Namespace: namespace, Name: name}}, notBefore, &secret, keep)
	return e.data, e.err
}

// PullSecrets returns a ServiceAccount's pull secrets, as read at or after notBefore.
func (s *Store) PullSecrets(ctx context.Context, namespace, name string, notBefore time.Time) ([]corev1.LocalObjectReference, error) {
	var account corev1.ServiceAccount
	keep := func(e *entry) { e.pullSecrets = account.ImagePullSecrets }
	e := s.get(ctx, key{"service account", client.ObjectKey{Namespace: namespace, Name: name}}, notBefore, &account, keep)
	return e.pullSecrets, e.err
}

func (s *Store) get(ctx context.Context, k key, notBefore time.Time, object client.Object, keep func(*entry)) entry {
	if e, ok := s.entries.Get(k); ok && !e.read.Before(notBefore) {
		return e
	}
	e := entry{read: time.Now()}
	switch err := s.reader.Get(ctx, k.ObjectKey, object); {
	case apierrors.IsNotFound(err):
		e.err = fmt.Errorf("%s %s was %w: create it in the track's namespace, or correct its name", k.kind, k.ObjectKey, ErrNotFound)
	case err != nil:
		return entry{err: fmt.Errorf("%s %s %w: %w", k.kind, k.ObjectKey, ErrUnreadable, err)}
	default:
		keep(&e)
	}
	s.entries.Add(k, e)
	return e
}

// maxSecretAge bounds how long a Secret that was deleted or changed stays in use.
const maxSecretAge = 5 * time.Minute

// Since says how fresh the Secrets behind a condition must be: as of now
// while it is false or describes an older spec, else as of the last interval.
func Since(track *v1alpha1.ImageTrack, condition string, now time.Time) time.Time {
	c := ledger.Condition(track, condition)
	if c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != track.Generation {
		return now
	}
	return now.Add(-min(track.Spec.PollInterval(), maxSecretAge))
}

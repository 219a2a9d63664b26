// Package secrets reads the Secrets and ServiceAccounts that tracks name. It
// gets them one by one and keeps them briefly, so the operator never lists or
// watches them.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/registry"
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
	// parsed is data as a pull secret, which all the tracks that name it then share.
	parsed func() (registry.PullSecret, error)
}

// NewStore returns a store over an uncached reader.
func NewStore(reader client.Reader) *Store {
	entries, _ := lru.New[key, entry](maxEntries) // Fails only for a size below one.
	return &Store{reader: reader, entries: entries}
}

// Data returns a Secret's data, as read at or after notBefore.
func (s *Store) Data(ctx context.Context, namespace, name string, notBefore time.Time) (map[string][]byte, error) {
	e := s.secret(ctx, namespace, name, notBefore)
	return e.data, e.err
}

// Credentials returns a pull secret's entries, as read at or after notBefore.
func (s *Store) Credentials(ctx context.Context, namespace, name string, notBefore time.Time) (registry.PullSecret, error) {
	e := s.secret(ctx, namespace, name, notBefore)
	if e.err != nil {
		return nil, e.err
	}
	entries, err := e.parsed()
	if err != nil {
		return nil, fmt.Errorf("secret %s/%s: %w", namespace, name, err)
	}
	return entries, nil
}

func (s *Store) secret(ctx context.Context, namespace, name string, notBefore time.Time) entry {
	k := key{"secret", client.ObjectKey{Namespace: namespace, Name: name}}
	return s.get(k, notBefore, func() (entry, error) {
		var secret corev1.Secret
		err := s.reader.Get(ctx, k.ObjectKey, &secret)
		data := secret.Data
		parse := func() (registry.PullSecret, error) { return registry.ParsePullSecret(data) }
		return entry{data: data, parsed: sync.OnceValues(parse)}, err
	})
}

// PullSecrets returns a ServiceAccount's pull secrets, as read at or after notBefore.
func (s *Store) PullSecrets(ctx context.Context, namespace, name string, notBefore time.Time) ([]corev1.LocalObjectReference, error) {
	k := key{"service account", client.ObjectKey{Namespace: namespace, Name: name}}
	e := s.get(k, notBefore, func() (entry, error) {
		var account corev1.ServiceAccount
		err := s.reader.Get(ctx, k.ObjectKey, &account)
		return entry{pullSecrets: account.ImagePullSecrets}, err
	})
	return e.pullSecrets, e.err
}

func (s *Store) get(k key, notBefore time.Time, read func() (entry, error)) entry {
	if e, ok := s.entries.Get(k); ok && !e.read.Before(notBefore) {
		return e
	}
	started := time.Now()
	e, err := read()
	switch {
	case apierrors.IsNotFound(err):
		const remedy = "create it in the track's namespace, or correct its name"
		e = entry{err: fmt.Errorf("%s %s was %w: %s", k.kind, k.ObjectKey, ErrNotFound, remedy)}
	case err != nil:
		return entry{err: fmt.Errorf("%s %s %w: %w", k.kind, k.ObjectKey, ErrUnreadable, err)}
	}
	e.read = started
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

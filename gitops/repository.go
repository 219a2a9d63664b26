package gitops

import (
	"context"
	"fmt"
)

// Repository is an open clone, for use by one goroutine until Close.
type Repository struct {
	name  string
	cache *Cache
	slot  *slot
	clone *clone
}

// Close gives the clone back to the cache. The tips that were fetched or pushed
// and the commits last used stay in it; older ones may be dropped.
func (r *Repository) Close() {
	if r.clone == nil {
		return
	}
	r.clone.remote.transport.release()
	r.clone.compact()
	used := r.clone.store.usage()
	r.clone = nil
	// The size is recorded before the next user can change it.
	r.cache.leave(r.slot, &used)
	<-r.slot.turn
}

// Token returns the secret for the forge's API: a GitHub App's installation
// token that has some minutes left, else the bearerToken, else the password.
func (r *Repository) Token(ctx context.Context) (string, error) {
	token, err := r.clone.remote.auth.token(ctx)
	return token, r.failed(err)
}

// User returns the account whose password Token is, or "" if Token is no password.
func (r *Repository) User() string {
	if a := r.clone.remote.auth; a.app == nil && a.bearerToken == "" {
		return a.username
	}
	return ""
}

// failed names the repository in an error, and discards the clone if it is damaged.
func (r *Repository) failed(err error) error {
	if r.clone.store.damage != nil {
		r.clone.discard()
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

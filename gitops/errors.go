package gitops

import (
	"errors"
	"time"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/netguard"
)

// The kinds of failure that a caller can act on. Test for them with errors.Is.
// A message holds no secret, and is the same each time a fault recurs.
var (
	// ErrBadCredentials marks a Secret that is malformed or does not suit the URL.
	ErrBadCredentials = errors.New("unusable credentials")
	// ErrAuth marks credentials that the server does not accept.
	ErrAuth = errors.New("authentication failed")
	// ErrRepositoryNotFound marks a repository that is absent, or hidden from these credentials.
	ErrRepositoryNotFound = errors.New("repository not found")
	// ErrBranchNotFound marks a branch that the remote does not have.
	ErrBranchNotFound = errors.New("branch not found")
	// ErrHostKey marks an SSH server that known_hosts does not vouch for.
	ErrHostKey = errors.New("host key not trusted")
	// ErrMoved marks a push that lost a race: fetch, and compute it again.
	ErrMoved = errors.New("branch moved")
	// ErrRefused marks a push that was turned down, as by a protected branch.
	ErrRefused = errors.New("push refused")
	// ErrTooLarge marks a repository, file or answer past its limit.
	ErrTooLarge = errors.New("too large")
	// ErrNoChange marks a commit that would be empty.
	ErrNoChange = errors.New("nothing to commit")
	// ErrUnknownCommit marks a commit that the clone does not hold.
	ErrUnknownCommit = errors.New("commit not in the clone")
)

var (
	errCache      = errors.New("the cached clone is unusable")
	errConnection = errors.New("connection failed")
	errProtocol   = errors.New("bad answer")
)

// RetryAfter returns how long the server behind err still wants to be left
// alone, or zero.
func RetryAfter(err error) time.Duration { return failure.RetryAfter(err) }

// connectionFailure needs to name no server, since callers put the URL first.
func connectionFailure(err error) error {
	return netguard.Advice{Kind: errConnection}.Explain("the server", err)
}

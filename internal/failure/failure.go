// Package failure holds the error that the clients of remote servers return.
package failure

import (
	"errors"
	"fmt"
	"time"
)

// Error is fit for a track's status: its text holds no secret, and is the same
// each time that its cause recurs.
type Error struct {
	kind    error
	message string
	// RetryAt is when the server will be asked again, if requests are being held back.
	RetryAt time.Time
}

// New returns an error that errors.Is finds to be of a kind, without showing the kind's text.
func New(kind error, format string, args ...any) *Error {
	return &Error{kind: kind, message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.kind }

// Until returns the error with a time before which retrying is pointless.
func (e *Error) Until(t time.Time) *Error {
	later := *e
	if t.After(later.RetryAt) {
		later.RetryAt = t
	}
	return &later
}

// RetryAfter returns how long retrying after err is still pointless, or zero.
func RetryAfter(err error) time.Duration {
	if e, ok := errors.AsType[*Error](err); ok && !e.RetryAt.IsZero() {
		return max(time.Until(e.RetryAt), 0)
	}
	return 0
}

package gitops

import "imagetrack.dev/imagetrack/internal/netguard"

// Guard says which hosts may be reached. Its zero value allows all but link-local,
// multicast and metadata addresses. Its Transport method gives a connection pool
// that suits forge.Options.
type Guard = netguard.Guard

// TLS is a private CA and a client certificate, in PEM form.
type TLS = netguard.TLS

// Transport is a connection pool behind a Guard.
type Transport = netguard.Transport

// ErrHostNotAllowed marks a destination that a Guard refuses.
var ErrHostNotAllowed = netguard.ErrHostNotAllowed

// NewGuard returns a guard that allows only hosts that match one of the patterns:
// HOST or HOST:PORT, in which * stands for any run of characters.
func NewGuard(patterns ...string) (Guard, error) { return netguard.New(patterns) }

package proposal

import (
	"slices"
	"time"

	"imagetrack.dev/imagetrack/gitops/forge"
)

// Fate is what becomes of an open request in a repository that its tracks are leaving.
type Fate int

// The fates.
const (
	// Unneeded is to be marked and closed.
	Unneeded Fate = iota
	// StillShared stays with the rest of its batch, which takes the others' pins out.
	StillShared
	// PersonsNow is no longer as we made it, and stays.
	PersonsNow
)

// Abandon judges an open request by its body alone, given the tracks that have
// moved to another repository. For an Unneeded one it returns the marked body.
func Abandon(request forge.Request, moved []string) (marked string, fate Fate) {
	body := ParseBody(request.Body)
	switch {
	case body.Record == nil:
		return "", PersonsNow
	case slices.ContainsFunc(body.Record.Pins, func(pin Pin) bool { return !slices.Contains(moved, pin.Track) }):
		return "", StillShared
	case body.Record.Commit != request.Head:
		return "", PersonsNow
	}
	body.Notice = Withdrawn
	return body.Render(departure(body.Record.Pins[0]), forge.MaxBody), Unneeded
}

// WithdrawalGrace is how long a request is given to be withdrawn when its track
// is deleted or stops proposing. The Secret may be gone, as with its namespace.
const WithdrawalGrace = time.Minute

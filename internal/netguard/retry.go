package netguard

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads how long a server asks to be left alone, up to a limit: from
// Retry-After, or else from the end of a spent rate limit. Dates count by the
// server's clock if it tells the time.
func RetryAfter(header http.Header, now time.Time, limit time.Duration) (wait time.Duration, asked bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, limit.Seconds()) * float64(time.Second)), true
	}
	end, err := http.ParseTime(value)
	if err != nil {
		reset, err := strconv.ParseInt(rateLimit(header, "Reset"), 10, 64)
		if err != nil || !RateLimitSpent(header) {
			return 0, false
		}
		end = time.Unix(reset, 0)
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(end.Sub(now), 0), limit), true
}

// RateLimitSpent reports whether a server says that it allows no more requests for now.
func RateLimitSpent(header http.Header) bool { return rateLimit(header, "Remaining") == "0" }

// rateLimit reads a header in GitHub's spelling or in GitLab's.
func rateLimit(header http.Header, name string) string {
	return cmp.Or(header.Get("X-Ratelimit-"+name), header.Get("Ratelimit-"+name))
}

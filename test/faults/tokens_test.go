package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"imagetrack.dev/imagetrack/test/lab"
)

// tokensExpireUnannounced has the registry issue tokens without expires_in, and
// answer 400 to those that it has retired. It stays so until the pin has moved.
func tokensExpireUnannounced(w *world) {
	var generation atomic.Int64
	w.registry.Intercept(func(answer http.ResponseWriter, r *http.Request, next http.Handler) {
		suffix := fmt.Sprint(".", generation.Load())
		if r.URL.Path == "/token" {
			issued := httptest.NewRecorder()
			next.ServeHTTP(issued, r)
			answer.WriteHeader(issued.Code)
			_, _ = fmt.Fprint(answer, strings.Replace(issued.Body.String(), `", "expires_in": 300`, suffix+`"`, 1))
			return
		}
		sent, current := strings.CutSuffix(r.Header.Get("Authorization"), suffix)
		if sent != "" && !current {
			lab.Fail(http.StatusBadRequest)(answer, r, next)
			return
		}
		r.Header.Set("Authorization", sent)
		next.ServeHTTP(answer, r)
	})
	defer w.registry.Intercept(nil)
	// The first round retires a token with a stated lifetime, and the second one without.
	for range 2 {
		generation.Add(1)
		w.moveTags(web)
		w.repo.WaitFor(fileOf(web), string(w.latest(web)))
	}
}

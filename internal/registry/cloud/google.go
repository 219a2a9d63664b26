package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// google gets an access token, which Artifact Registry takes as a password.
func (k *Keychain) google(ctx context.Context) (Login, error) {
	const remedy = "set up Workload Identity Federation for its ServiceAccount"
	// Not every flow of the library obeys the context's deadline.
	ctx = context.WithValue(ctx, oauth2.HTTPClient, cmp.Or(k.identity, &http.Client{Timeout: signInLimit}))
	source, err := google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return Login{}, failure("gcp", "no credentials", remedy)
	}
	token, err := source.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return Login{}, failure("gcp", cmp.Or(refusal.ErrorCode, refusal.Response.Status), remedy)
	}
	if err != nil {
		return Login{}, failure("gcp", "no token was issued", remedy)
	}
	return Login{"oauth2accesstoken", token.AccessToken, cmp.Or(token.Expiry, k.now().Add(time.Hour))}, nil
}

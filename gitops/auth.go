package gitops

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

const (
	redacted = "[redacted]"
	// tokenUser goes with a token in basic authentication. GitHub Apps need this
	// name, and the other forges take any.
	tokenUser = "x-access-token"
)

// auth turns credentials into HTTP headers and API tokens.
type auth struct {
	username, password, bearerToken string
	app                             *githubApp
	// basicToken sends bearerToken as a password, which is all that GitHub and
	// GitLab accept for Git.
	basicToken bool
	// sent is the last header, kept so that it can be redacted.
	sent string
}

// header returns the value for Authorization, or "" if there are no credentials.
func (a *auth) header(ctx context.Context) (string, error) {
	switch {
	case a.app != nil:
		token, err := a.app.token(ctx)
		if err != nil {
			return "", err
		}
		a.sent = basic(tokenUser, token)
	case a.password != "":
		a.sent = basic(cmp.Or(a.username, tokenUser), a.password)
	case a.bearerToken != "" && a.basicToken:
		a.sent = basic(cmp.Or(a.username, tokenUser), a.bearerToken)
	case a.bearerToken != "":
		a.sent = "Bearer " + a.bearerToken
	}
	return a.sent, nil
}

func basic(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}

// rejected notes a 401, and reports whether the next header will differ.
func (a *auth) rejected() bool {
	switch {
	case a.app != nil:
		a.app.forget()
		return true
	case a.password == "" && a.bearerToken != "":
		a.basicToken = !a.basicToken
		return true
	default:
		return false
	}
}

func (a *auth) token(ctx context.Context) (string, error) {
	if a.app != nil {
		return a.app.token(ctx)
	}
	if token := cmp.Or(a.bearerToken, a.password); token != "" {
		return token, nil
	}
	return "", failure.New(ErrBadCredentials, "the forge's API needs a token: "+
		"add bearerToken to the Secret, or use username and password over HTTPS")
}

// quote makes a server's words fit for a message, even if it echoes our secrets.
func (a *auth) quote(words string) string {
	_, encoded, _ := strings.Cut(a.sent, " ")
	secrets := []string{encoded, a.password, a.bearerToken}
	if a.app != nil {
		secrets = append(secrets, a.app.current)
	}
	for _, secret := range secrets {
		if secret != "" {
			words = strings.ReplaceAll(words, secret, redacted)
		}
	}
	return plaintext.Line(words, maxText)
}

// aside puts words, if there are any, in brackets after a space.
func aside(words string) string {
	if words == "" {
		return ""
	}
	return " (" + words + ")"
}

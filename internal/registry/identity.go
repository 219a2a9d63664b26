package registry

import (
	"context"
	"net/url"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/registry/cloud"
)

// checkProvider decides whether the process's cloud identity may be lent to a.
func (c *Client) checkProvider(a Access) error {
	switch {
	case a.Provider == "":
		return nil
	case !c.options.CloudAuth:
		return failure.New(ErrCloudAuth, "provider %s needs the operator's --cloud-auth: "+
			"ask its administrator to turn that on, or use a pull secret", a.Provider)
	case !cloud.Owns(a.Provider, a.address()):
		return failure.New(ErrCloudAuth, "%s is not a registry of provider %s, so the operator's identity is not sent there: "+
			"remove provider, and use a pull secret", a.address(), a.Provider)
	case a.Insecure:
		return failure.New(ErrCloudAuth, "the operator's %s identity is sent over HTTPS only: remove insecure", a.Provider)
	default:
		return nil
	}
}

func (s *session) credentialCount() int {
	if s.provider != "" {
		return 1 + len(s.credentials)
	}
	return max(len(s.credentials), 1)
}

// credential returns the one to try at index in answer to a challenge. The
// cloud identity, if there is one, comes first.
func (s *session) credential(ctx context.Context, index int, c *challenge, refused bool) (Credential, error) {
	switch {
	case s.provider == "" && len(s.credentials) == 0:
		return Credential{}, nil
	case s.provider == "":
		return s.credentials[index], nil
	case index > 0:
		return s.credentials[index-1], nil
	}
	if realm, err := url.Parse(c.realm); c.bearer && (err != nil || !cloud.Owns(s.provider, realm.Host)) {
		return Credential{}, failure.New(ErrCloudAuth, "%s wants a sign-in at %s, which does not belong to provider %s: use a pull secret",
			s.host.address, plaintext.Line(c.realm, maxRemoteText), s.provider)
	}
	login, err := s.client.cloud.Login(ctx, cloud.Request{Provider: s.provider, Host: s.host.address, Transport: wire{s}, Refused: refused})
	if err != nil {
		return Credential{}, failure.New(ErrUnauthorized, "%s", err)
	}
	return Credential{Username: login.Username, Password: login.Password}, nil
}

package registry

import "context"

func (s *session) credentialCount() int { return max(len(s.credentials), 1) }

func (s *session) credential(_ context.Context, index int, _ *challenge, _ bool) (Credential, error) {
	if len(s.credentials) == 0 {
		return Credential{}, nil
	}
	return s.credentials[index], nil
}

package start

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/registry"
)

// inUserTerms rewords the remedies that speak of a track's fields.
var inUserTerms = strings.NewReplacer(
	"set insecure", "pass --insecure",
	"put its CA in ca.crt of the Secret that certSecretRef names", "trust its CA, or name the CA's file in SSL_CERT_FILE",
	", or set endpoint", "",
	"add a pull secret for", "run docker login",
)

// resolver looks tags up with the user's Docker credentials.
func resolver(insecure bool) func(context.Context, image.Ref) (image.Digest, error) {
	client := registry.New(registry.Options{})
	return func(ctx context.Context, ref image.Ref) (image.Digest, error) {
		// A broken credential helper must not hide a public image.
		credentials, helperErr := registry.DockerCredentials(ctx, ref.Repository)
		access := registry.Access{Repository: ref.Repository, Insecure: insecure, Credentials: credentials}
		digest, err := client.Resolve(ctx, access, ref.Tag, time.Time{})
		switch {
		case err == nil:
			return digest, nil
		case helperErr != nil && errors.Is(err, registry.ErrUnauthorized):
			return "", fmt.Errorf("credentials are needed: %w", helperErr)
		default:
			return "", errors.New(inUserTerms.Replace(err.Error()))
		}
	}
}

package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

const (
	// acrScope yields a token that opens registries and nothing else in Azure.
	acrScope = "https://containerregistry.azure.net/.default"
	// acrUser marks the password as a refresh token, which lasts acrLifetime.
	acrUser     = "00000000-0000-0000-0000-000000000000"
	acrLifetime = 3 * time.Hour
)

var entraCode = regexp.MustCompile(`AADSTS[0-9]+`)

// azure trades an Entra ID token for the registry's own refresh token.
func (k *Keychain) azure(ctx context.Context, r Request) (Login, error) {
	const remedy = "set up Microsoft Entra Workload ID for its ServiceAccount and pod"
	var options azidentity.DefaultAzureCredentialOptions
	if k.identity != nil {
		options.Transport = k.identity
	}
	credential, err := azidentity.NewDefaultAzureCredential(&options)
	if err != nil {
		return Login{}, failure("azure", "no credentials", remedy)
	}
	token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{acrScope}})
	if err != nil {
		return Login{}, failure("azure", cmp.Or(entraCode.FindString(err.Error()), "no token was issued"), remedy)
	}
	password, err := exchange(ctx, r, token.Token)
	return Login{acrUser, password, k.now().Add(acrLifetime)}, err
}

func exchange(ctx context.Context, r Request, accessToken string) (string, error) {
	remedy := "check that " + r.Host + " is reachable, and grant the identity AcrPull on it"
	form := url.Values{"grant_type": {"access_token"}, "service": {r.Host}, "access_token": {accessToken}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+r.Host+"/oauth2/exchange", strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// Without a client, no redirect can carry the token elsewhere.
	response, err := r.Transport.RoundTrip(request)
	if err != nil {
		return "", failure("azure", "no answer from the registry", remedy)
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		RefreshToken string `json:"refresh_token"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer); err != nil || answer.RefreshToken == "" {
		return "", failure("azure", "the registry answered "+strconv.Itoa(response.StatusCode), remedy)
	}
	return answer.RefreshToken, nil
}

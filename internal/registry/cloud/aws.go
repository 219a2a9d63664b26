package cloud

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/smithy-go"
)

// aws asks ECR for a password, which is good in the host's region only.
func (k *Keychain) aws(ctx context.Context, host string) (Login, error) {
	const remedy = "give its ServiceAccount an IAM role that may call ecr:GetAuthorizationToken"
	parts := registryHosts["aws"].FindStringSubmatch(host)
	options := []func(*config.LoadOptions) error{config.WithRegion(parts[2])}
	if parts[1] != "" {
		options = append(options, config.WithUseFIPSEndpoint(aws.FIPSEndpointStateEnabled))
	}
	if k.identity != nil {
		options = append(options, config.WithHTTPClient(k.identity))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return Login{}, failure("aws", "unusable AWS configuration", remedy)
	}
	answer, err := ecr.NewFromConfig(settings).GetAuthorizationToken(ctx, new(ecr.GetAuthorizationTokenInput))
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return Login{}, failure("aws", refusal.ErrorCode(), remedy)
	}
	if err != nil {
		return Login{}, failure("aws", "no credentials, or AWS is out of reach", remedy)
	}
	for _, data := range answer.AuthorizationData {
		pair, err := base64.StdEncoding.DecodeString(aws.ToString(data.AuthorizationToken))
		if username, password, ok := strings.Cut(string(pair), ":"); ok && err == nil {
			return Login{username, password, aws.ToTime(data.ExpiresAt)}, nil
		}
	}
	return Login{}, failure("aws", "no token in the answer", remedy)
}

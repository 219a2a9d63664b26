package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/registry"
	"imagetrack.dev/imagetrack/internal/secrets"
)

func (p *poll) secret(ctx context.Context, name string) (map[string][]byte, error) {
	return p.secrets.Data(ctx, p.track.Namespace, name, p.secretsSince)
}

// sourceAccess gathers the means to reach the track's own repository.
func (p *poll) sourceAccess(ctx context.Context) (registry.Access, error) {
	spec := cmp.Or(p.track.Spec.Registry, &v1alpha1.Registry{})
	access, err := p.accessTo(ctx, p.rules.Image.Repository, spec.Endpoint, &spec.RegistryAccess)
	if err != nil {
		return access, err
	}
	names, err := p.pullSecretNames(ctx, spec)
	if err != nil {
		return access, err
	}
	// Like the kubelet, pass over a pull secret that is missing or malformed.
	p.unusable = nil
	for _, name := range names {
		credentials, err := p.pullCredentials(ctx, name, access)
		if errors.Is(err, secrets.ErrUnreadable) {
			return access, err
		} else if err != nil {
			p.unusable = append(p.unusable, err)
		}
		access.Credentials = append(access.Credentials, credentials...)
	}
	return access, nil
}

func (p *poll) accessTo(ctx context.Context, repository image.Repository, endpoint string, spec *v1alpha1.RegistryAccess) (access registry.Access, err error) {
	access = registry.Access{Repository: repository, Endpoint: endpoint, Insecure: spec.Insecure, Provider: string(spec.Provider)}
	if ref := spec.CertSecretRef; ref != nil {
		data, err := p.secret(ctx, ref.Name)
		if err != nil {
			return access, err
		}
		access.TLS = netguard.TLS{CA: data["ca.crt"], Cert: data[corev1.TLSCertKey], Key: data[corev1.TLSPrivateKeyKey]}
		if len(access.TLS.CA)+len(access.TLS.Cert) == 0 {
			return access, fmt.Errorf("%w: secret %s/%s has neither ca.crt nor tls.crt: add one", netguard.ErrBadCertificate, p.track.Namespace, ref.Name)
		}
	}
	if ref := spec.SecretRef; ref != nil {
		if access.Credentials, err = p.pullCredentials(ctx, ref.Name, access); err == nil && len(access.Credentials) == 0 {
			err = fmt.Errorf("%w: secret %s/%s has no entry for %s: create it with --docker-server=%[4]s", registry.ErrBadSecret, p.track.Namespace, ref.Name, repository.Host)
		}
	}
	return access, err
}

// pullCredentials returns a pull secret's entries for the registry, by the name that nodes use or else by its endpoint.
func (p *poll) pullCredentials(ctx context.Context, name string, access registry.Access) ([]registry.Credential, error) {
	data, err := p.secret(ctx, name)
	if err != nil {
		return nil, err
	}
	credentials, err := registry.MatchPullSecret(data, access.Repository)
	if err == nil && len(credentials) == 0 && access.Endpoint != "" {
		credentials, err = registry.MatchPullSecret(data, image.Repository{Host: image.NormaliseHost(access.Endpoint), Path: access.Repository.Path})
	}
	if err != nil {
		return nil, fmt.Errorf("secret %s/%s: %w", p.track.Namespace, name, err)
	}
	return credentials, nil
}

// pullSecretNames lists the pull secrets of the named ServiceAccount or, if the
// spec names no credentials at all, of the workloads and their ServiceAccounts.
func (p *poll) pullSecretNames(ctx context.Context, spec *v1alpha1.Registry) ([]string, error) {
	var names []string
	add := func(refs []corev1.LocalObjectReference) {
		for _, ref := range refs {
			if ref.Name != "" && !slices.Contains(names, ref.Name) {
				names = append(names, ref.Name)
			}
		}
	}
	if spec.ServiceAccountName != "" {
		refs, err := p.secrets.PullSecrets(ctx, p.track.Namespace, spec.ServiceAccountName, p.secretsSince)
		add(refs)
		return names, err
	}
	if spec.SecretRef != nil || spec.Provider != "" {
		return nil, nil
	}
	for _, pod := range p.pods {
		refs, err := p.secrets.PullSecrets(ctx, p.track.Namespace, cmp.Or(pod.ServiceAccountName, "default"), p.secretsSince)
		if errors.Is(err, secrets.ErrUnreadable) {
			return nil, err
		}
		add(pod.ImagePullSecrets)
		add(refs)
	}
	return names, nil
}

func (p *poll) readSigners(ctx context.Context) ([]registry.Signer, error) {
	if p.track.Spec.Gates == nil {
		return nil, nil
	}
	var signers []registry.Signer
	for i, spec := range p.track.Spec.Gates.Signers {
		signer, err := p.readSigner(ctx, spec)
		if err != nil {
			return nil, fmt.Errorf("gates.signers[%d]: %w", i, err)
		}
		signers = append(signers, signer)
	}
	return signers, nil
}

func (p *poll) readSigner(ctx context.Context, spec v1alpha1.Signer) (signer registry.Signer, err error) {
	const rootKey = "trusted_root.json"
	ref := spec.KeySecretRef
	if spec.Keyless != nil {
		ref = spec.Keyless.TrustedRootSecretRef
	}
	var data map[string][]byte
	if ref != nil {
		if data, err = p.secret(ctx, ref.Name); err != nil {
			return signer, err
		}
	}
	switch {
	case spec.Keyless == nil:
		signer, err = registry.KeySigner(data)
	case ref != nil && len(data[rootKey]) == 0:
		err = fmt.Errorf("%w: it has no %s: add the Sigstore trusted root under that key", registry.ErrBadKey, rootKey)
	default:
		signer, err = registry.KeylessSigner(spec.Keyless.Issuer, spec.Keyless.Subject, spec.Keyless.SubjectPattern, data[rootKey])
	}
	if err != nil && ref != nil {
		err = fmt.Errorf("secret %s/%s: %w", p.track.Namespace, ref.Name, err)
	}
	return signer, err
}

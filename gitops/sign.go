package gitops

import (
	"bytes"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"imagetrack.dev/imagetrack/internal/failure"
)

// Signer signs commits. The signers of this package are safe for concurrent use.
type Signer interface {
	// Sign returns an armoured, detached signature of an encoded commit.
	Sign(commit []byte) ([]byte, error)
}

// SignerFromSecret reads the keys of a Flux signing Secret: git.asc and
// passphrase for OpenPGP, or identity and password for SSH. Opening an encrypted
// key is slow by design, so keep the result.
func SignerFromSecret(data map[string][]byte) (Signer, error) {
	if key := pemText(data["git.asc"]); len(key) > 0 {
		return newOpenPGPSigner(key, line(data["passphrase"]))
	}
	if key := pemText(data["identity"]); len(key) > 0 {
		signer, err := parseIdentity(key, line(data["password"]))
		if err != nil {
			return nil, err
		}
		return sshSigner{key: signer}, nil
	}
	return nil, failure.New(ErrBadCredentials, "the Secret holds no signing key: add git.asc (OpenPGP) or identity (SSH)")
}

type sshSigner struct{ key ssh.Signer }

func (s sshSigner) Sign(commit []byte) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(commit), s.key, sshsig.HashSHA512, "git")
	if err != nil {
		return nil, err
	}
	return sshsig.Armor(signature), nil
}

type openPGPSigner struct{ entity *openpgp.Entity }

func newOpenPGPSigner(armoured []byte, passphrase string) (Signer, error) {
	ring, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(armoured))
	if err != nil {
		return nil, failure.New(ErrBadCredentials, "the Secret's git.asc is not an OpenPGP key: "+
			"store the output of gpg --export-secret-keys --armor")
	}
	if len(ring) != 1 {
		return nil, failure.New(ErrBadCredentials, "the Secret's git.asc must hold exactly one key: export the signing key alone")
	}
	key, ok := ring[0].SigningKey(time.Now())
	if !ok {
		return nil, errCannotSign
	}
	if key.PrivateKey == nil || key.PrivateKey.Dummy() {
		return nil, failure.New(ErrBadCredentials, "the Secret's git.asc lacks the private key: "+
			"store the output of gpg --export-secret-keys --armor")
	}
	if err := ring[0].DecryptPrivateKeys([]byte(passphrase)); err != nil {
		return nil, failure.New(ErrBadCredentials, "the Secret's git.asc is encrypted, and its passphrase does not open it: "+
			"put the key's passphrase in passphrase")
	}
	return openPGPSigner{entity: ring[0]}, nil
}

var errCannotSign = failure.New(ErrBadCredentials,
	"the key in the Secret's git.asc has expired, is revoked or is not for signing: renew or replace it")

func (s openPGPSigner) Sign(commit []byte) ([]byte, error) {
	if _, ok := s.entity.SigningKey(time.Now()); !ok {
		return nil, errCannotSign
	}
	var signature bytes.Buffer
	if err := openpgp.ArmoredDetachSign(&signature, s.entity, bytes.NewReader(commit), nil); err != nil {
		return nil, err
	}
	return signature.Bytes(), nil
}

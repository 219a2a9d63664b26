package gitops

import (
	"bytes"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"imagetrack.dev/imagetrack/test/lab"
)

// newOpenPGPKey returns an armoured private key, encrypted, and its public half.
func newOpenPGPKey(t *testing.T, config *packet.Config) (private, public []byte) {
	t.Helper()
	entity, err := openpgp.NewEntity("imagetrack", "", "bot@example.com", config)
	check(t, err)
	check(t, entity.EncryptPrivateKeys([]byte("hunter2"), &packet.Config{S2KCount: 65536}))
	armoured := func(kind string, write func(io.Writer) error) []byte {
		var text bytes.Buffer
		w, err := armor.Encode(&text, kind, nil)
		check(t, err)
		check(t, write(w))
		check(t, w.Close())
		return text.Bytes()
	}
	return armoured(openpgp.PrivateKeyType, func(w io.Writer) error { return entity.SerializePrivateWithoutSigning(w, nil) }),
		armoured(openpgp.PublicKeyType, entity.Serialize)
}

func pushSigned(t *testing.T, data secret) *lab.Repo {
	t.Helper()
	signer, err := SignerFromSecret(data)
	check(t, err)
	f := newFixture(t, lab.Files{"a": "1"})
	parent := f.fetch("")
	commit, err := f.Commit(NewCommit{
		Parent: parent, Files: map[string][]byte{"a": []byte("2")}, Message: "Pin é\n\nWith a body.\r\n\n",
		Author: Author{Name: "imagetrack", Email: "bot@example.com"}, Signer: signer,
	})
	check(t, err)
	check(t, f.Push(t.Context(), Update{Branch: "main", Old: parent, New: commit}))
	f.origin.Git("fsck", "--strict")
	return f.origin
}

func TestGitVerifiesOpenPGPSignatures(t *testing.T) {
	t.Parallel()
	gpg := lab.SystemTool(t, "gpg")
	for _, algorithm := range []packet.PublicKeyAlgorithm{packet.PubKeyAlgoEdDSA, packet.PubKeyAlgoRSA} {
		private, public := newOpenPGPKey(t, &packet.Config{Algorithm: algorithm})
		origin := pushSigned(t, secret{"git.asc": private, "passphrase": []byte("hunter2\n")})

		home := t.TempDir()
		lab.WriteFile(t, home, "gpg.conf", []byte("no-autostart\n"))
		lab.Output(t, exec.Command(gpg, "--homedir", home, "--batch", "--import", lab.WriteFile(t, home, "key.asc", public)))
		verify := exec.Command("git", "-C", origin.Dir, "verify-commit", "--raw", "main")
		verify.Env = append(verify.Environ(), "GNUPGHOME="+home, "GIT_CONFIG_GLOBAL=/dev/null")
		if output, err := verify.CombinedOutput(); err != nil || !strings.Contains(string(output), "GOODSIG") {
			t.Errorf("git verify-commit: %v\n%s", err, output)
		}
	}
}

func TestGitVerifiesSSHSignatures(t *testing.T) {
	t.Parallel()
	lab.SystemTool(t, "ssh-keygen")
	key, public := lab.NewSSHKey(t)
	origin := pushSigned(t, secret{"identity": key})
	allowed := lab.WriteFile(t, t.TempDir(), "allowed", hostLine("bot@example.com", public))
	origin.Git("-c", "gpg.ssh.allowedSignersFile="+allowed, "verify-commit", "main")
}

func TestUnusableSigningKeysSayWhy(t *testing.T) {
	t.Parallel()
	private, public := newOpenPGPKey(t, &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	expired, _ := newOpenPGPKey(t, &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: 60, Time: func() time.Time { return time.Now().Add(-time.Hour) },
	})
	sshKey, _ := lab.NewSSHKey(t)
	for want, data := range map[string]secret{
		"no signing key":              {},
		"not an OpenPGP key":          {"git.asc": sshKey},
		"lacks the private key":       {"git.asc": public},
		"passphrase does not open it": {"git.asc": private, "passphrase": []byte("wrong")},
		"has expired":                 {"git.asc": expired, "passphrase": []byte("hunter2")},
		"password does not open it":   {"identity": encryptKey(t, sshKey, "hunter2")},
	} {
		_, err := SignerFromSecret(data)
		wantError(t, err, ErrBadCredentials, want)
	}
}

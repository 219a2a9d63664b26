package lab

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"

	"golang.org/x/crypto/bcrypt"
)

// DistributionOptions are the settings of a Distribution.
type DistributionOptions struct {
	// Username and Password go into its htpasswd file.
	Username, Password string
	// CA turns TLS on, which ends at the tap.
	CA *CA
	// NotifyURL receives its notifications, with NotifyAuthorization as the
	// Authorization header.
	NotifyURL, NotifyAuthorization string
}

// Distribution is the real registry, docker-registry, behind a Tap.
type Distribution struct {
	*Registry

	process *Process
	config  string
}

// StartDistribution starts docker-registry, or skips if it is not installed.
func StartDistribution(t T, o DistributionOptions) *Distribution {
	t.Helper()
	program := SystemTool(t, "docker-registry")
	options := RegistryOptions{Username: o.Username, Password: o.Password, CA: o.CA}
	d := &Distribution{Registry: &Registry{t: t, options: options, backend: FreeAddress(t)}}
	d.config = o.writeConfig(t, d.backend)
	d.process = StartProcess(t, nil, program, "serve", d.config)
	d.process.WaitForPort(d.backend)
	d.Tap, d.Host = StartTap(t, Proxy("http", d.backend, &http.Transport{DisableKeepAlives: true}), options.tlsConfig(t))
	return d
}

func (o DistributionOptions) writeConfig(t T, address string) string {
	t.Helper()
	dir := t.TempDir()
	config := fmt.Appendf(nil, `version: 0.1
log: {level: warn, accesslog: {disabled: true}}
http: {addr: %q, relativeurls: true, secret: lab}
storage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}
`, address, filepath.Join(dir, "data"))
	if o.Username != "" {
		hash, err := bcrypt.GenerateFromPassword([]byte(o.Password), bcrypt.MinCost)
		must(t, err)
		users := WriteFile(t, dir, "htpasswd", fmt.Appendf(nil, "%s:%s\n", o.Username, hash))
		config = fmt.Appendf(config, "auth: {htpasswd: {realm: lab, path: %q}}\n", users)
	}
	if o.NotifyURL != "" {
		config = fmt.Appendf(config, `notifications:
  endpoints:
    - {name: lab, url: %q, headers: {Authorization: [%q]}, timeout: 30s, threshold: 5, backoff: 1s}
`, o.NotifyURL, o.NotifyAuthorization)
	}
	return WriteFile(t, dir, "config.yml", config)
}

// GarbageCollect runs garbage-collect --delete-untagged. As distribution demands,
// the registry is down meanwhile.
func (d *Distribution) GarbageCollect() {
	d.t.Helper()
	d.process.Kill()
	Output(d.t, exec.Command(d.process.path, "garbage-collect", "--delete-untagged", d.config))
	d.process.Start()
	d.process.WaitForPort(d.backend)
}

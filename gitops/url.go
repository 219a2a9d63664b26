package gitops

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var (
	// The messages leave the URL out, since a malformed one may hold a password.
	errBadURL      = errors.New("the Git URL is not usable: write https://HOST/PATH, http://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH; local paths and file:// are refused")
	errURLPassword = errors.New("the Git URL holds a password: put it in a Secret")

	scpStyle = regexp.MustCompile(`^(?:([^@/:]+)@)?(\[[0-9a-fA-F:.]+\]|[^@/:\\\[\]]+):([^\\]+)$`)
)

// endpoint is a parsed Git URL.
type endpoint struct {
	scheme, user, host, port string
	// path is what an SSH server is asked for.
	path string
	// web is the URL of an HTTP server, without its user.
	web url.URL
}

func parseEndpoint(raw string) (endpoint, error) {
	parse := parseSCP
	if strings.Contains(raw, "://") {
		parse = parseURL
	}
	e, err := parse(raw)
	if err != nil {
		return endpoint{}, err
	}
	e.host = strings.ToLower(e.host)
	// A path that starts with a dash would be an option to the server's command.
	if e.host == "" || e.host == "file" || strings.Trim(e.path, "/") == "" || strings.HasPrefix(e.path, "-") ||
		strings.ContainsFunc(raw, unicode.IsSpace) || strings.ContainsFunc(e.user+e.host+e.path, unicode.IsControl) {
		return endpoint{}, errBadURL
	}
	return e, nil
}

func parseSCP(raw string) (endpoint, error) {
	match := scpStyle.FindStringSubmatch(raw)
	if match == nil || strings.HasPrefix(match[3], ":") {
		return endpoint{}, errBadURL
	}
	if before, _, found := strings.Cut(match[3], "@"); found && match[1] == "" && !strings.Contains(before, "/") {
		return endpoint{}, errURLPassword
	}
	return endpoint{scheme: "ssh", user: match[1], host: strings.Trim(match[2], "[]"), port: "22", path: match[3]}, nil
}

func parseURL(raw string) (endpoint, error) {
	u, err := url.Parse(raw)
	if err != nil || u.RawQuery != "" || u.Fragment != "" || defaultPort(u.Scheme) == "" {
		return endpoint{}, errBadURL
	}
	if _, ok := u.User.Password(); ok {
		return endpoint{}, errURLPassword
	}
	e := endpoint{scheme: u.Scheme, user: u.User.Username(), host: u.Hostname(), port: portOf(u), path: u.Path, web: *u}
	e.web.User = nil
	if strings.HasPrefix(e.path, "/~") {
		e.path = e.path[1:]
	}
	return e, nil
}

func defaultPort(scheme string) string {
	return map[string]string{"https": "443", "http": "80", "ssh": "22"}[scheme]
}

func portOf(u *url.URL) string {
	if port := u.Port(); port != "" {
		return port
	}
	return defaultPort(u.Scheme)
}

func (e endpoint) address() string { return net.JoinHostPort(e.host, e.port) }

// webHost is the name of the forge, for those that serve SSH under another.
func (e endpoint) webHost() string {
	switch host := strings.TrimSuffix(e.host, "."); host {
	case "ssh.github.com", "www.github.com":
		return "github.com"
	case "altssh.gitlab.com":
		return "gitlab.com"
	case "altssh.bitbucket.org":
		return "bitbucket.org"
	case "ssh.dev.azure.com":
		return "dev.azure.com"
	default:
		return host
	}
}

// Identify returns HOST[:PORT]/PATH, which is the same for the HTTPS, SSH and scp
// spellings of one repository. An unusual port counts, as it may be another
// server's, whose tracks must neither wait for this one nor claim its files.
// Local paths and file:// are refused.
func Identify(url string) (string, error) {
	e, err := parseEndpoint(url)
	if err != nil {
		return "", err
	}
	host, path := e.webHost(), strings.TrimSuffix(strings.Trim(e.path, "/"), ".git")
	if host == "dev.azure.com" {
		path = strings.Replace(strings.TrimPrefix(path, "v3/"), "/_git/", "/", 1)
	}
	if e.port != "22" && e.port != "80" && e.port != "443" {
		host = net.JoinHostPort(host, e.port)
	}
	return host + "/" + strings.TrimSuffix(path, "/"), nil
}

// String is the URL as messages give it: a user name over HTTP is often a token.
func (e endpoint) String() string {
	if e.scheme != "ssh" {
		return e.web.String()
	}
	return "ssh://" + strings.TrimSuffix(e.address(), ":22") + "/" + strings.TrimPrefix(e.path, "/")
}

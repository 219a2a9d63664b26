package gitops

import (
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"imagetrack.dev/imagetrack/internal/giturl"
	"imagetrack.dev/imagetrack/internal/netguard"
)

var (
	// The messages leave the URL out, since a malformed one may hold a password.
	errBadURL = errors.New("the Git URL is not usable: " +
		"write https://HOST/PATH, http://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH; local paths and file:// are refused")
	errURLPassword = errors.New("the Git URL holds a password: put it in a Secret")
)

// endpoint is a parsed Git URL.
type endpoint struct {
	scheme, user, host, port string
	// path is what an SSH server is asked for.
	path string
	// web is the URL without its user.
	web url.URL
}

func parseEndpoint(raw string) (endpoint, error) {
	u, ok := giturl.Parse(raw)
	if !ok || u.RawQuery != "" || u.Fragment != "" || !slices.Contains([]string{"https", "http", "ssh"}, u.Scheme) {
		return endpoint{}, errBadURL
	}
	host := strings.ToLower(u.Hostname())
	e := endpoint{scheme: u.Scheme, user: u.User.Username(), host: host, port: netguard.Port(u), path: u.Path, web: *u}
	e.web.User = nil
	isSCP := !strings.Contains(raw, "://")
	if !isSCP && strings.HasPrefix(e.path, "/~") {
		e.path = e.path[1:]
	}
	// USER:PASSWORD@HOST:PATH reads as a host named USER.
	firstSegment, _, _ := strings.Cut(e.path, "/")
	if _, hasPassword := u.User.Password(); hasPassword || isSCP && e.user == "" && strings.Contains(firstSegment, "@") {
		return endpoint{}, errURLPassword
	}
	// A path that starts with a dash would be an option to the server's command.
	if e.host == "" || e.host == "file" || strings.Trim(e.path, "/") == "" || strings.HasPrefix(e.path, "-") ||
		strings.ContainsFunc(raw, unicode.IsSpace) || strings.ContainsFunc(e.user+e.host+e.path, unicode.IsControl) {
		return endpoint{}, errBadURL
	}
	return e, nil
}

func (e endpoint) address() string { return net.JoinHostPort(e.host, e.port) }

// Identify returns HOST[:PORT]/PATH, which is the same for the HTTPS, SSH and scp
// spellings of one repository. An unusual port counts, as it may be another
// server's, whose tracks must neither wait for this one nor claim its files.
// Local paths and file:// are refused.
func Identify(url string) (string, error) {
	e, err := parseEndpoint(url)
	if err != nil {
		return "", err
	}
	host, path := giturl.WebHost(e.host), giturl.Repository(&e.web)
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

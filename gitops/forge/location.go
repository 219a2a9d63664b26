package forge

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"imagetrack.dev/imagetrack/internal/giturl"
)

// Provider names the API that a Git host speaks.
type Provider string

// The providers. Forgejo speaks Gitea's API.
const (
	GitHub Provider = "github"
	GitLab Provider = "gitlab"
	Gitea  Provider = "gitea"
)

// Location is a repository on a forge.
type Location struct {
	Provider Provider
	// API is the root of the REST API, without a final slash.
	API string
	// Path is OWNER/NAME, or on GitLab GROUP[/SUBGROUP...]/NAME.
	Path string
}

// Locate finds the forge behind a Git URL in its https, ssh or scp spelling.
// An empty provider is inferred for the public hosts, and an empty apiURL is
// derived from the Git URL.
func Locate(gitURL string, provider Provider, apiURL string) (Location, error) {
	git, ok := giturl.Parse(gitURL)
	if !ok {
		return Location{}, fmt.Errorf("%w: write the Git URL as https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH", ErrLocation)
	}
	site, overHTTP := siteOf(git)
	path := giturl.Repository(git)
	provider = cmp.Or(provider, publicProvider(site.Hostname()))
	if provider == "" {
		return Location{}, fmt.Errorf("%w: cannot tell which forge %s is: set pullRequest.provider to github, gitlab or gitea",
			ErrLocation, site.Hostname())
	}
	suffix, known := map[Provider]string{GitHub: "/api/v3", GitLab: "/api/v4", Gitea: "/api/v1"}[provider]
	if !known {
		return Location{}, unknownProvider(provider)
	}
	segments := strings.Split(path, "/")
	if len(segments) < 2 {
		return Location{}, fmt.Errorf("%w: the path %q names no owner: write the URL that the forge shows for cloning", ErrLocation, path)
	}
	// Without subgroups, whatever precedes OWNER/NAME is where the forge is mounted.
	if mount := len(segments) - 2; provider != GitLab && mount > 0 {
		path = strings.Join(segments[mount:], "/")
		if overHTTP {
			site.Path = "/" + strings.Join(segments[:mount], "/")
		}
	}
	if apiURL != "" {
		var err error
		site, err = url.Parse(strings.TrimRight(apiURL, "/"))
		if err != nil || site.Host == "" || site.User != nil || (site.Scheme != "https" && site.Scheme != "http") {
			return Location{}, fmt.Errorf("%w: write pullRequest.apiURL as https://HOST[/PATH], without credentials", ErrLocation)
		}
		site.Path = strings.TrimSuffix(site.Path, suffix)
		if provider == GitLab && overHTTP && site.Path != "" {
			path = strings.TrimPrefix(path, site.Path[1:]+"/")
		}
	}
	// GitHub's own sites have a host for the API, where Enterprise Server has a path.
	if provider == GitHub && publicProvider(site.Hostname()) == GitHub {
		return Location{Provider: provider, API: "https://api." + strings.TrimPrefix(site.Hostname(), "api."), Path: path}, nil
	}
	return Location{Provider: provider, API: site.String() + suffix, Path: path}, nil
}

// requestPage is the address of a request's page, with its repository's path and the provider's word for it.
var requestPage = regexp.MustCompile(`^https?://[^/]+/(.+/.+)/(pull|pulls|-/merge_requests)/[0-9]+$`)

// ProviderOf tells the provider from a request's page. It is empty for any other address.
func ProviderOf(page string) Provider {
	match := requestPage.FindStringSubmatch(page)
	if match == nil {
		return ""
	}
	return map[string]Provider{"pull": GitHub, "pulls": Gitea, "-/merge_requests": GitLab}[match[2]]
}

// Holding returns the repository that a request's page belongs to, if that is on
// this forge. The page's host is not used, so compare the URL of what is found there.
func (l Location) Holding(page string) Location {
	match := requestPage.FindStringSubmatch(page)
	if match == nil {
		return l
	}
	if l.Provider != GitLab {
		segments := strings.Split(match[1], "/")
		l.Path = strings.Join(segments[len(segments)-2:], "/")
	} else if api, err := url.Parse(l.API); err == nil {
		l.Path = strings.TrimPrefix(match[1], strings.TrimPrefix(strings.TrimSuffix(api.Path, "api/v4"), "/"))
	}
	return l
}

// siteOf returns the web site that serves a Git URL.
func siteOf(git *url.URL) (site *url.URL, overHTTP bool) {
	if git.Scheme == "https" || git.Scheme == "http" {
		return &url.URL{Scheme: git.Scheme, Host: giturl.WebHost(git.Host)}, true
	}
	return &url.URL{Scheme: "https", Host: giturl.WebHost(strings.TrimSuffix(git.Host, ":"+git.Port()))}, false
}

func publicProvider(host string) Provider {
	switch {
	case host == "github.com", host == "api.github.com", strings.HasSuffix(host, ".ghe.com"):
		return GitHub
	case host == "gitlab.com":
		return GitLab
	case host == "gitea.com", host == "codeberg.org":
		return Gitea
	default:
		return ""
	}
}

func unknownProvider(provider Provider) error {
	return fmt.Errorf("%w: %q is not a provider: write github, gitlab or gitea", ErrLocation, provider)
}

package checkout

import (
	"net/url"
	"path/filepath"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
)

// Origin is where a path lies in its remote repository. Whatever is unknown is empty.
type Origin struct {
	// URL holds no password or token.
	URL    string
	Branch string
	// Path is slash-separated, and empty for the top folder.
	Path string
	// Top is the checkout's top folder.
	Top string
}

// OriginOf reads the Git configuration of the checkout around a path.
func OriginOf(path string) Origin {
	absolute, err := resolve(path)
	top, inGit := gitTop(absolute)
	if err != nil || !inGit {
		return Origin{}
	}
	origin := Origin{Top: top}
	if relative, err := filepath.Rel(top, absolute); err == nil && relative != "." {
		origin.Path = filepath.ToSlash(relative)
	}
	repository, err := git.PlainOpenWithOptions(top, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return origin
	}
	config, err := repository.Config()
	if err != nil {
		return origin
	}
	remote := "origin"
	if head, err := repository.Reference(plumbing.HEAD, false); err == nil && head.Target().IsBranch() {
		origin.Branch = head.Target().Short()
		upstream := config.Branches[origin.Branch]
		if upstream != nil && config.Remotes[upstream.Remote] != nil && upstream.Merge.IsBranch() {
			remote, origin.Branch = upstream.Remote, upstream.Merge.Short()
		}
	}
	if r := config.Remotes[remote]; r != nil && len(r.URLs) > 0 {
		origin.URL = r.URLs[0]
		if u, err := url.Parse(origin.URL); err == nil && u.User != nil && u.Scheme != "ssh" {
			u.User = nil
			origin.URL = u.String()
		}
	}
	return origin
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

package gitops

import (
	"strings"
	"testing"
)

func TestSpellingsOfOneRepositoryHaveOneIdentity(t *testing.T) {
	for want, spellings := range map[string][]string{
		"github.com/team/deploy": {
			"https://github.com/team/deploy", "https://bot@GitHub.com:443/team/deploy.git/", "git@github.com:team/deploy.git",
			"github.com:/team/deploy", "ssh://git@github.com/team/deploy.git", "ssh://git@ssh.github.com:443/team/deploy",
		},
		"git.example.com/a/b/c":          {"http://git.example.com/a/b/c.git", "ssh://git@git.example.com:22/a/b/c"},
		"git.example.com:3000/a/b/c":     {"http://git.example.com:3000/a/b/c.git", "https://git.example.com:3000/a/b/c"},
		"dev.azure.com/org/project/repo": {"https://org@dev.azure.com/org/project/_git/repo", "git@ssh.dev.azure.com:v3/org/project/repo"},
		"::1/repo":                       {"http://[::1]:80/repo", "git@[::1]:repo.git"},
	} {
		for _, url := range spellings {
			if got, err := Identify(url); got != want || err != nil {
				t.Errorf("Identify(%q) = %q, %v; want %q", url, got, err, want)
			}
		}
	}
}

func TestUnusableURLsAreRefusedWithoutBeingRepeated(t *testing.T) {
	for _, url := range []string{
		"", "/srv/hunter2", "./hunter2", "../a:hunter2", `C:\hunter2`, "file:///srv/hunter2", "file:/srv/hunter2", "git://host/hunter2",
		"ext::sh -c hunter2", "ext::hunter2", "https://host", "https:///hunter2", "https://host/repo?token=hunter2", "host:--hunter2",
		"https://bot:hunter2@host/repo", "bot:hunter2@host:repo", "https://bot:hunter2%zz@host/repo", "ssh://host/a%0Ahunter2",
	} {
		if got, err := Identify(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Identify(%q) = %q, %v", url, got, err)
		}
	}
}

package migrate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

type gitRef struct {
	Branch string `json:"branch"`
	Name   string `json:"name"`
	Tag    string `json:"tag"`
	Semver string `json:"semver"`
	Commit string `json:"commit"`
}

func (r gitRef) branch() string {
	if branch, ok := strings.CutPrefix(r.Name, "refs/heads/"); ok {
		return branch
	}
	if r == (gitRef{}) {
		return "master" // Flux's default, whatever the remote's is.
	}
	return r.Branch
}

type gitRepository struct {
	URL            string    `json:"url"`
	Ref            gitRef    `json:"ref"`
	SecretRef      reference `json:"secretRef"`
	ProxySecretRef reference `json:"proxySecretRef"`
	Provider       string    `json:"provider"`
}

type automation struct {
	SourceRef      reference             `json:"sourceRef"`
	PolicySelector *metav1.LabelSelector `json:"policySelector"`
	Suspend        bool                  `json:"suspend"`
	Update         struct {
		Path string `json:"path"`
	} `json:"update"`
	Git struct {
		Checkout struct {
			Ref gitRef `json:"ref"`
		} `json:"checkout"`
		Commit struct {
			Author     v1alpha1.Author `json:"author"`
			SigningKey struct {
				SecretRef reference `json:"secretRef"`
			} `json:"signingKey"`
			MessageTemplate string `json:"messageTemplate"`
		} `json:"commit"`
		Push struct {
			Branch  string            `json:"branch"`
			Refspec string            `json:"refspec"`
			Options map[string]string `json:"options"`
		} `json:"push"`
	} `json:"git"`
}

// covers reports whether an automation applies a policy: it sees only those of its own namespace.
func covers(a *object[automation], policy *object[imagePolicy]) bool {
	if a.Meta.Namespace != policy.Meta.Namespace && !a.unplaced && policy.Meta.Namespace != "" {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(a.Spec.PolicySelector, &metav1.LabelSelector{}))
	return err == nil && selector.Matches(labels.Set(policy.Meta.Labels))
}

func (o *Objects) addAutomations(d *scaffold.Draft, policy *object[imagePolicy]) {
	var first *object[automation]
	for _, a := range o.automations {
		if !covers(a, policy) {
			continue
		}
		source := find(o.gitRepositories, a.Spec.SourceRef, a.Meta.Namespace)
		if source == nil {
			d.Notef("Not carried over: %s, whose GitRepository %s is not in the input.", a, a.Spec.SourceRef.Name)
			continue
		}
		git := &v1alpha1.Git{
			URL:    withoutPassword(d, source.Spec.URL),
			Branch: cmp.Or(a.Spec.Git.Checkout.Ref, source.Spec.Ref).branch(),
			Paths:  pathsOf(a.Spec.Update.Path),
		}
		switch have := d.Track.Spec.Git; {
		case have == nil:
			first, d.Track.Spec.Git = a, git
			addGitSettings(d, a, source)
		case have.URL != git.URL || have.Branch != git.Branch || first.Spec.Git.Push.Branch != a.Spec.Git.Push.Branch ||
			first.Spec.Suspend != a.Spec.Suspend:
			d.Notef("Not carried over: %s, which writes elsewhere or otherwise. A track has one branch: copy it for %s, branch %s.", a,
				git.URL, git.Branch)
		case have.Paths == nil || git.Paths == nil:
			have.Paths = nil
		case !slices.Contains(have.Paths, git.Paths[0]):
			have.Paths = append(have.Paths, git.Paths...)
		}
	}
	if d.Track.Spec.Git == nil {
		d.Notef("No ImageUpdateAutomation in the input applies this policy, so the track only reports its pin: add spec.git.")
	}
}

// pathsOf returns git.paths for a folder, which is none for the repository's root.
func pathsOf(folder string) []string {
	if folder = path.Clean("/" + folder)[1:]; folder != "" {
		return []string{folder}
	}
	return nil
}

func addGitSettings(d *scaffold.Draft, a *object[automation], source *object[gitRepository]) {
	git, commit, push := d.Track.Spec.Git, &a.Spec.Git.Commit, &a.Spec.Git.Push
	d.Track.Spec.Suspend = d.Track.Spec.Suspend || a.Spec.Suspend
	git.SecretRef = secretFrom(d, source.placed(), source.Spec.SecretRef.Name)
	settings := v1alpha1.Commit{SigningKeyRef: secretFrom(d, a.placed(), commit.SigningKey.SecretRef.Name)}
	if commit.Author != (v1alpha1.Author{}) {
		settings.Author = &commit.Author
	}
	// Both are Go templates, but over different data.
	if strings.Contains(commit.MessageTemplate, "{{") {
		d.Notef("Not carried over: messageTemplate. Rewrite it over .Subject, .Body and .Pins as git.commit.messageTemplate.")
	} else {
		settings.MessageTemplate = commit.MessageTemplate
	}
	if settings != (v1alpha1.Commit{}) {
		git.Commit = &settings
	}
	if git.Branch == "" {
		d.Notef("%s checks out a tag or a commit, so the track writes to the default branch: check git.branch.", source)
	}
	if push.Branch != "" && push.Branch != git.Branch {
		proposeInstead(d, push.Branch)
	}
	if push.Refspec != "" || len(push.Options) > 0 {
		d.Notef("Not carried over: push.refspec and push.options. For reviews, set git.pullRequest.")
	}
	if source.Spec.ProxySecretRef.Name != "" {
		d.Notef("Not carried over: proxySecretRef. Set HTTPS_PROXY on the operator.")
	}
	if provider := source.Spec.Provider; provider != "" && provider != "generic" && provider != "github" {
		d.Notef("Not carried over: the Git provider %s. Put a token in the Secret that git.secretRef names.", provider)
	}
}

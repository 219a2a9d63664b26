package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

// updater is the spec of an ImageUpdater.
type updater struct {
	updaterOptions
	// Namespace is that of the Applications, in early releases.
	Namespace       string           `json:"namespace"`
	ApplicationRefs []applicationRef `json:"applicationRefs"`
}

type applicationRef struct {
	updaterOptions
	NamePattern    string                `json:"namePattern"`
	LabelSelectors *metav1.LabelSelector `json:"labelSelectors"`
	Images         []updaterImage        `json:"images"`
}

type updaterImage struct {
	updaterOptions
	Alias           string `json:"alias"`
	ImageName       string `json:"imageName"`
	ManifestTargets struct {
		Helm struct {
			Tag  string `json:"tag"`
			Spec string `json:"spec"`
		} `json:"helm"`
	} `json:"manifestTargets"`
}

// updaterOptions can be set for the whole object, for some Applications and for one image.
type updaterOptions struct {
	Update struct {
		Strategy   string   `json:"updateStrategy"`
		AllowTags  string   `json:"allowTags"`
		IgnoreTags []string `json:"ignoreTags"`
		PullSecret string   `json:"pullSecret"`
		Platforms  []string `json:"platforms"`
	} `json:"commonUpdateSettings"`
	WriteBack struct {
		Method string `json:"method"`
		Git    struct {
			Repository  string              `json:"repository"`
			Branch      string              `json:"branch"`
			Target      string              `json:"writeBackTarget"`
			PullRequest map[string]struct{} `json:"pullRequest"`
		} `json:"gitConfig"`
	} `json:"writeBackConfig"`
	Verification struct {
		Enabled *bool `json:"enabled"`
		Key     struct {
			SecretName string `json:"secretName"`
		} `json:"cosignKey"`
	} `json:"imagesVerification"`
}

// addTo overrides settings, under the names that the annotations have for them.
func (u *updaterOptions) addTo(s settings) {
	git := &u.WriteBack.Git
	set := settings{
		"update-strategy": u.Update.Strategy, "allow-tags": u.Update.AllowTags, "pull-secret": u.Update.PullSecret,
		"platforms": strings.Join(u.Update.Platforms, ","), "ignoreTags": strings.Join(u.Update.IgnoreTags, ","),
		"write-back-method": u.WriteBack.Method, "git-repository": git.Repository, "git-branch": git.Branch,
		"write-back-target": git.Target,
		"forge":             strings.Join(slices.Sorted(maps.Keys(git.PullRequest)), ","), "cosign-secret": u.Verification.Key.SecretName,
	}
	if u.Verification.Enabled != nil {
		set["verify"] = fmt.Sprint(*u.Verification.Enabled)
	}
	maps.DeleteFunc(set, func(_, value string) bool { return value == "" })
	maps.Copy(s, set)
}

func (r *applicationRef) matches(app *object[application]) bool {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(r.LabelSelectors, &metav1.LabelSelector{}))
	named, _ := path.Match(r.NamePattern, app.Meta.Name)
	return err == nil && named && selector.Matches(labels.Set(app.Meta.Labels))
}

// specificity ranks the references that match one Application: a whole name, then a longer pattern, then labels.
func (r *applicationRef) specificity() int {
	rank := 2 * (len(r.NamePattern) - strings.Count(r.NamePattern, "*") - strings.Count(r.NamePattern, "?"))
	if !strings.ContainsAny(r.NamePattern, "*?[") {
		rank += 1 << 20
	}
	if r.LabelSelectors != nil {
		rank++
	}
	return rank
}

// convertUpdater drafts a track for each image of each Application. It adds to taken those whose annotations it sets aside.
func (o *Objects) convertUpdater(u *object[updater], taken map[*object[application]]bool) {
	refs := slices.Clone(u.Spec.ApplicationRefs)
	slices.SortStableFunc(refs, func(a, b applicationRef) int { return b.specificity() - a.specificity() })
	if len(refs) == 0 {
		o.set.LeaveOut(u.String(), "it has no applicationRefs; if it is a patch, migrate the output of kubectl kustomize")
	}
	matched := map[*object[application]]bool{}
	for _, ref := range refs {
		found := false
		for _, app := range o.applications {
			if !ref.matches(app) || !app.unplaced && !u.unplaced && app.Meta.Namespace != cmp.Or(u.Spec.Namespace, u.Meta.Namespace) {
				continue
			}
			found = true
			if !matched[app] {
				matched[app] = true
				taken[app] = taken[app] || len(ref.Images) > 0
				o.convertRef(u, &ref, app)
			}
		}
		switch {
		case found:
		case len(ref.Images) == 0:
			o.set.LeaveOut(u.String(), "%s takes its images from the annotations of Applications, and none in the input matches; "+
				"add their files, or migrate from the cluster", ref.NamePattern)
		default:
			standIn := &object[application]{Meta: metav1.ObjectMeta{Namespace: u.Meta.Namespace, Name: ref.NamePattern}, absent: true}
			o.convertRef(u, &ref, standIn)
		}
	}
}

func (o *Objects) convertRef(u *object[updater], ref *applicationRef, app *object[application]) {
	for _, config := range ref.Images {
		s := settings{}
		u.Spec.addTo(s)
		ref.addTo(s)
		config.addTo(s)
		li := listed(config.Alias, config.ImageName)
		s[li.alias+".helm.image-tag"] = cmp.Or(config.ManifestTargets.Helm.Tag, config.ManifestTargets.Helm.Spec)
		name := app.Meta.Name
		if strings.Trim(name, "*?") == "" {
			name = u.Meta.Name
		}
		if len(ref.Images) > 1 {
			name += "-" + cmp.Or(li.alias, path.Base(li.name))
		}
		source := fmt.Sprintf("%s, Application %s, image %s", u, app.Meta.Name, li.name)
		d := scaffold.NewDraft(app.Spec.namespace(app.Meta.Namespace), scaffold.Name(name), source)
		forge, signer, verify := s.take("forge"), s.take("cosign-secret"), s.take("verify")
		if err := li.convert(d, app, s); err != nil {
			o.set.LeaveOut(d.Source, "%v", err)
			continue
		}
		if forge != "" && d.Track.Spec.Git != nil {
			proposeOn(d, forge)
		}
		if signer != "" && verify != "false" {
			d.Track.Spec.Gates = cmp.Or(d.Track.Spec.Gates, &v1alpha1.Gates{})
			d.Track.Spec.Gates.Signers = []v1alpha1.Signer{{KeySecretRef: secretFrom(d, u.Meta.Namespace, signer)}}
			d.Notef("In the Secret %s, the name of the public key has to end in .pub.", signer)
		}
		s.noteRest(d, "")
		o.set.Add(d)
	}
}

func proposeOn(d *scaffold.Draft, forge string) {
	d.Track.Spec.Git.PullRequest = &v1alpha1.PullRequest{}
	if forge == "github" || forge == "gitlab" {
		d.Track.Spec.Git.PullRequest.Provider = v1alpha1.ForgeProvider(forge)
	}
	d.Notef("For pull requests, the Git Secret needs a token for the API of %s.", forge)
}

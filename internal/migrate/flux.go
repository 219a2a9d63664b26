package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

type ordering struct {
	Order string `json:"order"`
}

type imagePolicy struct {
	ImageRepositoryRef reference `json:"imageRepositoryRef"`
	Policy             struct {
		Semver *struct {
			Range string `json:"range"`
		} `json:"semver"`
		Alphabetical *ordering `json:"alphabetical"`
		Numerical    *ordering `json:"numerical"`
	} `json:"policy"`
	FilterTags struct {
		Pattern string `json:"pattern"`
		Extract string `json:"extract"`
	} `json:"filterTags"`
	Interval string `json:"interval"`
	Suspend  bool   `json:"suspend"`
}

type imageRepository struct {
	Image              string    `json:"image"`
	Interval           string    `json:"interval"`
	SecretRef          reference `json:"secretRef"`
	CertSecretRef      reference `json:"certSecretRef"`
	ProxySecretRef     reference `json:"proxySecretRef"`
	ServiceAccountName string    `json:"serviceAccountName"`
	Provider           string    `json:"provider"`
	ExclusionList      []string  `json:"exclusionList"`
	Insecure           bool      `json:"insecure"`
	Suspend            bool      `json:"suspend"`
}

func (o *Objects) convertFlux() {
	used := map[*object[imageRepository]]bool{}
	for _, policy := range o.policies {
		namespace := o.namespaceOf(policy)
		if policy.unplaced {
			policy.Meta.Namespace = namespace
		}
		repository := find(o.repositories, policy.Spec.ImageRepositoryRef, policy.Meta.Namespace)
		used[repository] = true
		if lack := policy.Spec.lack(repository); lack != "" {
			o.set.LeaveOut(policy.String(), "%s; if kustomize completes it, %s", lack, o.renderFirst(policy))
			continue
		}
		choice, err := policy.Spec.selection()
		if err != nil {
			o.set.LeaveOut(policy.String(), "%v", err)
			continue
		}
		// Under the policy's own name, the markers in the repository name the track.
		d := scaffold.NewDraft(namespace, policy.Meta.Name, policy.String())
		follow(d, repository.Spec.Image, choice)
		setInterval(d, cmp.Or(policy.Spec.Interval, repository.Spec.Interval))
		d.Track.Spec.Suspend = policy.Spec.Suspend || repository.Spec.Suspend
		addRegistry(d, repository)
		o.addAutomations(d, policy)
		o.noteKustomize(d, policy)
		o.set.Add(d)
		if d.Track.Name != policy.Meta.Name {
			d.Notef("The input has several policies named %s, and markers name only the first: migrate one cluster's files at a time.",
				policy.Meta.Name)
		}
	}
	for _, repository := range o.repositories {
		if !used[repository] && (o.Namespace == "" || o.Namespace == repository.Meta.Namespace) {
			o.set.LeaveOut(repository.String(), "no ImagePolicy in the input uses it; if kustomize ties them together, render them first")
		}
	}
}

// lack says what is missing from a policy that may be a base or a patch. It is empty for a whole one.
func (p *imagePolicy) lack(repository *object[imageRepository]) string {
	_, sole := soleTag(p.FilterTags.Pattern)
	switch {
	case p.ImageRepositoryRef.Name == "":
		return "it names no ImageRepository"
	case repository == nil:
		return fmt.Sprintf("its ImageRepository %s is not in the input: add its file, or pass -A", p.ImageRepositoryRef.Name)
	case !sole && (p.Policy.Semver == nil || p.Policy.Semver.Range == "") && p.Policy.Alphabetical == nil && p.Policy.Numerical == nil:
		return "it has no semver, alphabetical or numerical policy"
	}
	if _, err := image.ParseRepository(repository.Spec.Image); err != nil {
		return fmt.Sprintf("the image of its %s is not valid (%v)", repository, err)
	}
	return ""
}

func (p *imagePolicy) selection() (choice v1alpha1.Select, err error) {
	if _, sole := soleTag(p.FilterTags.Pattern); sole {
		return v1alpha1.Select{Pattern: p.FilterTags.Pattern}, nil
	}
	if choice.Pattern, err = rankBy(p.FilterTags.Pattern, p.FilterTags.Extract); err != nil {
		return choice, err
	}
	order := cmp.Or(p.Policy.Alphabetical, p.Policy.Numerical)
	switch {
	case p.Policy.Semver != nil && p.Policy.Semver.Range != "":
		choice.Semver = p.Policy.Semver.Range
		return choice, nil
	case strings.EqualFold(order.Order, "desc"):
		return choice, errors.New("order desc picks the lowest tag, and select always picks the highest")
	case p.Policy.Alphabetical != nil:
		choice.Order = v1alpha1.OrderAlphabetical
	default:
		choice.Order = v1alpha1.OrderNumerical
	}
	choice.Pattern = cmp.Or(choice.Pattern, anyTag)
	return choice, nil
}

var (
	groupReference = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)\})$`)
	// patternToken finds the openings of groups, passing over escapes and character classes.
	patternToken = regexp.MustCompile(`\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\(\?P?<\w+>|\(\??`)
)

// rankBy gives the name order to the group that extract refers to, and to no other.
func rankBy(pattern, extract string) (string, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return "", fmt.Errorf("its pattern does not compile: %w", err)
	}
	ranked := -1
	if extract != "" && pattern != "" {
		match := groupReference.FindStringSubmatch(extract)
		if match == nil {
			return "", fmt.Errorf("extract %q is more than one group, and select ranks by one; "+
				"rewrite the pattern with a group named order", extract)
		}
		name := match[1] + match[2]
		if ranked, err = strconv.Atoi(name); err != nil {
			ranked = re.SubexpIndex(name)
		}
		if ranked < 0 || ranked > re.NumSubexp() {
			return "", fmt.Errorf("extract %q names no group of its pattern", extract)
		}
	}
	group := 0
	pattern = patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		if token[0] != '(' || token == "(?" {
			return token
		}
		group++
		switch {
		case group == ranked:
			return "(?P<order>"
		case strings.HasSuffix(token, "<order>"):
			return "("
		default:
			return token
		}
	})
	if ranked == 0 {
		pattern = "(?P<order>" + pattern + ")"
	}
	return pattern, nil
}

func addRegistry(d *scaffold.Draft, repository *object[imageRepository]) {
	spec, namespace := &repository.Spec, repository.placed()
	registry := v1alpha1.Registry{ServiceAccountName: spec.ServiceAccountName, RegistryAccess: v1alpha1.RegistryAccess{
		SecretRef:     secretFrom(d, namespace, spec.SecretRef.Name),
		CertSecretRef: secretFrom(d, namespace, spec.CertSecretRef.Name),
		Insecure:      spec.Insecure,
	}}
	if spec.Provider != "" && spec.Provider != "generic" {
		registry.Provider = v1alpha1.CloudProvider(spec.Provider)
		d.Notef("registry.provider uses the operator's own %s identity: grant it pull rights, and run the operator with --cloud-auth.",
			spec.Provider)
	}
	if registry != (v1alpha1.Registry{}) {
		d.Track.Spec.Registry = &registry
	}
	if spec.ServiceAccountName != "" && namespace != d.Track.Namespace {
		d.Notef("Copy the ServiceAccount %s/%s and its pull secrets into the track's namespace.", namespace, spec.ServiceAccountName)
	}
	if spec.ProxySecretRef.Name != "" {
		d.Notef("Not carried over: proxySecretRef. Set HTTPS_PROXY on the operator.")
	}
	// Flux's default list excludes signatures, as select does.
	if slices.ContainsFunc(spec.ExclusionList, func(pattern string) bool { return pattern != `^.*\.sig$` }) {
		d.Notef("Not carried over: exclusionList %q. Narrow select.pattern instead.", spec.ExclusionList)
	}
}

package receiver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// payload has the fields of all senders. No two use one field alike, so the
// fields that are present tell the sender, and one URL serves them all.
type payload struct {
	// The generic form.
	Image *string `json:"image"`

	// Docker Hub. Quay's repository is a string.
	Repository json.RawMessage `json:"repository"`
	PushData   *struct {
		Tag string `json:"tag"`
	} `json:"push_data"`

	// Quay.
	DockerURL   string   `json:"docker_url"`
	UpdatedTags []string `json:"updated_tags"`

	// GitHub and Gitea, whose action Nexus shares.
	Action          string        `json:"action"`
	Package         *forgePackage `json:"package"`
	RegistryPackage *forgePackage `json:"registry_package"`

	// Harbor.
	Type      string `json:"type"`
	EventData *struct {
		Resources []struct {
			URL string `json:"resource_url"`
		} `json:"resources"`
	} `json:"event_data"`

	// distribution and GitLab.
	Events []struct {
		Action string `json:"action"`
		Target struct {
			Repository string `json:"repository"`
			Tag        string `json:"tag"`
		} `json:"target"`
	} `json:"events"`

	// Nexus.
	Component *struct {
		Format  string `json:"format"`
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"component"`
}

type forgePackage struct {
	Name string `json:"name"`
	// GitHub.
	PackageType    string `json:"package_type"`
	PackageVersion *struct {
		URL string `json:"package_url"`
	} `json:"package_version"`
	// Gitea.
	Type    string `json:"type"`
	Version string `json:"version"`
	Owner   struct {
		Login    string `json:"login"`
		Username string `json:"username"`
	} `json:"owner"`
}

// parse returns the pushes in a body. Any other event is no error, since
// senders retry, or give up on, a webhook that fails.
func parse(body []byte) ([]Push, error) {
	body = bytes.TrimSpace(plaintext.Decode(body))
	if bytes.HasPrefix(body, []byte("payload=")) { // GitHub's default encoding
		form, _ := url.ParseQuery(string(body)) // whatever fails here fails below
		body = []byte(form.Get("payload"))
	}
	var p payload
	// A field of an unexpected type belongs to another event, and is skipped.
	err := json.Unmarshal(body, &p)
	if _, otherType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !otherType || !bytes.HasPrefix(body, []byte("{")) {
		return nil, errors.New(`the body is not a JSON object: send {"image": "HOST/REPOSITORY:TAG"}`)
	}
	var list pushes
	if p.Image != nil {
		push, ok := pushTo(*p.Image)
		if !ok {
			return nil, errors.New("image is not an image's name: write HOST/REPOSITORY, with or without :TAG")
		}
		list.add(push, true)
	}
	p.dockerHub(&list)
	p.quay(&list)
	p.forge(&list)
	p.harbor(&list)
	p.distribution(&list)
	p.nexus(&list)
	return list, nil
}

func (p *payload) dockerHub(list *pushes) {
	var repository struct {
		Name string `json:"repo_name"`
	}
	if p.PushData != nil && json.Unmarshal(p.Repository, &repository) == nil {
		list.add(pushTo("docker.io/" + repository.Name + ":" + p.PushData.Tag))
	}
}

func (p *payload) quay(list *pushes) {
	for _, tag := range p.UpdatedTags {
		list.add(pushTo(p.DockerURL + ":" + tag))
	}
}

func (p *payload) forge(list *pushes) {
	switch pkg := cmp.Or(p.Package, p.RegistryPackage); {
	case pkg == nil || p.Action == "deleted":
	case pkg.PackageVersion != nil:
		if kind := strings.ToLower(pkg.PackageType); kind == "" || kind == "container" || kind == "docker" {
			list.add(pushTo(pkg.PackageVersion.URL))
		}
	case pkg.Type == "" || pkg.Type == "container":
		list.add(pushAt(cmp.Or(pkg.Owner.Login, pkg.Owner.Username)+"/"+pkg.Name, pkg.Version))
	}
}

func (p *payload) harbor(list *pushes) {
	if p.EventData == nil || p.Type != "" && p.Type != "PUSH_ARTIFACT" && p.Type != "pushImage" {
		return
	}
	for _, resource := range p.EventData.Resources {
		list.add(pushTo(resource.URL))
	}
}

// distribution also reports pulls, and pushes of blobs, which have no tag.
func (p *payload) distribution(list *pushes) {
	for _, event := range p.Events {
		if event.Action == "push" && event.Target.Tag != "" {
			list.add(pushAt(event.Target.Repository, event.Target.Tag))
		}
	}
}

func (p *payload) nexus(list *pushes) {
	if c := p.Component; c != nil && p.Action != "DELETED" && (c.Format == "" || c.Format == "docker") {
		list.add(pushAt(c.Name, c.Version))
	}
}

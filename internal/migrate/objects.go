// Package migrate turns the settings of Flux's image automation, Argo CD Image
// Updater and Keel into ImageTracks, and says what has no equivalent. It does no I/O.
package migrate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

const (
	fluxImageGroup  = "image.toolkit.fluxcd.io"
	fluxSourceGroup = "source.toolkit.fluxcd.io"
	argoGroup       = "argoproj.io"
	updaterGroup    = "argocd-image-updater.argoproj.io"
)

// Kinds are the kinds that Read understands.
func Kinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: fluxImageGroup, Kind: "ImagePolicy"}, {Group: fluxImageGroup, Kind: "ImageRepository"},
		{Group: fluxImageGroup, Kind: "ImageUpdateAutomation"}, {Group: fluxSourceGroup, Kind: "GitRepository"},
		{Group: argoGroup, Kind: "Application"}, {Group: argoGroup, Kind: "ApplicationSet"}, {Group: updaterGroup, Kind: "ImageUpdater"},
		{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
		{Group: "batch", Kind: "CronJob"},
	}
}

// object is another project's object, with the fields of its spec that matter here.
type object[Spec any] struct {
	Kind string            `json:"kind"`
	Meta metav1.ObjectMeta `json:"metadata"`
	Spec Spec              `json:"spec"`

	source string
	// unplaced is set if it names no namespace itself.
	unplaced bool
	// absent is set for a stand-in for an object that is not in the input.
	absent bool
}

func (o *object[Spec]) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Meta.Namespace+"/"+o.Meta.Name, "/")
}

// placed is the namespace that the object names itself.
func (o *object[Spec]) placed() string {
	if o.unplaced {
		return ""
	}
	return o.Meta.Namespace
}

// reference names an object, by default in the referrer's namespace.
type reference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// find prefers the namespace meant, and else takes an object that leaves its namespace to kustomize.
func find[Spec any](objects []*object[Spec], ref reference, from string) *object[Spec] {
	var unplaced *object[Spec]
	for _, o := range objects {
		switch {
		case o.Meta.Name != ref.Name:
		case o.Meta.Namespace == cmp.Or(ref.Namespace, from):
			return o
		case o.unplaced:
			unplaced = cmp.Or(unplaced, o)
		}
	}
	return unplaced
}

// Objects are the inputs of a migration.
type Objects struct {
	// Namespace is given to objects that have none.
	Namespace string

	policies        []*object[imagePolicy]
	repositories    []*object[imageRepository]
	automations     []*object[automation]
	gitRepositories []*object[gitRepository]
	applications    []*object[application]
	updaters        []*object[updater]
	workloads       []scaffold.Workload
	kustomizations  []kustomization
	markers         []reference
	// source is that of the objects that are being read.
	source string
	set    scaffold.Set
}

// Read adds the objects of a YAML or JSON stream. What cannot be read is listed
// in the result under source, if it seems to concern a migration.
func (o *Objects) Read(source string, data []byte) {
	data = plaintext.Decode(data)
	o.source = source
	o.readSurroundings(source, data)
	if !mentionsTool(data) {
		return
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for _, part := range documentStart.Split(string(data), -1) {
		if mentionsTool([]byte(part)) {
			o.readPart(part)
		}
	}
}

// documentStart splits a stream, so that a broken document does not hide the later ones.
var documentStart = regexp.MustCompile(`(?m)^\x{feff}?---(\s|$)`)

// readPart reads one YAML document, or several JSON values in a row.
func (o *Objects) readPart(text string) {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			if holdsSettings.MatchString(text) {
				o.set.LeaveOut(o.source, "a document in it does not parse (%v); if it is a template, render it first", err)
			}
			return
		}
		o.add(document)
	}
}

// holdsSettings matches a text that is worth a report if it does not parse.
var holdsSettings = regexp.MustCompile(`keel\.sh/policy|(?m:^keel:)|apiVersion\W+(image\.toolkit\.fluxcd|argocd-image-updater)\.|` +
	`argoproj\.io/image-list|\bkind\W+GitRepository`)

func mentionsTool(data []byte) bool {
	return slices.ContainsFunc([]string{fluxImageGroup, fluxSourceGroup, argoGroup, "keel"}, func(name string) bool {
		return bytes.Contains(data, []byte(name))
	})
}

func (o *Objects) add(document []byte) {
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
		Keel  struct {
			Policy string `json:"policy"`
		} `json:"keel"`
	}
	if json.Unmarshal(document, &head) != nil || !mentionsTool(document) {
		return
	}
	for _, item := range head.Items {
		o.add(item)
	}
	if head.Keel.Policy != "" {
		o.set.LeaveOut(o.source, "Keel's settings in Helm values are not converted; draft the tracks with imagetrack init")
	}
	if !slices.Contains(Kinds(), head.GroupVersionKind().GroupKind()) {
		o.addOtherKind(document)
		return
	}
	var err error
	switch head.Kind {
	case "ImagePolicy":
		err = decode(o, document, &o.policies)
	case "ImageRepository":
		err = decode(o, document, &o.repositories)
	case "ImageUpdateAutomation":
		err = decode(o, document, &o.automations)
	case "GitRepository":
		err = decode(o, document, &o.gitRepositories)
	case "Application":
		err = decode(o, document, &o.applications)
	case "ImageUpdater":
		err = decode(o, document, &o.updaters)
	case "ApplicationSet":
		err = o.addApplicationSet(document)
	default:
		err = o.addWorkload(document)
	}
	if err != nil && (head.Kind != "Application" || bytes.Contains(document, []byte(updaterGroup))) {
		var named object[json.RawMessage]
		_ = json.Unmarshal(document, &named) // It fills in the fields that are sound.
		o.set.LeaveOut(o.source, "its %s is malformed (%v); mend it", &named, err)
	}
}

func decode[Spec any](o *Objects, document []byte, list *[]*object[Spec]) error {
	var item object[Spec]
	if err := json.Unmarshal(document, &item); err != nil {
		return err
	}
	item.source, item.unplaced = o.source, item.Meta.Namespace == ""
	item.Meta.Namespace = cmp.Or(item.Meta.Namespace, o.Namespace)
	*list = append(*list, &item)
	return nil
}

func (o *Objects) addApplicationSet(document []byte) error {
	if !bytes.Contains(document, []byte(updaterGroup)) {
		return nil
	}
	var list []*object[struct{}]
	err := decode(o, document, &list)
	if err == nil {
		o.set.LeaveOut(list[0].String(), "a template is not converted; migrate the Applications that it generates, from the cluster")
	}
	return err
}

// addOtherKind lists an object that has a tool's settings although it is of no kind that is converted.
func (o *Objects) addOtherKind(document []byte) {
	var list []*object[json.RawMessage]
	if decode(o, document, &list) != nil {
		return
	}
	meta := &list[0].Meta
	if settingsIn(keelPrefix, meta.Labels, meta.Annotations)["policy"] != "" || meta.Annotations[updaterPrefix+"image-list"] != "" {
		o.set.LeaveOut(list[0].String(), "only Applications, Deployments, StatefulSets, DaemonSets and CronJobs are converted; "+
			"check its kind, or track its manifest in Git")
	}
}

func (o *Objects) addWorkload(document []byte) error {
	type templated struct {
		Template corev1.PodTemplateSpec `json:"template"`
	}
	var list []*object[struct {
		templated
		JobTemplate struct {
			Spec templated `json:"spec"`
		} `json:"jobTemplate"`
	}]
	if err := decode(o, document, &list); err != nil {
		return err
	}
	w := scaffold.Workload{ObjectMeta: list[0].Meta, Kind: v1alpha1.WorkloadKind(list[0].Kind), Pod: list[0].Spec.Template.Spec}
	if w.Kind == v1alpha1.KindCronJob {
		w.Pod = list[0].Spec.JobTemplate.Spec.Template.Spec
	}
	o.workloads = append(o.workloads, w)
	return nil
}

// Convert drafts the tracks. Call it once.
func (o *Objects) Convert() *scaffold.Set {
	o.convertFlux()
	taken := map[*object[application]]bool{}
	for _, u := range o.updaters {
		o.convertUpdater(u, taken)
	}
	for _, app := range o.applications {
		if !taken[app] {
			o.convertApplication(app)
		}
	}
	for i := range o.workloads {
		o.convertKeel(&o.workloads[i])
	}
	return &o.set
}

// secretFrom refers to a Secret, with a note if the track cannot reach it where it is.
func secretFrom(d *scaffold.Draft, namespace, name string) *v1alpha1.SecretRef {
	if name == "" {
		return nil
	}
	if namespace != "" && namespace != d.Track.Namespace {
		d.Notef("Copy the Secret %s/%s into the track's namespace: a track reads no other.", namespace, name)
	}
	return &v1alpha1.SecretRef{Name: name}
}

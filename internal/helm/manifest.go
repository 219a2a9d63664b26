// Package helm reads the manifests that Helm renders and stores, and is its post-renderer.
package helm

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/workload"
)

// MaxManifest bounds a release's manifest, in bytes.
const MaxManifest = 64 << 20

// document is one document of a manifest.
type document struct {
	text []byte
	// object is nil unless it is a workload.
	object client.Object
	kind   v1alpha1.WorkloadKind
}

func parse(manifest []byte) ([]document, error) {
	var documents []document
	reader := kyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifest)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		d := document{text: text}
		if err == nil {
			err = d.decode()
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(documents)+1, err)
		}
		documents = append(documents, d)
	}
}

func (d *document) decode() error {
	var meta metav1.TypeMeta
	if err := yaml.Unmarshal(d.text, &meta); err != nil {
		return err
	}
	kind := v1alpha1.WorkloadKind(meta.Kind)
	// Another API group may have a kind of the same name.
	if object := workload.New(kind); object != nil && scheme.Scheme.Recognizes(meta.GroupVersionKind()) {
		d.kind, d.object = kind, object
		return yaml.Unmarshal(d.text, object)
	}
	return nil
}

// Stored returns a workload as a revision of a release has it, or nil if it is
// not there. The data is the key release of that revision's Secret.
func Stored(data []byte, key workload.Key) (client.Object, error) {
	plain, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	var release struct {
		Manifest string `json:"manifest"`
	}
	if err := json.NewDecoder(io.LimitReader(plain, MaxManifest)).Decode(&release); err != nil {
		return nil, err
	}
	documents, err := parse([]byte(release.Manifest))
	for _, d := range documents {
		if d.kind == key.Kind && d.object.GetName() == key.Name && cmp.Or(d.object.GetNamespace(), key.Namespace) == key.Namespace {
			return d.object, nil
		}
	}
	return nil, err
}

package start

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/migrate"
	"imagetrack.dev/imagetrack/internal/overlay"
)

// maxMigrationInput bounds one file or standard input, which may be a dump of a whole cluster.
const maxMigrationInput = 256 << 20

func migrateCommand() *cobra.Command {
	var f cluster.Flags
	var format output.Format
	var filenames []string
	command := &cobra.Command{
		Use:   "migrate [PATH...]",
		Short: "Convert Flux, Argo CD Image Updater and Keel settings into ImageTracks",
		Long: `Convert Flux image objects, Argo CD Image Updater's objects and annotations, and Keel's
annotations into ImageTracks, and list whatever cannot be carried over. Nothing is applied.

It reads the files and folders given, - for standard input, or else the cluster.
With files, -n is the namespace of objects that name none.`,
		Example: `  # From a repository
  imagetrack migrate clusters/dev > tracks.yaml

  # From rendered manifests
  kubectl kustomize overlays/dev | imagetrack migrate -

  # From the cluster
  imagetrack migrate -A`,
		RunE: func(command *cobra.Command, paths []string) (err error) {
			objects := &migrate.Objects{Namespace: f.Namespace}
			_, notes := output.Printers(command)
			paths = append(paths, filenames...)
			if len(paths) > 0 {
				err = readManifests(objects, paths, command.InOrStdin())
			} else {
				err = readCluster(command.Context(), objects, &f, notes)
			}
			if err != nil {
				return err
			}
			return printDrafts(command, format, objects.Convert(),
				"No settings of Flux's image automation, Argo CD Image Updater or Keel were found.")
		},
	}
	f.AddTo(command)
	f.AddAllNamespaces(command)
	format.AddTo(command)
	command.Flags().StringArrayVarP(&filenames, "filename", "f", nil, "A `PATH` to read, as an argument is (repeatable)")
	return command
}

func readManifests(objects *migrate.Objects, paths []string, stdin io.Reader) error {
	add := func(source string, data []byte, err error) error {
		if len(data) > maxMigrationInput {
			return fmt.Errorf("%s is larger than %d MiB: split it, or name only the other files", source, maxMigrationInput>>20)
		}
		objects.Read(source, data)
		return err
	}
	if i := slices.Index(paths, "-"); i >= 0 {
		paths = slices.Delete(paths, i, i+1)
		data, err := io.ReadAll(io.LimitReader(stdin, maxMigrationInput+1))
		if err := add("standard input", data, err); err != nil {
			return err
		}
	}
	files, errs := manifestsAt(paths)
	for _, file := range files {
		data, err := file.Read(maxMigrationInput)
		errs = append(errs, add(file.Path, data, err))
	}
	return errors.Join(errs...)
}

// manifestsAt lists the YAML and JSON files in folders, and any other file that is
// named, such as the pipe that a shell makes of <(kubectl get …).
func manifestsAt(paths []string) ([]checkout.File, []error) {
	var named []checkout.File
	var folders []string
	for _, p := range paths {
		if info, err := os.Stat(p); err == nil && !info.IsDir() {
			named = append(named, checkout.File{Path: filepath.Clean(p)})
		} else {
			folders = append(folders, p)
		}
	}
	files, errs := checkout.List(folders, func(name string) bool {
		return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) || overlay.IsKustomization(name)
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(append(named, files...), func(f checkout.File) bool {
		again := seen[f.Path]
		seen[f.Path] = true
		return again
	}), errs
}

func readCluster(ctx context.Context, objects *migrate.Objects, f *cluster.Flags, notes output.Printer) error {
	c, err := f.Connect()
	if err != nil {
		return fmt.Errorf("%w; for files, name a PATH", err)
	}
	objects.Namespace = c.Namespace
	for _, kind := range migrate.Kinds() {
		mapping, err := c.RESTMapper().RESTMapping(kind)
		if apimeta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return err
		}
		// These kinds have no Go types here: the package migrate decodes the fields that it needs.
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(mapping.GroupVersionKind)
		// Sources are shared across namespaces, so look for them everywhere if that is allowed.
		if kind.Kind != "GitRepository" && kind.Kind != "ImageRepository" || c.List(ctx, &list) != nil {
			err = c.List(ctx, &list, client.InNamespace(c.Namespace))
		}
		if apierrors.IsForbidden(err) {
			notes.Warnf("%v", err)
			continue
		} else if err != nil {
			return err
		}
		data, err := list.MarshalJSON()
		if err != nil {
			return err
		}
		objects.Read(mapping.Resource.GroupResource().String(), data)
	}
	return nil
}

package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func findConda() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// condaInstall installs the programs' packages under i.dir, into one environment for each suffix.
func (i installer) condaInstall(ctx context.Context, programs []program) error {
	environments := map[string][]program{}
	for _, p := range programs {
		environments[p.environment()] = append(environments[p.environment()], p)
	}
	for _, name := range slices.Sorted(maps.Keys(environments)) {
		if err := i.condaInstallInto(ctx, name, environments[name]); err != nil {
			return err
		}
	}
	return nil
}

func (p program) environment() string { return "conda" + p.Suffix }

func (i installer) condaInstallInto(ctx context.Context, environment string, programs []program) error {
	prefix, err := filepath.Abs(filepath.Join(i.dir, environment))
	if err != nil {
		return err
	}
	verb := "install"
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err != nil {
		verb = "create"
		// What an interrupted create left would be refused as a foreign folder.
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
	}
	var specs []string
	for _, p := range programs {
		if spec := p.Package + "==" + p.Version; !slices.Contains(specs, spec) {
			specs = append(specs, spec)
		}
	}
	fmt.Fprintf(i.log, "Installing from conda-forge: %s\n", strings.Join(specs, " "))
	args := append([]string{verb, "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, specs...)
	if out, err := exec.CommandContext(ctx, i.conda, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", i.conda, verb, err, out)
	}
	return nil
}

// link exposes one program of the environment, and none of its other contents.
func (i installer) link(_ context.Context, p program) error {
	if _, err := os.Stat(filepath.Join(i.dir, p.environment(), "bin", p.name)); err != nil {
		return fmt.Errorf("the package %s lacks it: %w", p.Package, err)
	}
	if err := os.RemoveAll(i.path(p)); err != nil {
		return err
	}
	return os.Symlink(filepath.Join("..", p.environment(), "bin", p.name), i.path(p))
}

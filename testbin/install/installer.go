package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// tool is an entry of tools.json.
type tool struct {
	// Package is its name on conda-forge.
	Package   string   `json:"package"`
	Version   string   `json:"version"`
	Programs  []string `json:"programs"`
	LinuxOnly bool     `json:"linuxOnly"`
	// Suffix follows the programs' names, so that a second version can stand beside another.
	Suffix string `json:"suffix"`
	// URL is the maker's release: a program, or a .tar.gz that holds it.
	URL string `json:"url"`
	// Checksums is the maker's file of SHA-256 sums.
	Checksums string `json:"checksums"`
}

// program is one executable of a tool.
type program struct {
	tool
	name string
}

type installer struct {
	dir string
	// conda is the client to use, or "" to download releases.
	conda    string
	os, arch string
	log      io.Writer
}

func (i installer) install(ctx context.Context, tools []tool, names []string) error {
	wanted, err := i.choose(tools, names)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(wanted, i.installed)
	if len(missing) == 0 {
		return nil
	}
	for _, folder := range []string{"bin", "versions"} {
		if err := os.MkdirAll(filepath.Join(i.dir, folder), 0o755); err != nil {
			return err
		}
	}
	place := i.download
	if i.conda != "" {
		if err := i.condaInstall(ctx, missing); err != nil {
			return err
		}
		place = i.link
	}
	for _, p := range missing {
		if err := place(ctx, p); err != nil {
			return fmt.Errorf("%s %s: %w", p.name, p.Version, err)
		}
		// Written last, so that an interrupted installation is done again.
		if err := os.WriteFile(i.stamp(p), []byte(p.Version), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (i installer) choose(tools []tool, names []string) ([]program, error) {
	var all, chosen []program
	for _, t := range tools {
		for _, name := range t.Programs {
			if !t.LinuxOnly || i.os == "linux" {
				all = append(all, program{t, name})
			}
		}
	}
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		at := slices.IndexFunc(all, func(p program) bool { return p.name+p.Suffix == name })
		if at < 0 {
			return nil, fmt.Errorf("tools.json has no program %q for %s: add it there", name, i.os)
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

func (i installer) installed(p program) bool {
	version, _ := os.ReadFile(i.stamp(p))
	_, err := os.Stat(i.path(p))
	return err == nil && string(version) == p.Version
}

func (i installer) path(p program) string  { return filepath.Join(i.dir, "bin", p.name+p.Suffix) }
func (i installer) stamp(p program) string { return filepath.Join(i.dir, "versions", p.name+p.Suffix) }

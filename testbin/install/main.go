// Command install puts the programs that tools.json pins into _tools/bin: those
// named as arguments, or else all. It takes them from conda-forge if micromamba,
// mamba or conda is there, and otherwise from their makers' releases.
//
// Run it in testbin/.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "install:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	tools, err := readTools("tools.json")
	if err != nil {
		return err
	}
	i := installer{dir: "_tools", conda: findConda(), os: runtime.GOOS, arch: runtime.GOARCH, log: os.Stderr}
	return i.install(ctx, tools, names)
}

func readTools(path string) ([]tool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tools []tool
	if err := json.Unmarshal(data, &tools); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tools, nil
}

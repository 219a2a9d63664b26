// Command imagetrack is the operator and its command line. Installed as
// kubectl-imagetrack, it is also a kubectl plugin.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"

	"imagetrack.dev/imagetrack/internal/cli"
)

// version is stamped by release builds.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, version, os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

package lab

import (
	"fmt"
	"strings"
	"time"
)

// Age adds many commits to the branch, none of which changes a file.
func (r *Repo) Age(commits int) {
	r.t.Helper()
	r.Edit(func(checkout string) {
		var stream strings.Builder
		for i := range commits {
			fmt.Fprintf(&stream, "commit refs/heads/aged\ncommitter Developer <developer@example.com> %d +0000\n", time.Now().Unix())
			fmt.Fprintf(&stream, "data <<END\nChange %d\nEND\n", i)
			if i == 0 {
				fmt.Fprintf(&stream, "from %s", Git(r.t, checkout, "rev-parse", "HEAD"))
			}
		}
		cmd := gitCommand(checkout, "fast-import", "--quiet")
		cmd.Stdin = strings.NewReader(stream.String())
		Output(r.t, cmd)
		Git(r.t, checkout, "checkout", "--quiet", "aged")
	})
}

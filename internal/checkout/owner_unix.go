//go:build unix

package checkout

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters to root, such as a container at work in a user's checkout.
// Others may lack the right, and then own the file as after any editor's save.
func keepOwner(file *os.File, original fs.FileInfo) {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}

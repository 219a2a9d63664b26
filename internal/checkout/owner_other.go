//go:build !unix

package checkout

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}

package operator

import (
	"os"
	"runtime"
	"runtime/debug"
)

// gcPercent trades a little CPU for a lower peak, which is what sizes the pod. GOGC overrides it.
const gcPercent = 35

func tuneRuntime(pprofAddress string) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	// The samples of the heap are never freed, and only the profile server reads them.
	if pprofAddress == "" || pprofAddress == "0" {
		runtime.MemProfileRate = 0
	}
}

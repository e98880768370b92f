package process

// #include <stdlib.h>
// #include "process.h"
import "C"

import (
	"runtime"
	"syscall"
	"unsafe"
)

// Python's users limit a process's threads through these, and so do joblib, Dask and torchrun for their workers.
var threadVariables = []string{"GOMAXPROCS", "OMP_NUM_THREADS", "PYTHON_CPU_COUNT"}

// Packages size their pools by GOMAXPROCS as they start, so it is set before any that imports os. This follows the init
// of environment_unix.go, since Go takes a package's files in the order of their names.
func init() {
	if n := threadsInEnvironment(); n > 0 && isInPython() {
		runtime.GOMAXPROCS(n)
	}
}

// threadsInEnvironment returns the first number that those variables ask for, or 0.
func threadsInEnvironment() int {
	for _, name := range threadVariables {
		if n := countIn(name); n > 0 {
			return n
		}
	}
	return 0
}

// HasGOMAXPROCS reports whether the environment sets Go's own variable, which overrides those of other libraries.
func HasGOMAXPROCS() bool { return countIn("GOMAXPROCS") > 0 }

// countIn reads the number at the start of a variable. OpenMP's may be a list, whose first is for the outermost level.
func countIn(variable string) int {
	value, _ := syscall.Getenv(variable)
	text := C.CString(value)
	defer C.free(unsafe.Pointer(text))
	return int(C.atoi(text))
}

// isInPython is false in a Go program that only uses package dlpack.
func isInPython() bool {
	name := C.CString("Py_IsInitialized")
	defer C.free(unsafe.Pointer(name))
	return C.dlg_symbol(name) != nil
}

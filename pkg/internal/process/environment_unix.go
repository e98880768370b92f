//go:build unix

package process

// #include "process.h"
import "C"

import (
	"syscall"
	"unsafe"
)

// Go copies the environment from the block that the process started with, and so misses the changes that the host
// program has made since. This applies them, before any package that imports os can read a variable.
func init() {
	current := map[string]string{}
	for entry := C.dlg_environment_at_load(); entry != nil && *entry != nil; {
		if name, value, ok := splitVariable(C.GoString(*entry)); ok && !has(current, name) {
			current[name] = value
		}
		entry = (**C.char)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(entry)))
	}
	// These fail only for a name that no environment can hold.
	for _, entry := range syscall.Environ() {
		if name, _, ok := splitVariable(entry); ok && !has(current, name) {
			_ = syscall.Unsetenv(name)
		}
	}
	for name, value := range current {
		if old, wasSet := syscall.Getenv(name); !wasSet || old != value {
			_ = syscall.Setenv(name, value)
			SetSinceStart[name] = value
		}
	}
}

func has(variables map[string]string, name string) bool {
	_, found := variables[name]
	return found
}

// splitVariable is strings.Cut at "=". Importing strings would let os be initialised first.
func splitVariable(entry string) (name, value string, ok bool) {
	for i := range len(entry) {
		if entry[i] == '=' {
			return entry[:i], entry[i+1:], i > 0
		}
	}
	return "", "", false
}

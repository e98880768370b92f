// Package process is what our C needs of the operating system, as a guest in another program's process:
// see process.h. Importing it also undoes what Go's start-up does to that process.
package process

// #cgo linux LDFLAGS: -ldl
// #include "process.h"
import "C"

// SetSinceStart holds the environment variables that the host program set or changed between its start and the loading
// of this library.
var SetSinceStart = map[string]string{}

// Descriptors estimates how many files the process has open, by the number that the next one would get.
func Descriptors() int { return int(C.dlg_next_descriptor()) }

// Package process is what our C needs of the operating system, as a guest in another program's process:
// see process.h. Importing it also undoes what Go's start-up does to that process.
package process

// #cgo linux LDFLAGS: -ldl
// #include "process.h"
import "C"

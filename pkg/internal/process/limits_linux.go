package process

// #include "process.h"
import "C"

import "syscall"

// Package syscall raises the soft limit on open files as it starts. The host's children would inherit
// that, and a program that uses select cannot take a descriptor past 1023. This package imports nothing
// else, so that it is initialised before os is, and with that before any code that opens a file.
func init() {
	var now syscall.Rlimit
	before := uint64(C.dlg_file_limit_before_go())
	if before != 0 && syscall.Getrlimit(syscall.RLIMIT_NOFILE, &now) == nil && now.Cur > before {
		now.Cur = before
		// Going through syscall also stops Go from setting a limit of its own in the children that it starts.
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &now) // lowering a soft limit is always allowed
	}
}

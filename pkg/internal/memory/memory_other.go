//go:build unix && !linux && !darwin

package memory

import "unsafe"

// total has no portable way to ask the system, so it rules out only the implausible.
func total() uint64 { return 512 << 30 }

func adviseHugePages(unsafe.Pointer, int) {}

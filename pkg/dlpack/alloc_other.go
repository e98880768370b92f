//go:build !linux

package dlpack

import "unsafe"

// checkAvailable has no portable way to ask the system, so it refuses only the implausible.
func checkAvailable(n int) error {
	const limit = 512 << 30
	if n > limit {
		return errorf(ErrNoMemory, "cannot allocate %d bytes: the limit on this platform is %d", n, limit)
	}
	return nil
}

func adviseHugePages(unsafe.Pointer, int) {}

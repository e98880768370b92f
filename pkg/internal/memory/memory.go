// Package memory allocates the elements of tensors, and tells whether an address is in Go's memory.
package memory

import (
	"fmt"
	"strings"
	"unsafe"
)

const (
	alignment = 64 // JAX copies anything less aligned

	// From this size on, system calls cost little beside touching the memory.
	largeAllocation = 4 << 20
)

// Allocate returns n aligned bytes of pointer-free Go memory, or nil for none. The runtime aborts
// the process when an allocation fails, so a large one is tried on the system first.
func Allocate(n int, zeroed bool) (unsafe.Pointer, error) {
	if n == 0 {
		return nil, nil
	}
	if n >= largeAllocation {
		if err := checkAvailable(n); err != nil {
			return nil, err
		}
	}
	// The runtime happens to align a multiple of 64 bytes, which saves the padding. It makes no promise.
	p := rawBytes((n+alignment-1)&^(alignment-1), zeroed)
	if uintptr(p)%alignment != 0 {
		p = rawBytes(n+alignment, zeroed)
		p = unsafe.Add(p, -uintptr(p)%alignment)
	}
	if n >= largeAllocation {
		adviseHugePages(p, n)
	}
	return p, nil
}

// checkAvailable returns an error if the system would refuse n more bytes, or would overcommit to grant them.
func checkAvailable(n int) error {
	const heapArena, bookkeeping = 64 << 20, 512 // the runtime takes address space in units of the first
	if limit := total(); uint64(n) > limit {
		return fmt.Errorf("cannot allocate %d bytes: memory and swap come to %d", n, limit)
	} else if err := probe(n + n/bookkeeping + heapArena); err != nil {
		return fmt.Errorf("cannot allocate %d bytes: the system refuses to map them (%v)", n, err)
	}
	return nil
}

func rawBytes(n int, zeroed bool) unsafe.Pointer {
	if zeroed || n < 4096 {
		return unsafe.Pointer(unsafe.SliceData(make([]byte, n)))
	}
	// A Builder is the standard library's one way to memory that has not been cleared first.
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0)
	return unsafe.Pointer(unsafe.StringData(b.String()))
}

package dlpack

import (
	"math/bits"
	"strings"
	"unsafe"
)

const (
	alignment = 64 // JAX copies anything less aligned

	// From this size on, system calls cost little beside touching the memory.
	largeAllocation = 4 << 20
)

// sizeFor validates a shape and returns its elements, and their bytes at width bits each.
func sizeFor(shape []int, width int) (size, bytes int, err error) {
	if err := checkShape(shape); err != nil {
		return 0, 0, err
	}
	// Zero extents are left out of the product because the strides of an empty tensor must fit too.
	var count, lost uint64 = 1, 0
	for _, n := range shape {
		var hi uint64
		hi, count = bits.Mul64(count, uint64(max(n, 1)))
		lost |= hi | count>>63
	}
	total, bytesLost := bytesFor(count, uint64(width))
	if lost|bytesLost|total>>62 != 0 {
		return 0, 0, errorf(ErrNoMemory, "cannot allocate shape %s: its size overflows", tuple(shape))
	}
	if product(shape) == 0 {
		return 0, 0, nil
	}
	return int(count), int(total), nil
}

// allocate returns n aligned bytes of pointer-free Go memory, or nil for none. The runtime aborts
// the process when an allocation fails, so a large one is tried on the system first.
func allocate(n int, zeroed bool) (unsafe.Pointer, error) {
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

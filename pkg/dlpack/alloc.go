package dlpack

import (
	"math/bits"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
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
		return 0, 0, errorf(ErrNoMemory, "cannot allocate shape %s: its size overflows", message.Tuple(shape))
	}
	if product(shape) == 0 {
		return 0, 0, nil
	}
	return int(count), int(total), nil
}

func allocate(n int, zeroed bool) (unsafe.Pointer, error) {
	p, err := memory.Allocate(n, zeroed)
	if err != nil {
		return nil, errorf(ErrNoMemory, "%v", err)
	}
	return p, nil
}

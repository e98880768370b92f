package interpreter

// #include <stdlib.h>
import "C"

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Foreign returns the bytes 1, 2, 3 and 4 as a 2 x 2 tensor in C memory, and how often that has been released.
func Foreign(t testing.TB, flags dlpack.Flags) (*dlpack.Tensor, *atomic.Int32) {
	t.Helper()
	data, releases := C.CBytes([]byte{1, 2, 3, 4}), new(atomic.Int32)
	t.Cleanup(func() { C.free(data) })
	layout := dlpack.Layout{DType: dlpack.DTypeOf[uint8](), Shape: []int{2, 2}, Flags: flags}
	tensor, err := dlpack.Wrap(uintptr(data), 4, layout, func() { releases.Add(1) })
	require.NoError(t, err)
	return tensor, releases
}

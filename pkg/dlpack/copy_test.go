package dlpack_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A buffer is random bytes with a layout inside them.
type buffer struct {
	bytes   []byte
	offset  int
	strides []int
}

// randomBuffer lays shape out with its axes in a random order, some with gaps, reversed or broadcast.
func randomBuffer(r *rand.Rand, dt dlpack.DType, shape []int) buffer {
	strides, span := make([]int, len(shape)), 1
	order := r.Perm(len(shape))
	if r.IntN(2) == 0 {
		slices.SortFunc(order, func(a, b int) int { return b - a })
	}
	for _, axis := range order {
		strides[axis] = span * []int{1, 1, 1, 1, 1, 2, -1, -2, 0}[r.IntN(9)]
		span = max(span, shape[axis]*max(strides[axis], -strides[axis])) + r.IntN(8)/7
	}
	return newBuffer(r, dt, shape, strides)
}

func newBuffer(r *rand.Rand, dt dlpack.DType, shape, strides []int) buffer {
	extent := must(describe(1<<40, dt, shape, strides).Check(0))
	margin := 1 + r.IntN(8) // misaligns the data, and shows writes outside it
	b := buffer{make([]byte, extent.High-extent.Low+2*margin), margin - extent.Low, strides}
	rand.NewChaCha8([32]byte{byte(r.Int()), byte(r.Int())}).Read(b.bytes)
	return b
}

func (b buffer) describe(dt dlpack.DType, shape []int) *dlpack.Descriptor {
	d := describe(address(b.bytes), dt, shape, b.strides)
	d.ByteOffset = uint64(b.offset)
	return d
}

// naiveCopy copies element by element, in row-major order, between positions in bits.
func naiveCopy(dst, src buffer, shape []int, axis, to, from, width int) {
	switch {
	case axis < len(shape):
		for i := range shape[axis] {
			naiveCopy(dst, src, shape, axis+1, to+i*dst.strides[axis]*width, from+i*src.strides[axis]*width, width)
		}
	case width%8 == 0:
		copy(dst.bytes[to/8:][:width/8], src.bytes[from/8:])
	default:
		for i := range width {
			bit, at := src.bytes[(from+i)/8]>>((from+i)%8)&1, &dst.bytes[(to+i)/8]
			*at = *at&^(1<<((to+i)%8)) | bit<<((to+i)%8)
		}
	}
}

func checkCopy(t *testing.T, dt dlpack.DType, shape []int, dst, src buffer) {
	t.Helper()
	want := buffer{slices.Clone(dst.bytes), dst.offset, dst.strides}
	naiveCopy(want, src, shape, 0, 8*dst.offset, 8*src.offset, int(dt.Bits)*int(dt.Lanes))
	require.NoError(t, dlpack.Copy(dst.describe(dt, shape), src.describe(dt, shape), 0))
	runtime.KeepAlive(src.bytes)
	require.True(t, bytes.Equal(want.bytes, dst.bytes),
		"%v %v from strides %v to %v", dt, shape, src.strides, dst.strides)
}

func TestCopyAgreesWithTheNaiveLoop(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	names := []string{
		"uint8", "int16", "uint8_x3", "float32", "float64", "complex128", "float32_x5", "uint1", "int4", "int12",
	}
	for range 3000 {
		dt := must(dlpack.ParseDType(names[r.IntN(len(names))]))
		shape := make([]int, r.IntN(6))
		for axis := range shape {
			shape[axis] = (r.IntN(20) + 3) / 4
		}
		checkCopy(t, dt, shape, randomBuffer(r, dt, shape), randomBuffer(r, dt, shape))
	}
}

func TestCopyAcrossTiles(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for _, name := range []string{"uint8", "int16", "uint8_x3", "float32", "float64", "complex128"} {
		dt := must(dlpack.ParseDType(name))
		for _, shape := range [][]int{{1100, 131}, {67, 259}, {3, 9000}, {9000, 3}, {33, 3, 140}} {
			for range 3 {
				checkCopy(t, dt, shape, randomBuffer(r, dt, shape), randomBuffer(r, dt, shape))
			}
		}
		shape := []int{1031, 133}
		checkCopy(t, dt, shape, newBuffer(r, dt, shape, []int{133, 1}), newBuffer(r, dt, shape, []int{1, 1031}))
	}
}

func TestCopyAcrossGoroutines(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	r := rand.New(rand.NewPCG(6, 6))
	dt := dlpack.DTypeOf[complex128]()
	for _, c := range []struct{ shape, dst, src []int }{
		{[]int{200003}, []int{1}, []int{1}},
		{[]int{200003}, []int{-1}, []int{0}},
		{[]int{503, 401}, []int{401, 1}, []int{1, 503}},
		{[]int{2, 100003}, []int{100003, 1}, []int{1, -2}},
		{[]int{503, 401}, []int{1, 1}, []int{0, 0}}, // overlapping writes, which must not race
	} {
		checkCopy(t, dt, c.shape, newBuffer(r, dt, c.shape, c.dst), newBuffer(r, dt, c.shape, c.src))
	}
}

func TestCopyRefusals(t *testing.T) {
	good := describe(fakeAddress, float32Type, []int{2}, nil)
	device := *good
	device.Device = cuda0
	for want, bad := range map[error]*dlpack.Descriptor{
		dlpack.ErrShape:     describe(fakeAddress, float32Type, []int{2, 1}, nil),
		dlpack.ErrDType:     describe(fakeAddress, dlpack.DTypeOf[int32](), []int{2}, nil),
		dlpack.ErrMalformed: describe(0, float32Type, []int{2}, nil),
		dlpack.ErrDevice:    &device,
	} {
		assert.ErrorIs(t, dlpack.Copy(good, bad, 0), want)
		assert.ErrorIs(t, dlpack.Copy(bad, good, 0), want)
	}
}

package dlpack_test

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// fakeAddress stands for memory that a test never reads.
const fakeAddress = 0x7000_0000

var (
	float32Type = dlpack.DTypeOf[float32]()
	float4Type  = dlpack.DType{Code: dlpack.Float4E2M1FN, Bits: 4, Lanes: 1}
	cuda0       = dlpack.Device{Type: dlpack.CUDA}
)

func describe(data uintptr, dt dlpack.DType, shape, strides []int) *dlpack.Descriptor {
	return &dlpack.Descriptor{
		Data: data, Device: dlpack.Host, NDim: int32(len(shape)), DType: dt,
		Shape:   (*int64)(unsafe.Pointer(unsafe.SliceData(shape))),
		Strides: (*int64)(unsafe.Pointer(unsafe.SliceData(strides))),
	}
}

// heap makes its contents escape, so that their addresses survive the growth of a stack.
var heap any

func address[T any](data []T) uintptr {
	heap = data
	return uintptr(unsafe.Pointer(unsafe.SliceData(data)))
}

// foreign wraps data as if another library owned it, and counts the releases.
func foreign[T dlpack.Element](t *testing.T, data []T, l dlpack.Layout) (*dlpack.Tensor, *int) {
	t.Helper()
	releases := new(int)
	l.DType = dlpack.DTypeOf[T]()
	tensor, err := dlpack.Wrap(address(data), len(data)*l.DType.ItemSize(0), l, func() {
		*releases++
		clear(data)
	})
	require.NoError(t, err)
	t.Cleanup(func() { tensor.Close() })
	return tensor, releases
}

func iota32(shape ...int) dlpack.MutView[int32] {
	v := dlpack.Make[int32](shape...)
	for i := range v.Data() {
		v.Data()[i] = int32(i)
	}
	return v
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// panicOf returns the error that f panics with, or nil.
func panicOf(f func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = r.(error)
		}
	}()
	f()
	return nil
}

package columnar

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A buffer is a growing block of C's memory. In Go's heap, growing would copy it, and the collector would let garbage
// pile up in proportion to it. Either makes a call's spare memory grow with its rows.
type buffer struct{ data []byte }

// extend adds n bytes, and returns them as they are.
func (b *buffer) extend(n int) []byte {
	const smallest = 64
	length := len(b.data)
	if length+n > cap(b.data) {
		b.data = wire.Reallocate(b.data, max(length+n, 2*cap(b.data), smallest))
	}
	b.data = b.data[:length+n]
	return b.data[length:]
}

// extendAs adds n numbers, and returns them as they are.
func extendAs[T any](b *buffer, n int) []T {
	added := b.extend(n * int(unsafe.Sizeof(*new(T))))
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(added))), n)
}

// addBits adds n equal bits to a buffer that has some number of them.
func (b *buffer) addBits(has, n int, isSet bool) {
	end := has + n
	clear(b.extend((end+7)/8 - len(b.data)))
	for i := has; isSet && i < end; {
		if i%8 == 0 && i+8 <= end {
			b.data[i/8] = 0xff
			i += 8
		} else {
			b.data[i/8] |= 1 << (i % 8)
			i++
		}
	}
}

// take returns the contents as a vector, which then owns the memory. It leaves the buffer empty.
func (b *buffer) take(dtype dlpack.DType) *dlpack.Tensor {
	// This gives back the spare capacity. To realloc, a size of 0 would mean free.
	owner := &buffer{wire.Reallocate(b.data, max(len(b.data), 1))}
	b.data = nil
	d := strided.Elements{
		First: unsafe.Pointer(unsafe.SliceData(owner.data)),
		Dims:  []int{len(owner.data) / int(dtype.Bits/8), 1},
		DType: dtype,
	}.Descriptor()
	vector, err := dlpack.Adopt(&d, 0, owner)
	if err != nil {
		panic(err)
	}
	return vector
}

// Release frees the memory.
func (b *buffer) Release() {
	wire.Free(b.data)
	b.data = nil
}

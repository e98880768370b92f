package dlpack

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// A MutView is a [View] that can also write. Views derived from it share its memory.
type MutView[T Element] struct{ v View[T] }

// View returns the same elements, read-only.
func (m MutView[T]) View() View[T] { return m.v }

// Set stores value in the element with one index for each axis.
func (m MutView[T]) Set(value T, idx ...int) { *m.v.element(idx) = value }

// Fill stores value in every element.
func (m MutView[T]) Fill(value T) {
	shape, strides := m.v.layout()
	if extent := measure(shape, strides); extent.Contiguous {
		data := unsafe.Slice(m.v.first, extent.Size)
		for i := range data {
			data[i] = value
		}
		return
	}
	broadcast := make([]int, 2*len(shape))
	copy(broadcast, shape)
	copyView(m.v, Borrow(nil, new(value), broadcast).v)
}

// CopyFrom copies src, which must have the same shape. The two may overlap.
func (m MutView[T]) CopyFrom(src View[T]) {
	shape, _ := m.v.layout()
	if srcShape, _ := src.layout(); !slices.Equal(shape, srcShape) {
		panic(errorf(ErrShape, "cannot copy shape %s into shape %s", message.Tuple(srcShape), message.Tuple(shape)))
	}
	dstLow, dstHigh := m.v.addresses()
	if srcLow, srcHigh := src.addresses(); srcLow < dstHigh && dstLow < srcHigh {
		src = src.Clone().v
	}
	copyView(m.v, src)
}

func (v View[T]) addresses() (low, high uintptr) {
	data, _ := v.Strided()
	low = uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return low, low + uintptr(len(data)*sizeOf[T]())
}

// Tensor is [View.Tensor] for a writable handle.
func (m MutView[T]) Tensor() *Tensor { return m.v.tensor(0) }

// Data is [View.Data], but the slice may be written.
func (m MutView[T]) Data() []T { return m.v.Data() }

// Strided is [View.Strided], but the view's elements in the slice may be written.
func (m MutView[T]) Strided() (data []T, offset int) { return m.v.Strided() }

// Rows is [View.Rows] for writable rows.
func (m MutView[T]) Rows() iter.Seq2[int, MutView[T]] {
	return func(yield func(int, MutView[T]) bool) {
		for i, row := range m.v.Rows() {
			if !yield(i, MutView[T]{row}) {
				return
			}
		}
	}
}

// Rank is [View.Rank].
func (m MutView[T]) Rank() int { return m.v.Rank() }

// Dim is [View.Dim].
func (m MutView[T]) Dim(axis int) int { return m.v.Dim(axis) }

// Stride is [View.Stride].
func (m MutView[T]) Stride(axis int) int { return m.v.Stride(axis) }

// Shape is [View.Shape].
func (m MutView[T]) Shape() []int { return m.v.Shape() }

// Size is [View.Size].
func (m MutView[T]) Size() int { return m.v.Size() }

// IsContiguous is [View.IsContiguous].
func (m MutView[T]) IsContiguous() bool { return m.v.IsContiguous() }

// At is [View.At].
func (m MutView[T]) At(idx ...int) T { return *m.v.element(idx) }

// Pointer is [View.Pointer].
func (m MutView[T]) Pointer() *T { return m.v.Pointer() }

// Values is [View.Values].
func (m MutView[T]) Values() iter.Seq[T] { return m.v.Values() }

// Slice is [View.Slice].
func (m MutView[T]) Slice(axis, start, stop int) MutView[T] {
	return MutView[T]{m.v.Slice(axis, start, stop)}
}

// Step is [View.Step].
func (m MutView[T]) Step(axis, step int) MutView[T] { return MutView[T]{m.v.Step(axis, step)} }

// Index is [View.Index].
func (m MutView[T]) Index(axis, i int) MutView[T] { return MutView[T]{m.v.Index(axis, i)} }

// Transpose is [View.Transpose].
func (m MutView[T]) Transpose(axes ...int) MutView[T] { return MutView[T]{m.v.Transpose(axes...)} }

// Reshape is [View.Reshape].
func (m MutView[T]) Reshape(shape ...int) MutView[T] { return MutView[T]{m.v.Reshape(shape...)} }

// Clone is [View.Clone].
func (m MutView[T]) Clone() MutView[T] { return m.v.Clone() }

// String is [View.String].
func (m MutView[T]) String() string { return "Mut" + m.v.String() }

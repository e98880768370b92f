package dlpack

import (
	"fmt"
	"iter"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// A View is a read-only typed window on host memory, with any strides. It is a small value that
// owns nothing: once the tensor or call that it came from is over, its methods panic with
// [ErrClosed]. The zero value is empty and has rank 1.
//
// An axis or index out of range panics with [ErrShape].
type View[T Element] struct {
	// With no more than four fields the compiler keeps a View in registers.
	first *T
	dims  *int   // the shape, then the strides; they may be freed when the scope ends
	scope *Scope // nil if the view never ends
	tag   uint64 // the scope's epoch when the view was made, plus rankTag
}

var zeroViewDims = [2]int{0, 1}

func (v View[T]) ended() bool { return v.scope != nil && v.scope.epoch.Load() != v.tag&^(epochStep-1) }

func (v View[T]) check() {
	if v.ended() {
		panic(errStaleView)
	}
}

// layout returns the shape and strides of a live view.
func (v View[T]) layout() (shape, strides []int) {
	v.check()
	rank, dims := int(uint8(v.tag)^1), v.dims
	if dims == nil {
		dims = &zeroViewDims[0]
	}
	all := unsafe.Slice(dims, 2*rank)
	return all[:rank], all[rank:]
}

// Rank returns the number of axes.
func (v View[T]) Rank() int {
	v.check()
	return int(uint8(v.tag) ^ 1)
}

// Dim returns the length of an axis.
func (v View[T]) Dim(axis int) int {
	shape, _ := v.layout()
	return shape[checkAxis(axis, len(shape))]
}

// Stride returns the distance in elements between neighbours along an axis.
func (v View[T]) Stride(axis int) int {
	_, strides := v.layout()
	return strides[checkAxis(axis, len(strides))]
}

// Shape returns a copy of the lengths of the axes.
func (v View[T]) Shape() []int {
	shape, _ := v.layout()
	return append(make([]int, 0, len(shape)), shape...)
}

// Size returns the number of elements.
func (v View[T]) Size() int {
	if v.isPackedVector() {
		return *v.dims
	}
	shape, _ := v.layout()
	return product(shape)
}

// IsContiguous reports whether the elements are in row-major order without gaps.
func (v View[T]) IsContiguous() bool { return v.isPackedVector() || v.packedSize() >= 0 }

// isPackedVector recognises the commonest live view, and is small enough to be inlined.
func (v View[T]) isPackedVector() bool {
	return v.scope != nil && v.scope.epoch.Load() == v.tag && (*[2]int)(unsafe.Pointer(v.dims))[1] == 1
}

// packedSize returns the number of elements if they are contiguous, and otherwise -1.
func (v View[T]) packedSize() int {
	if extent := measure(v.layout()); extent.Contiguous {
		return extent.Size
	}
	return -1
}

// At returns the element with one index for each axis. Inner loops are faster over [View.Data] or
// [View.Strided].
func (v View[T]) At(idx ...int) T { return *v.element(idx) }

func (v View[T]) element(idx []int) *T {
	shape, strides := v.layout()
	if len(idx) != len(shape) {
		panic(indexError(idx, shape))
	}
	offset := 0
	for axis, i := range idx {
		if uint(i) >= uint(shape[axis]) {
			panic(indexError(idx, shape))
		}
		offset += i * strides[axis]
	}
	return advance(v.first, offset)
}

func indexError(idx, shape []int) error {
	return errorf(ErrShape, "index %s is out of range for shape %s", message.Tuple(idx), message.Tuple(shape))
}

// Data returns the elements without copying, which is the fast way to read them. The slice must not
// be written, and is valid only as long as the view: nothing checks its later use. Data panics with
// [ErrLayout] unless the view is contiguous.
func (v View[T]) Data() []T {
	if v.isPackedVector() {
		return unsafe.Slice(v.first, *v.dims)
	}
	size := v.packedSize()
	if size < 0 {
		shape, strides := v.layout()
		panic(errorf(ErrLayout, "view of shape %s with strides %s is not contiguous; Clone it first",
			message.Tuple(shape), message.Tuple(strides)))
	}
	return unsafe.Slice(v.first, size)
}

// Strided returns the memory from the lowest element to the highest, under the same terms as
// [View.Data] but for any layout. Element (i, j) is data[offset+i*v.Stride(0)+j*v.Stride(1)].
func (v View[T]) Strided() (data []T, offset int) {
	extent := measure(v.layout())
	if extent.Size == 0 {
		return nil, 0
	}
	return unsafe.Slice(advance(v.first, extent.Low), extent.High-extent.Low), -extent.Low
}

// Pointer returns the address of the first element, or nil if there is none.
func (v View[T]) Pointer() *T {
	if v.Size() == 0 {
		return nil
	}
	return v.first
}

// Values iterates over the elements in row-major order.
func (v View[T]) Values() iter.Seq[T] {
	return func(yield func(T) bool) {
		shape, strides := v.layout()
		if slices.Contains(shape, 0) {
			return
		}
		if extent := measure(shape, strides); extent.Contiguous {
			shape, strides = []int{extent.Size}, []int{1}
		}
		v.walk(0, shape, strides, yield)
	}
}

// walk checks the view after every yield, because the loop body may close its tensor.
func (v View[T]) walk(offset int, shape, strides []int, yield func(T) bool) bool {
	n, stride := shape[0], strides[0]
	for i := range n {
		v.check()
		if len(shape) > 1 {
			if !v.walk(offset+i*stride, shape[1:], strides[1:], yield) {
				return false
			}
		} else if !yield(*advance(v.first, offset+i*stride)) {
			return false
		}
	}
	return true
}

// Rows iterates over v.Index(0, i) for each i, without allocating for each.
func (v View[T]) Rows() iter.Seq2[int, View[T]] {
	return func(yield func(int, View[T]) bool) {
		n, stride := v.Dim(0), v.Stride(0)
		if n == 0 {
			return
		}
		first := v.Index(0, 0)
		for i := range n {
			row := first
			if row.first != nil {
				row.first = advance(row.first, i*stride)
			}
			if !yield(i, row) {
				return
			}
		}
	}
}

// String describes the view without reading its elements.
func (v View[T]) String() string {
	if v.ended() {
		return fmt.Sprintf("View(dtype=%v, closed)", DTypeOf[T]())
	}
	shape, strides := v.layout()
	return fmt.Sprintf("View(shape=%s, dtype=%v, strides=%s)",
		message.Tuple(shape), DTypeOf[T](), message.Tuple(strides))
}

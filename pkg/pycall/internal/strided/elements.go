package strided

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// An Elements is a host tensor of whole bytes, whatever its Go type. It owns nothing.
type Elements struct {
	First unsafe.Pointer // nil if there are none
	Dims  []int          // the shape, then the strides
	DType dlpack.DType
}

// ElementsOf returns the elements of a host tensor, which has size of them.
func ElementsOf(r *core.TensorRef, size int) Elements {
	e := Elements{Dims: r.Dims(), DType: r.Tensor.DType}
	if size > 0 {
		e.First = unsafe.Pointer(core.At[byte](r.First()))
	}
	return e
}

// FirstOf returns the first element of a host tensor.
func FirstOf(t *dlpack.Tensor) unsafe.Pointer {
	return unsafe.Pointer(core.At[byte](t.Data() + uintptr(t.ByteOffset())))
}

// Shape returns the first half of Dims.
func (e Elements) Shape() []int { return e.Dims[:len(e.Dims)/2] }

// Strides returns the second half of Dims. They count elements.
func (e Elements) Strides() []int { return e.Dims[len(e.Dims)/2:] }

// ItemSize returns the size of one element in bytes.
func (e Elements) ItemSize() int { return (int(e.DType.Bits)*int(e.DType.Lanes) + 7) / 8 }

// Size returns the number of elements.
func (e Elements) Size() int { return product(e.Shape()) }

func product(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

// Descriptor returns a DLPack descriptor, which points into Dims.
func (e Elements) Descriptor() dlpack.Descriptor {
	r := core.TensorRef{Tensor: dlpack.Descriptor{Data: uintptr(e.First), Device: dlpack.Host, DType: e.DType}}
	r.SetDims(e.Dims)
	return r.Tensor
}

// PackedBytes returns the memory of elements that are packed, without copying it.
func (e Elements) PackedBytes() []byte {
	return unsafe.Slice((*byte)(e.First), e.Size()*e.ItemSize())
}

// Reversed returns the same elements with the axes in the opposite order.
func (e Elements) Reversed() Elements {
	e.Dims = slices.Clone(e.Dims)
	slices.Reverse(e.Shape())
	slices.Reverse(e.Strides())
	return e
}

// IsPacked reports whether the elements are in row-major order without gaps.
func (e Elements) IsPacked() bool {
	d := e.Descriptor()
	extent, _ := d.Check(dlpack.SubBytePadded)
	return extent.Contiguous
}

// each visits the offsets of the elements, in row-major order, until visit returns false.
func (e Elements) each(visit func(offset int) bool) {
	var walk func(shape, strides []int, offset int) bool
	walk = func(shape, strides []int, offset int) bool {
		if len(shape) == 0 {
			return visit(offset)
		}
		for i := range shape[0] {
			if !walk(shape[1:], strides[1:], offset+i*strides[0]) {
				return false
			}
		}
		return true
	}
	if e.First != nil {
		walk(e.Shape(), e.Strides(), 0)
	}
}

// HasOddBools reports whether any bool has a byte that Go would take for neither true nor false.
func (e Elements) HasOddBools() (found bool) {
	if e.IsPacked() {
		return slices.ContainsFunc(e.PackedBytes(), func(x byte) bool { return x > 1 })
	}
	e.Dims = slices.Clone(e.Dims)
	for axis, stride := range e.Strides() {
		if stride == 0 {
			e.Dims[axis] = 1 // a broadcast axis may be far too long to walk
		}
	}
	e.each(func(offset int) bool {
		found = *(*byte)(unsafe.Add(e.First, offset)) > 1
		return !found
	})
	return found
}

// OverlapsItself reports whether two elements share an address.
func (e Elements) OverlapsItself() (found bool) {
	type axis struct{ n, step int }
	axes := make([]axis, 0, 8)
	for i, n := range e.Shape() {
		if step := e.Strides()[i]; n > 1 {
			axes = append(axes, axis{n, max(step, -step)})
		}
	}
	slices.SortFunc(axes, func(x, y axis) int { return cmp.Compare(x.step, y.step) })
	// If each axis steps over all that the smaller ones reach, no two elements can meet. Otherwise try them all.
	reach, nested := 0, true
	for _, a := range axes {
		nested = nested && a.step > reach
		reach += a.step * (a.n - 1)
	}
	if nested || e.First == nil {
		return false
	}
	seen := map[int]bool{}
	e.each(func(offset int) bool {
		found = seen[offset]
		seen[offset] = true
		return !found
	})
	return found
}

// StoreChanges writes the elements that differ between two packed copies of e, and no others: another
// argument may have been written over the same memory. It reports whether one of them was changed there too.
func (e Elements) StoreChanges(now, before []byte) (clashed bool) {
	item := e.ItemSize()
	e.each(func(offset int) bool {
		if !bytes.Equal(now[:item], before[:item]) {
			to := unsafe.Slice((*byte)(unsafe.Add(e.First, offset*item)), item)
			clashed = clashed || !bytes.Equal(to, before[:item])
			copy(to, now)
		}
		now, before = now[item:], before[item:]
		return true
	})
	return clashed
}

// BroadcastTo returns the same elements, repeated to fill a shape. The caller has checked that they broadcast to it.
func (e Elements) BroadcastTo(shape []int) Elements {
	dims := make([]int, 2*len(shape))
	copy(dims, shape)
	for axis, n := range e.Shape() {
		if n != 1 {
			dims[len(dims)-len(e.Shape())+axis] = e.Strides()[axis]
		}
	}
	return Elements{e.First, dims, e.DType}
}

// BorrowView returns a view of some elements that ends with the scope.
func BorrowView[T dlpack.Element](scope *dlpack.Scope, first unsafe.Pointer, dims []int) dlpack.MutView[T] {
	return dlpack.Borrow(scope, (*T)(first), dims)
}

// SetView points a view at Go's memory. Its element type is not known here, and plays no part in its layout.
func SetView(v reflect.Value, first unsafe.Pointer, dims []int) {
	*(*dlpack.MutView[byte])(v.Addr().UnsafePointer()) = BorrowView[byte](nil, first, dims)
}

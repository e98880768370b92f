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

func ElementsOf(r *core.TensorRef, size int) Elements {
	b := Elements{Dims: r.Dims(), DType: r.Tensor.DType}
	if size > 0 {
		b.First = unsafe.Pointer(core.At[byte](r.First()))
	}
	return b
}

// FirstOf returns the first element of a host tensor.
func FirstOf(t *dlpack.Tensor) unsafe.Pointer {
	return unsafe.Pointer(core.At[byte](t.Data() + uintptr(t.ByteOffset())))
}

func (b Elements) Shape() []int   { return b.Dims[:len(b.Dims)/2] }
func (b Elements) Strides() []int { return b.Dims[len(b.Dims)/2:] }
func (b Elements) ItemSize() int  { return (int(b.DType.Bits)*int(b.DType.Lanes) + 7) / 8 }

func (b Elements) Size() int {
	size := 1
	for _, n := range b.Shape() {
		size *= n
	}
	return size
}

func (b Elements) Descriptor() dlpack.Descriptor {
	r := core.TensorRef{Tensor: dlpack.Descriptor{Data: uintptr(b.First), Device: dlpack.Host, DType: b.DType}}
	r.SetDims(b.Dims)
	return r.Tensor
}

// PackedBytes returns the memory of a clone.
func (b Elements) PackedBytes() []byte {
	return unsafe.Slice((*byte)(b.First), b.Size()*b.ItemSize())
}

// Reversed returns the same elements with the axes in the opposite order.
func (b Elements) Reversed() Elements {
	b.Dims = slices.Clone(b.Dims)
	slices.Reverse(b.Shape())
	slices.Reverse(b.Strides())
	return b
}

// IsPacked reports whether the elements are in row-major order without gaps.
func (b Elements) IsPacked() bool {
	d := b.Descriptor()
	extent, _ := d.Check(dlpack.SubBytePadded)
	return extent.Contiguous
}

// each visits the offsets of the elements, in row-major order, until visit returns false.
func (b Elements) each(visit func(offset int) bool) {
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
	if b.First != nil {
		walk(b.Shape(), b.Strides(), 0)
	}
}

// HasOddBools reports whether any bool has a byte that Go would take for neither true nor false.
func (b Elements) HasOddBools() (found bool) {
	if b.IsPacked() {
		return slices.ContainsFunc(b.PackedBytes(), func(x byte) bool { return x > 1 })
	}
	b.Dims = slices.Clone(b.Dims)
	for axis, stride := range b.Strides() {
		if stride == 0 {
			b.Dims[axis] = 1 // a broadcast axis may be far too long to walk
		}
	}
	b.each(func(offset int) bool {
		found = *(*byte)(unsafe.Add(b.First, offset)) > 1
		return !found
	})
	return found
}

// OverlapsItself reports whether two elements share an address.
func (b Elements) OverlapsItself() (found bool) {
	type axis struct{ n, step int }
	axes := make([]axis, 0, 8)
	for i, n := range b.Shape() {
		if step := b.Strides()[i]; n > 1 {
			axes = append(axes, axis{n, max(step, -step)})
		}
	}
	slices.SortFunc(axes, func(x, y axis) int { return cmp.Compare(x.step, y.step) })
	reach, nested := 0, true
	for _, a := range axes {
		nested = nested && a.step > reach
		reach += a.step * (a.n - 1)
	}
	if nested || b.First == nil {
		return false
	}
	seen := map[int]bool{}
	b.each(func(offset int) bool {
		found, seen[offset] = seen[offset], true
		return !found
	})
	return found
}

// StoreChanges writes the elements that differ between two packed copies of b, and no others: another
// argument may have been written over the same memory. It reports whether one of them was changed there too.
func (b Elements) StoreChanges(now, before []byte) (clashed bool) {
	item := b.ItemSize()
	b.each(func(offset int) bool {
		if !bytes.Equal(now[:item], before[:item]) {
			to := unsafe.Slice((*byte)(unsafe.Add(b.First, offset*item)), item)
			clashed = clashed || !bytes.Equal(to, before[:item])
			copy(to, now)
		}
		now, before = now[item:], before[item:]
		return true
	})
	return clashed
}

// BroadcastTo returns the same elements with a shape that theirs fits.
func (b Elements) BroadcastTo(shape []int) Elements {
	dims := append(append(make([]int, 0, 2*len(shape)), shape...), make([]int, len(shape))...)
	for axis, n := range b.Shape() {
		if n != 1 {
			dims[len(dims)-len(b.Shape())+axis] = b.Strides()[axis]
		}
	}
	return Elements{b.First, dims, b.DType}
}

func BorrowView[T dlpack.Element](scope *dlpack.Scope, first unsafe.Pointer, dims []int) dlpack.MutView[T] {
	return dlpack.Borrow(scope, (*T)(first), dims)
}

// SetView points a view at Go's memory. Its element type is not known here, and plays no part in its layout.
func SetView(v reflect.Value, first unsafe.Pointer, dims []int) {
	*(*dlpack.MutView[byte])(v.Addr().UnsafePointer()) = BorrowView[byte](nil, first, dims)
}

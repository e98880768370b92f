package pycall

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// An elements is a host tensor of whole bytes, whatever its Go type. It owns nothing.
type elements struct {
	first unsafe.Pointer // nil if there are none
	dims  []int          // the shape, then the strides
	dtype dlpack.DType
}

func elementsOf(r *core.Record, size int) elements {
	b := elements{dims: r.Dims(), dtype: r.Tensor.DType}
	if size > 0 {
		b.first = unsafe.Pointer(core.At[byte](r.First()))
	}
	return b
}

// firstOf returns the first element of a host tensor.
func firstOf(t *dlpack.Tensor) unsafe.Pointer {
	return unsafe.Pointer(core.At[byte](t.Data() + uintptr(t.ByteOffset())))
}

func (b elements) shape() []int   { return b.dims[:len(b.dims)/2] }
func (b elements) strides() []int { return b.dims[len(b.dims)/2:] }
func (b elements) itemSize() int  { return (int(b.dtype.Bits)*int(b.dtype.Lanes) + 7) / 8 }

func (b elements) size() int {
	size := 1
	for _, n := range b.shape() {
		size *= n
	}
	return size
}

func (b elements) descriptor() dlpack.Descriptor {
	r := core.Record{Tensor: dlpack.Descriptor{Data: uintptr(b.first), Device: dlpack.Host, DType: b.dtype}}
	r.SetDims(b.dims)
	return r.Tensor
}

// packedBytes returns the memory of a clone.
func (b elements) packedBytes() []byte { return unsafe.Slice((*byte)(b.first), b.size()*b.itemSize()) }

// reversed returns the same elements with the axes in the opposite order.
func (b elements) reversed() elements {
	b.dims = slices.Clone(b.dims)
	slices.Reverse(b.shape())
	slices.Reverse(b.strides())
	return b
}

// isPacked reports whether the elements are in row-major order without gaps.
func (b elements) isPacked() bool {
	d := b.descriptor()
	extent, _ := d.Check(dlpack.SubBytePadded)
	return extent.Contiguous
}

// each visits the offsets of the elements, in row-major order, until visit returns false.
func (b elements) each(visit func(offset int) bool) {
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
	if b.first != nil {
		walk(b.shape(), b.strides(), 0)
	}
}

// hasOddBools reports whether any bool has a byte that Go would take for neither true nor false.
func (b elements) hasOddBools() (found bool) {
	if b.isPacked() {
		return slices.ContainsFunc(b.packedBytes(), func(x byte) bool { return x > 1 })
	}
	b.dims = slices.Clone(b.dims)
	for axis, stride := range b.strides() {
		if stride == 0 {
			b.dims[axis] = 1 // a broadcast axis may be far too long to walk
		}
	}
	b.each(func(offset int) bool {
		found = *(*byte)(unsafe.Add(b.first, offset)) > 1
		return !found
	})
	return found
}

// overlapsItself reports whether two elements share an address.
func (b elements) overlapsItself() (found bool) {
	type axis struct{ n, step int }
	axes := make([]axis, 0, 8)
	for i, n := range b.shape() {
		if step := b.strides()[i]; n > 1 {
			axes = append(axes, axis{n, max(step, -step)})
		}
	}
	slices.SortFunc(axes, func(x, y axis) int { return cmp.Compare(x.step, y.step) })
	reach, nested := 0, true
	for _, a := range axes {
		nested = nested && a.step > reach
		reach += a.step * (a.n - 1)
	}
	if nested || b.first == nil {
		return false
	}
	seen := map[int]bool{}
	b.each(func(offset int) bool {
		found, seen[offset] = seen[offset], true
		return !found
	})
	return found
}

// storeChanges writes the elements that differ between two packed copies of b, and no others: another
// argument may have been written over the same memory. It reports whether one of them was changed there too.
func (b elements) storeChanges(now, before []byte) (clashed bool) {
	item := b.itemSize()
	b.each(func(offset int) bool {
		if !bytes.Equal(now[:item], before[:item]) {
			to := unsafe.Slice((*byte)(unsafe.Add(b.first, offset*item)), item)
			clashed = clashed || !bytes.Equal(to, before[:item])
			copy(to, now)
		}
		now, before = now[item:], before[item:]
		return true
	})
	return clashed
}

// broadcastTo returns the same elements with a shape that theirs fits.
func (b elements) broadcastTo(shape []int) elements {
	dims := append(append(make([]int, 0, 2*len(shape)), shape...), make([]int, len(shape))...)
	for axis, n := range b.shape() {
		if n != 1 {
			dims[len(dims)-len(b.shape())+axis] = b.strides()[axis]
		}
	}
	return elements{b.first, dims, b.dtype}
}

func borrowView[T dlpack.Element](scope *dlpack.Scope, first unsafe.Pointer, dims []int) dlpack.MutView[T] {
	return dlpack.Borrow(scope, (*T)(first), dims)
}

// setView points a view at Go's memory. Its element type is not known here, and plays no part in its layout.
func setView(v reflect.Value, first unsafe.Pointer, dims []int) {
	*(*dlpack.MutView[byte])(v.Addr().UnsafePointer()) = borrowView[byte](nil, first, dims)
}

package pycall

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A block is host elements of whole bytes, whatever their Go type.
type block struct {
	first unsafe.Pointer // nil if there are none
	dims  []int          // the shape, then the strides
	dtype dlpack.DType
}

func blockOf(r *core.Record, size int) block {
	b := block{dims: r.Dims(), dtype: r.Tensor.DType}
	if size > 0 {
		b.first = unsafe.Pointer(core.At[byte](r.First()))
	}
	return b
}

func viewBlock[T dlpack.Element](v dlpack.View[T], dt dlpack.DType, dims []int) block {
	rank := len(dims) / 2
	for axis := range rank {
		dims[axis], dims[rank+axis] = v.Dim(axis), v.Stride(axis)
	}
	return block{unsafe.Pointer(v.Pointer()), dims, dt}
}

func (b block) shape() []int   { return b.dims[:len(b.dims)/2] }
func (b block) strides() []int { return b.dims[len(b.dims)/2:] }
func (b block) itemSize() int  { return (int(b.dtype.Bits)*int(b.dtype.Lanes) + 7) / 8 }

func (b block) size() int {
	size := 1
	for _, n := range b.shape() {
		size *= n
	}
	return size
}

func (b block) descriptor() dlpack.Descriptor {
	r := core.Record{Tensor: dlpack.Descriptor{Data: uintptr(b.first), Device: dlpack.Host, DType: b.dtype}}
	r.SetDims(b.dims)
	return r.Tensor
}

// packedBytes returns the memory of a block that is a clone.
func (b block) packedBytes() []byte { return unsafe.Slice((*byte)(b.first), b.size()*b.itemSize()) }

// reversed returns the same elements with the axes in the opposite order.
func (b block) reversed() block {
	b.dims = slices.Clone(b.dims)
	slices.Reverse(b.shape())
	slices.Reverse(b.strides())
	return b
}

// isPacked reports whether the elements are in row-major order without gaps.
func (b block) isPacked() bool {
	d := b.descriptor()
	extent, _ := d.Check(dlpack.SubBytePadded)
	return extent.Contiguous
}

// clone returns a row-major copy in Go memory.
func (b block) clone() (block, error) {
	d := b.descriptor()
	source, err := dlpack.Adopt(&d, dlpack.SubBytePadded, nil)
	if err != nil {
		return block{}, err
	}
	defer source.Close()
	t, err := source.Clone()
	if err != nil {
		return block{}, err
	}
	clone := block{unsafe.Pointer(core.At[byte](t.Data())), append(t.Shape(), t.Strides()...), b.dtype}
	runtime.KeepAlive(t)
	runtime.KeepAlive(b.first)
	return clone, nil
}

// each visits the offsets of the elements, in row-major order, until visit returns false.
func (b block) each(visit func(offset int) bool) {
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

// hasOddBools reports whether a block of bools has a byte that Go would take for neither true nor false.
func (b block) hasOddBools() (found bool) {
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
func (b block) overlapsItself() (found bool) {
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
func (b block) storeChanges(now, before []byte) (clashed bool) {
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

package dlpack

import (
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// Make returns a row-major view of zeroed Go memory, aligned to 64 bytes. It panics with [ErrShape]
// or [ErrNoMemory]; [Zeros] returns those as errors.
func Make[T Element](shape ...int) MutView[T] { return makeView[T](shape, true) }

// shortVectors holds shared dims for vectors so short that dims of their own would double the allocation.
var shortVectors = func() (dims [65][2]int) {
	for n := range dims {
		dims[n] = [2]int{n, 1}
	}
	return dims
}()

func makeView[T Element](shape []int, zeroed bool) MutView[T] {
	if len(shape) == 1 && shape[0] > 0 && shape[0] < len(shortVectors) {
		block, _ := allocate(shape[0]*sizeOf[T](), zeroed) // only a large allocation can fail
		return Borrow(&goHeap, (*T)(block), shortVectors[shape[0]][:])
	}
	_, bytes, err := sizeFor(shape, 8*sizeOf[T]())
	if err != nil {
		panic(err)
	}
	// The dims share the allocation, behind the elements. A scalar gets a spare word, so that its
	// empty dims do not point past the end.
	rank, padded := len(shape), (bytes+7)&^7
	block, err := allocate(padded+max(16*rank, 8), zeroed)
	if err != nil {
		panic(err)
	}
	dims := unsafe.Slice((*int)(unsafe.Add(block, padded)), 2*rank)
	fillRowMajor(dims[copy(dims, shape):], shape)
	return Borrow(&goHeap, (*T)(block), dims)
}

// FromSlice returns a row-major view of data, without copying. The shape must account for every
// element; without one the view has rank 1.
func FromSlice[T Element](data []T, shape ...int) (MutView[T], error) {
	if len(shape) == 0 {
		return Borrow(nil, unsafe.SliceData(data), []int{len(data), 1}), nil
	}
	if err := checkShape(shape); err != nil {
		return MutView[T]{}, err
	}
	if size, _, err := sizeFor(shape, 8*sizeOf[T]()); err != nil || size != len(data) {
		return MutView[T]{}, errorf(ErrShape, "shape %s does not match a slice of length %d",
			message.Tuple(shape), len(data))
	}
	return Borrow(nil, unsafe.SliceData(data), rowMajorDims(shape)), nil
}

// FromStrided returns a view of data, without copying, whose first element is data[offset]. Strides
// count elements, and nil means row-major. Every element must lie inside data.
func FromStrided[T Element](data []T, offset int, shape, strides []int) (MutView[T], error) {
	if offset < 0 || offset > len(data) {
		return MutView[T]{}, errorf(ErrShape, "offset %d is outside a slice of length %d", offset, len(data))
	}
	l := Layout{DType: DTypeOf[T](), Shape: shape, Strides: strides, ByteOffset: uint64(offset * sizeOf[T]())}
	d, extent, err := l.describe(uintptr(unsafe.Pointer(unsafe.SliceData(data))), len(data)*sizeOf[T]())
	if err != nil {
		return MutView[T]{}, err
	}
	dims := make([]int, 2*len(shape))
	d.readDims(dims)
	if extent.Size == 0 {
		return Borrow[T](nil, nil, dims), nil
	}
	return Borrow(nil, &data[offset], dims), nil
}

// ViewOf returns a view of t, valid until t is closed. t must be in host memory ([ErrDevice]) and
// hold T ([ErrDType]). Elements that Go cannot read in place, because they are misaligned or are
// bools other than 0 and 1, are an [ErrLayout].
func ViewOf[T Element](t *Tensor) (View[T], error) {
	m, err := t.acquire()
	if err != nil {
		return View[T]{}, err
	}
	defer m.release()
	g, want := t.geom, DTypeOf[T]()
	if g.dtype != want {
		return View[T]{}, errorf(ErrDType, "want %v, got %v", want, g.dtype)
	}
	if !g.device.IsHost() {
		return View[T]{}, errorf(ErrDevice, "want host memory, got a tensor on %v; copy it to the CPU first", g.device)
	}
	v := View[T]{dims: unsafe.SliceData(g.dims), scope: &t.life, tag: rankTag(t.Rank())}
	if m.lender != nil {
		v.scope, v.tag = m.lender, v.tag|m.epoch
	}
	if g.extent.Size == 0 {
		return v, nil
	}
	first := g.data + uintptr(g.offset)
	if align := unsafe.Alignof(*v.first); first%align != 0 {
		return View[T]{}, errorf(ErrLayout, "%v data at %#x is not aligned to %d bytes; copy it first",
			want, first, align)
	}
	if want.Code == Bool && !g.holdsOnlyBits() {
		return View[T]{}, errorf(ErrLayout, "bool data holds bytes other than 0 and 1; compare it with zero first")
	}
	v.first = (*T)(pointerAt(first))
	foreign.add(m)
	return v, nil
}

// MutViewOf is [ViewOf] for writing. It also refuses a read-only tensor, with [ErrReadOnly].
func MutViewOf[T Element](t *Tensor) (MutView[T], error) {
	v, err := ViewOf[T](t)
	if err == nil && t.ReadOnly() {
		return MutView[T]{}, errorf(ErrReadOnly, "want a writable tensor, got a read-only one; copy it first")
	}
	return MutView[T]{v}, err
}

// holdsOnlyBits reports whether every element of a non-empty host tensor of bytes is 0 or 1.
func (g *geometry) holdsOnlyBits() bool {
	dims := slices.Clone(g.dims)
	for axis, stride := range g.strides() {
		if stride == 0 {
			dims[axis] = 1 // a broadcast axis may be far too long to walk
		}
	}
	bytes := Borrow(nil, (*uint8)(pointerAt(g.data+uintptr(g.offset))), dims)
	var union uint8
	if bytes.IsContiguous() {
		for _, b := range bytes.Data() {
			union |= b
		}
	} else {
		for b := range bytes.Values() {
			union |= b
		}
	}
	return union <= 1
}

// Clone returns a row-major copy in Go memory. It panics with [ErrNoMemory] if there is no room.
func (v View[T]) Clone() MutView[T] {
	shape, _ := v.layout()
	clone := makeView[T](shape, false)
	copyView(clone.v, v)
	return clone
}

// copyView copies between views of one shape that do not overlap.
func copyView[T Element](dst, src View[T]) {
	shape, dstStrides := dst.layout()
	_, srcStrides := src.layout()
	if product(shape) > 0 {
		copyElements(operand{unsafe.Pointer(dst.first), dstStrides}, operand{unsafe.Pointer(src.first), srcStrides},
			shape, 8*sizeOf[T]())
	}
}

// Tensor returns a new read-only handle on the view's elements, without copying. If they belong to
// a foreign tensor, the handle keeps that alive and must be closed. If they were lent by [Borrow]
// and belong to no tensor, nothing can keep them alive: the handle, and any retained from it,
// closes when the scope ends.
func (v View[T]) Tensor() *Tensor { return v.tensor(ReadOnly) }

func (v View[T]) tensor(flags Flags) *Tensor {
	shape, strides := v.layout()
	extent := measure(shape, strides)
	extent.Low *= sizeOf[T]()
	extent.High *= sizeOf[T]()
	d := Descriptor{
		Device:  Host,
		NDim:    int32(len(shape)),
		DType:   DTypeOf[T](),
		Shape:   int64s(shape),
		Strides: int64s(strides),
	}
	if extent.Size == 0 {
		return newTensor(&d, flags, extent)
	}
	d.Data = uintptr(unsafe.Pointer(v.first))
	t := newTensor(&d, flags, extent)
	if m := v.acquireStorage(d.Data+uintptr(extent.Low), d.Data+uintptr(extent.High)); m != nil {
		t.life.mem = m
		t.geom.device = m.origin.device
		t.geom.flags |= m.origin.flags & ReadOnly
		return t
	}
	m := t.life.mem
	m.base = unsafe.Pointer(v.first)
	if v.scope != nil && v.scope != &goHeap {
		m.lender, m.epoch = v.scope, v.tag&^(epochStep-1)
	}
	return t
}

// acquireStorage takes a reference on the storage that holds the view's addresses, if there is one.
func (v View[T]) acquireStorage(low, high uintptr) *storage {
	switch {
	case v.scope == &goHeap:
		return nil
	case v.scope == nil || v.scope.mem == nil:
		return foreign.find(low, high)
	case !v.scope.mem.acquire():
		panic(errStaleView)
	}
	return v.scope.mem
}

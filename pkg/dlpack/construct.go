package dlpack

import "unsafe"

// Zeros returns a row-major tensor of zeroed Go memory, aligned to 64 bytes. Sub-byte elements are
// packed.
func Zeros(dt DType, shape ...int) (*Tensor, error) {
	return allocateTensor(dt, 0, shape, true)
}

func allocateTensor(dt DType, flags Flags, shape []int, zeroed bool) (*Tensor, error) {
	if !dt.wellFormed() {
		return nil, errorf(ErrDType, "%s", dt.defect())
	}
	size, bytes, err := sizeFor(shape, dt.width(flags))
	if err != nil {
		return nil, err
	}
	data, err := allocate(bytes, zeroed)
	if err != nil {
		return nil, err
	}
	d := Descriptor{Data: uintptr(data), Device: Host, NDim: int32(len(shape)), DType: dt, Shape: int64s(shape)}
	t := newTensor(&d, flags, Extent{Size: size, High: bytes, Contiguous: true})
	t.life.mem.base = data
	return t, nil
}

// WrapBytes returns a tensor over b, without copying. b must be Go memory, and l a host layout that
// stays inside it.
func WrapBytes(b []byte, l Layout) (*Tensor, error) {
	if l.Device != (Device{}) && !l.Device.IsHost() {
		return nil, errorf(ErrDevice, "Go memory cannot be on %v", l.Device)
	}
	data := unsafe.Pointer(unsafe.SliceData(b))
	d, extent, err := l.describe(uintptr(data), len(b))
	if err != nil {
		return nil, err
	}
	t := newTensor(&d, l.Flags, extent)
	t.life.mem.base = data
	return t, nil
}

// Wrap returns a tensor over the length bytes of foreign or device memory at data. l must stay
// inside them.
//
// Wrap owns the memory from the moment it is called: release, which may be nil, runs exactly once,
// when the last handle and export have gone or before Wrap returns an error.
func Wrap(data uintptr, length int, l Layout, release func()) (*Tensor, error) {
	owner := releaseFunc(release)
	d, extent, err := l.describe(data, length)
	if err != nil {
		owner.Release()
		return nil, err
	}
	t := newTensor(&d, l.Flags, extent)
	t.own(owner, data, data+uintptr(length))
	return t, nil
}

// Adopt returns a tensor over the foreign memory that d describes. It keeps nothing of d itself.
//
// Adopt owns the memory from the moment it is called: owner, which may be nil, is released exactly
// once, when the last handle and export have gone or before Adopt returns an error.
func Adopt(d *Descriptor, flags Flags, owner Owner) (*Tensor, error) {
	if owner == nil {
		owner = releaseFunc(nil)
	}
	if d == nil {
		owner.Release()
		return nil, malformed("null descriptor")
	}
	extent, err := d.Check(flags)
	if err != nil {
		owner.Release()
		return nil, err
	}
	t := newTensor(d, flags, extent)
	first := d.Data + uintptr(d.ByteOffset)
	t.own(owner, first+uintptr(extent.Low), first+uintptr(extent.High))
	return t, nil
}

// newTensor returns the first handle on new storage, for a valid descriptor. Up to rank 4 that is
// one allocation.
func newTensor(d *Descriptor, flags Flags, extent Extent) *Tensor {
	block := new(struct {
		handle Tensor
		geom   geometry
		mem    storage
		dims   [8]int
	})
	g := &block.geom
	if n := 2 * int(d.NDim); n <= len(block.dims) {
		g.dims = block.dims[:n]
	} else {
		g.dims = make([]int, n)
	}
	d.readDims(g.dims)
	g.data, g.offset = d.Data, d.ByteOffset
	g.device = d.Device
	g.dtype = d.DType
	g.extent = extent
	g.flags = flags
	block.mem.refs.Store(1)
	block.mem.origin = g
	block.handle.geom, block.handle.life.mem = g, &block.mem
	return &block.handle
}

// own marks the memory of a new tensor as foreign.
func (t *Tensor) own(owner Owner, low, high uintptr) {
	m := t.life.mem
	m.owner = owner
	m.low, m.high = low, high
	liveForeign.Add(1)
}

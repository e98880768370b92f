package dlpack

import (
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// A Tensor is one owning handle on memory of any dtype and device. Its methods are safe for
// concurrent use. Those that only describe it keep working after [Tensor.Close].
//
// Returning a Tensor gives the handle away; to return one that is stored, return [Tensor.Retain].
type Tensor struct {
	geom   *geometry
	life   Scope // ends on Close; life.mem is the memory
	stream Stream
}

// A geometry is the immutable description that handles share.
type geometry struct {
	data   uintptr
	offset uint64
	dims   []int // the shape, then the strides
	extent Extent
	flags  Flags
	device Device
	dtype  DType
}

func (g *geometry) shape() []int   { return g.dims[:len(g.dims)/2] }
func (g *geometry) strides() []int { return g.dims[len(g.dims)/2:] }

// An Exporter is a type that can present itself as a tensor. The caller closes the result.
type Exporter interface {
	DLPack() (*Tensor, error)
}

// newHandle returns a handle that takes over one reference on m.
func newHandle(g *geometry, m *storage, stream Stream) *Tensor {
	return &Tensor{geom: g, life: Scope{mem: m}, stream: stream}
}

// Close gives up this handle, and views made from it then panic with [ErrClosed]. Foreign memory is
// released once every handle and export has gone. Close is idempotent and always returns nil.
func (t *Tensor) Close() error {
	if t != nil && t.geom != nil && t.life.epoch.CompareAndSwap(0, epochStep) {
		t.life.mem.release()
	}
	return nil
}

// Closed reports whether the handle can no longer be used.
func (t *Tensor) Closed() bool {
	return t == nil || t.geom == nil || t.life.epoch.Load() != 0 || t.life.mem.expired()
}

// acquire takes a reference, which guards the memory against a concurrent Close.
func (t *Tensor) acquire() (*storage, error) {
	if t.Closed() || !t.life.mem.acquire() {
		return nil, t.closedError()
	}
	return t.life.mem, nil
}

func (t *Tensor) closedError() error {
	switch {
	case t == nil || t.geom == nil:
		return errorf(ErrClosed, "tensor is nil or was never initialised")
	case t.life.mem.expired():
		return errorf(ErrClosed, "tensor is closed: it was made from a view that was only lent for one call")
	}
	return errorf(ErrClosed, "tensor is closed; Retain it first to keep using it")
}

// Retain returns a new handle on the same memory, to be closed separately. It panics if t is closed.
func (t *Tensor) Retain() *Tensor {
	m := t.mustAcquire()
	return newHandle(t.geom, m, t.stream)
}

// WithStream is [Tensor.Retain] for a handle whose data is ready on s. It only records that: see
// [Order] for making it true.
func (t *Tensor) WithStream(s Stream) *Tensor {
	m := t.mustAcquire()
	return newHandle(t.geom, m, s)
}

func (t *Tensor) mustAcquire() *storage {
	m, err := t.acquire()
	if err != nil {
		panic(err)
	}
	return m
}

// Stream returns the stream on which the data is ready and on which to queue work. [NoSync] means
// that it is not known to be ready on any.
func (t *Tensor) Stream() Stream { return t.stream }

// Owner returns what keeps the memory alive, or nil for Go memory.
func (t *Tensor) Owner() Owner { return t.life.mem.owner }

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.geom.dtype }

// Device returns where the memory is.
func (t *Tensor) Device() Device { return t.geom.device }

// Flags returns the tensor's flags.
func (t *Tensor) Flags() Flags { return t.geom.flags }

// ReadOnly reports whether the memory must not be written.
func (t *Tensor) ReadOnly() bool { return t.geom.flags&ReadOnly != 0 }

// Rank returns the number of axes.
func (t *Tensor) Rank() int { return len(t.geom.dims) / 2 }

// Dim returns the length of an axis.
func (t *Tensor) Dim(axis int) int { return t.geom.shape()[checkAxis(axis, t.Rank())] }

// Stride returns the distance in elements between neighbours along an axis.
func (t *Tensor) Stride(axis int) int { return t.geom.strides()[checkAxis(axis, t.Rank())] }

// Shape returns a copy of the lengths of the axes.
func (t *Tensor) Shape() []int { return slices.Clone(t.geom.shape()) }

// Strides returns a copy of the strides, in elements.
func (t *Tensor) Strides() []int { return slices.Clone(t.geom.strides()) }

// Size returns the number of elements.
func (t *Tensor) Size() int { return t.geom.extent.Size }

// NBytes returns the bytes that the elements would take without gaps.
func (t *Tensor) NBytes() int {
	n, _ := bytesFor(uint64(t.Size()), uint64(t.geom.dtype.width(t.geom.flags)))
	return int(n)
}

// IsContiguous reports whether the elements are in row-major order without gaps.
func (t *Tensor) IsContiguous() bool { return t.geom.extent.Contiguous }

// Data returns the address, or on some devices the handle, of the memory. The first element lies
// [Tensor.ByteOffset] bytes further on. The result is valid while t is open and reachable; Data
// panics if t is closed.
func (t *Tensor) Data() uintptr {
	if t.Closed() {
		panic(t.closedError())
	}
	return t.geom.data
}

// ByteOffset returns the distance from [Tensor.Data] to the first element.
func (t *Tensor) ByteOffset() uint64 { return t.geom.offset }

// Layout returns a copy of the tensor's description.
func (t *Tensor) Layout() Layout {
	g := t.geom
	return Layout{
		DType: g.dtype, Device: g.device, Shape: t.Shape(), Strides: t.Strides(),
		ByteOffset: g.offset, Flags: g.flags,
	}
}

// String describes the tensor without reading its elements.
func (t *Tensor) String() string {
	if t == nil || t.geom == nil {
		return "Tensor(nil)"
	}
	text := fmt.Sprintf("Tensor(shape=%s, dtype=%v, device=%v", message.Tuple(t.geom.shape()), t.DType(), t.Device())
	if !t.IsContiguous() {
		text += ", strides=" + message.Tuple(t.geom.strides())
	}
	if t.ReadOnly() {
		text += ", read-only"
	}
	if t.Closed() {
		text += ", closed"
	}
	return text + ")"
}

func checkAxis(axis, rank int) int {
	if uint(axis) >= uint(rank) {
		panic(axisError(axis, rank))
	}
	return axis
}

//go:noinline
func axisError(axis, rank int) error {
	return errorf(ErrShape, "axis %d is out of range for rank %d", axis, rank)
}

// Package core is what C and Go share about a tensor that Python uses. A [TensorRef] describes the tensor, and its
// [Owner] says what keeps the memory alive and how to release that.
//
// The package owns the table that pins Go memory for Python (pin.go), and the list of what Go holds of Python's
// (held.go). It also decides when to run Go's collector, which cannot see the memory on Python's side (memory.go).
package core

// #include "core.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// The kinds of Owner that Go tells apart. core.h describes them.
const (
	OwnerNone     = C.DLG_OWNER_NONE
	OwnerShared   = C.DLG_OWNER_SHARED
	OwnerAlias    = C.DLG_OWNER_ALIAS
	OwnerGoMemory = C.DLG_OWNER_GO_MEMORY
	OwnerGoTensor = C.DLG_OWNER_GO_TENSOR
	OwnerGoObject = C.DLG_OWNER_GO_OBJECT
	OwnerPython   = C.DLG_OWNER_PYTHON
)

// An Owner is a dlg_owner. Addresses are integers, so that storing them costs no write barrier.
type Owner struct {
	Next, Ref, Keep  uintptr
	Kind, Generation uint32
}

// A TensorRef is a dlg_tensor_ref.
type TensorRef struct {
	Owner        Owner
	Tensor       dlpack.Descriptor
	Flags        dlpack.Flags
	StreamNumber int64
	StreamObject uintptr
	Legacy       uint32
	Current      uint32
}

// This compiles only while the two layouts agree.
var _ = [1]struct{}{}[(unsafe.Sizeof(TensorRef{})^C.sizeof_dlg_tensor_ref)|
	(unsafe.Offsetof(TensorRef{}.Legacy)^unsafe.Offsetof(C.dlg_tensor_ref{}.legacy))]

func init() {
	for t := range dlpack.DeviceType(64) {
		if (dlpack.Device{Type: t}).IsHost() {
			C.dlg_host_devices |= 1 << t
		}
		if t.IsAddressable() {
			C.dlg_addressable_devices |= 1 << t
		}
	}
}

// At converts an address that C gave us.
func At[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// Dims returns the shape followed by the strides of a tensor ref that has passed its check.
func (r *TensorRef) Dims() []int {
	return unsafe.Slice((*int)(unsafe.Pointer(r.Tensor.Shape)), 2*r.Tensor.NDim)
}

// Shape returns the first half of Dims.
func (r *TensorRef) Shape() []int { return r.Dims()[:r.Tensor.NDim] }

// Strides returns the second half of Dims.
func (r *TensorRef) Strides() []int { return r.Dims()[r.Tensor.NDim:] }

// First returns the address of the first element of a host tensor.
func (r *TensorRef) First() uintptr { return r.Tensor.Data + uintptr(r.Tensor.ByteOffset) }

// SetDims points the tensor ref at dims, which is C memory and holds a shape followed by strides.
func (r *TensorRef) SetDims(dims []int) {
	rank := len(dims) / 2
	r.Tensor.NDim = int32(rank)
	if rank > 0 {
		r.Tensor.Shape = (*int64)(unsafe.Pointer(&dims[0]))
		r.Tensor.Strides = (*int64)(unsafe.Pointer(&dims[rank]))
	}
}

// Describe fills in everything about t but its owner; dims has room for twice its rank.
func (r *TensorRef) Describe(t *dlpack.Tensor, dims []int) {
	rank := t.Rank()
	for axis := range rank {
		dims[axis], dims[rank+axis] = t.Dim(axis), t.Stride(axis)
	}
	r.Tensor = dlpack.Descriptor{Data: t.Data(), Device: t.Device(), DType: t.DType(), ByteOffset: t.ByteOffset()}
	r.SetDims(dims[:2*rank])
	r.Flags = t.Flags() &^ dlpack.IsCopied
	r.SetStream(t.Stream())
}

// streamObjects gives each of Python's stream objects one handle, so that equal streams compare equal.
var streamObjects sync.Map

// StreamOf converts a dlg_stream.
func StreamOf(device dlpack.Device, number int64, object uintptr) (dlpack.Stream, error) {
	switch {
	case object != 0:
		handle, _ := streamObjects.LoadOrStore(object, capsule.Borrow(unsafe.Pointer(At[byte](object))))
		return dlpack.StreamObject(handle), nil
	case number == 0 || device.IsHost():
		return dlpack.Stream{}, nil
	}
	return dlpack.ParseStream(device, number)
}

// Stream returns the stream on which the tensor ref's data is ready.
func (r *TensorRef) Stream() (dlpack.Stream, error) {
	return StreamOf(r.Tensor.Device, r.StreamNumber, r.StreamObject)
}

// SetStream records the stream on which the data is ready.
func (r *TensorRef) SetStream(s dlpack.Stream) {
	r.StreamNumber, r.StreamObject = int64(s.Handle()), 0
	if s == dlpack.NoSync || s.Object() != nil {
		r.StreamNumber = -1
	}
	// Any other object means nothing to Python, so the stream stays unknown.
	if handle, ok := s.Object().(*capsule.Object); ok {
		address := uintptr(handle.Pointer())
		if _, known := streamObjects.Load(address); known {
			r.StreamNumber, r.StreamObject = 0, address
		}
	}
}

// A reference makes a dlg_shared the owner of a Go tensor.
type reference struct{ shared *C.dlg_shared }

func (r reference) Release() {
	(&Owner{Kind: OwnerShared, Ref: uintptr(unsafe.Pointer(r.shared))}).Release()
}

// CountedInStats tells package capsule not to count the memory again.
func (reference) CountedInStats() {}

func (r reference) retain() reference {
	atomic.AddInt64((*int64)(unsafe.Pointer(&r.shared.refs)), 1)
	return r
}

// Open returns a handle on a tensor ref whose owner is a shared tensor ref. The handle has its own reference.
func (r *TensorRef) Open() (*dlpack.Tensor, error) {
	stream, err := r.Stream()
	if err != nil {
		return nil, err
	}
	t, err := dlpack.Adopt(&r.Tensor, r.Flags, reference{At[C.dlg_shared](r.Owner.Ref)}.retain())
	if err != nil || stream == (dlpack.Stream{}) {
		return t, err
	}
	defer t.Close()
	return t.WithStream(stream), nil
}

// Own makes the tensor ref keep t's memory alive, and closes t.
func (r *TensorRef) Own(t *dlpack.Tensor) {
	switch owner := t.Owner().(type) {
	case reference:
		// The memory came from Python: with the shared tensor ref as its owner, releasing it needs no Go.
		r.Owner.Kind, r.Owner.Ref = OwnerShared, uintptr(unsafe.Pointer(owner.retain().shared))
		r.Legacy = uint32(owner.shared.ref.legacy)
		r.Flags |= dlpack.Flags(owner.shared.ref.flags) & dlpack.ReadOnly
	case nil:
		if !t.Device().IsHost() {
			r.Owner.keepTensor(t.Retain())
			break
		}
		r.Owner.Pin(unsafe.Pointer(At[byte](t.Data()+uintptr(t.ByteOffset()))), t.NBytes())
	default:
		r.Owner.keepTensor(t.Retain())
	}
	t.Close()
}

// CountCopy adds one to what stats() reports as copies.
func CountCopy() { atomic.AddInt64((*int64)(unsafe.Pointer(&C.dlg_core.copies)), 1) }

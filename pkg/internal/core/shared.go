package core

// #include "core.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A reference is Go's claim on a dlg_core.
type reference struct{ core *C.dlg_core }

func (r reference) Release() {
	(&Owner{Kind: OwnerCore, Ref: uintptr(unsafe.Pointer(r.core))}).Release()
}

// CountedInStats tells package capsule not to count the memory again.
func (reference) CountedInStats() {}

func (r reference) retain() reference {
	atomic.AddInt64((*int64)(unsafe.Pointer(&r.core.refs)), 1)
	return r
}

// Open returns a handle on a record whose owner is a core, and leaves the record its own claim.
func (r *Record) Open() (*dlpack.Tensor, error) {
	stream, err := r.Stream()
	if err != nil {
		return nil, err
	}
	t, err := dlpack.Adopt(&r.Tensor, r.Flags, reference{At[C.dlg_core](r.Owner.Ref)}.retain())
	if err != nil || stream == (dlpack.Stream{}) {
		return t, err
	}
	defer t.Close()
	return t.WithStream(stream), nil
}

// Claim makes the record keep t's memory alive, and closes t.
func (r *Record) Claim(t *dlpack.Tensor) {
	switch owner := t.Owner().(type) {
	case reference:
		// The memory came from Python: going back to its core keeps Go out of its release.
		r.Owner.Kind, r.Owner.Ref = OwnerCore, uintptr(unsafe.Pointer(owner.retain().core))
		r.Legacy = uint32(owner.core.record.legacy)
		r.Flags |= dlpack.Flags(owner.core.record.flags) & dlpack.ReadOnly
	case nil:
		if !t.Device().IsHost() {
			r.Owner.holdTensor(t.Retain())
			break
		}
		r.Owner.HoldMemory(unsafe.Pointer(At[byte](t.Data()+uintptr(t.ByteOffset()))), t.NBytes())
	default:
		r.Owner.holdTensor(t.Retain())
	}
	t.Close()
}

// Release gives up the claim.
func (o *Owner) Release() { C.dlg_release_for_go((*C.dlg_owner)(unsafe.Pointer(o))) }

// Issue records a claim that this Go runtime will be asked to release.
func (o *Owner) Issue(kind uint32, ref uintptr) {
	o.Kind, o.Ref, o.Generation = kind, ref, uint32(C.dlg_cores.generation)
}

// CountCopy adds one to what stats() reports as copies.
func CountCopy() { atomic.AddInt64((*int64)(unsafe.Pointer(&C.dlg_cores.copies)), 1) }

// The states of the parking, which core.h describes.
const (
	parkingClosed = C.DLG_PARKING_CLOSED
	parkingOpen   = C.DLG_PARKING_OPEN
	parked        = C.DLG_PARKED
)

func swapParking(state uintptr) uintptr {
	return atomic.SwapUintptr((*uintptr)(unsafe.Pointer(&C.dlg_cores.parked)), state)
}

// ReleaseObject drops a handle on a Go object. The package that issues handles sets it.
var ReleaseObject func(handle uintptr)

//export dlg_go_release
func dlg_go_release(kind C.uint32_t, ref C.uintptr_t) {
	defer reportPanic()
	if kind == OwnerGoObject {
		ReleaseObject(uintptr(ref))
	} else {
		holds.release(int(ref), kind == OwnerGoTensor)
	}
}

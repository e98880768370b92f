package dlpack

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#cgo nocallback dlpack_new_export
#include "managed.h"
*/
import "C"

import (
	"runtime"
	"sync"
	"unsafe"
)

// Export returns a new DLManagedTensorVersioned, in C memory, that shares t's elements and keeps
// them alive whether or not t is closed. The consumer must run its deleter once, from any thread;
// [Discard] does that.
//
// Where data is an address the byte offset is folded into it, because some consumers ignore the
// offset. [IsCopied] is never set, since t still sees the memory. Export orders nothing: see [Order].
func (t *Tensor) Export() (unsafe.Pointer, error) { return t.export(false) }

// ExportLegacy is [Tensor.Export] for a DLManagedTensor. That struct has no flags, so padded
// sub-byte elements are an [ErrLayout], and read-only data is an [ErrReadOnly] unless it came from
// [ImportLegacy], whose producer already handed it out on those terms.
func (t *Tensor) ExportLegacy() (unsafe.Pointer, error) { return t.export(true) }

func (t *Tensor) export(legacy bool) (unsafe.Pointer, error) {
	m, err := t.acquire()
	switch {
	case err != nil:
		return nil, err
	case legacy && t.ReadOnly() && !m.legacy:
		m.release()
		return nil, errorf(ErrReadOnly, "the legacy DLPack ABI cannot mark a tensor read-only; copy it first")
	case legacy && t.DType().width(t.Flags()) != t.DType().width(0):
		m.release()
		return nil, errorf(ErrLayout, "the legacy DLPack ABI cannot mark %v elements as padded", t.DType())
	}
	slot := exports.add(m)
	managed := C.dlpack_new_export(C.bool(legacy), C.int32_t(t.Rank()), C.uint32_t(slot))
	switch {
	case managed == nil:
		exports.remove(slot).release()
		return nil, errorf(ErrNoMemory, "cannot allocate the header of an export")
	case legacy:
		t.geom.writeTo(descriptorOf(&(*C.dlg_legacy)(managed).tensor))
	default:
		versioned := (*C.dlg_versioned)(managed)
		versioned.flags = C.uint64_t(t.Flags() & (ReadOnly | SubBytePadded))
		t.geom.writeTo(descriptorOf(&versioned.tensor))
	}
	return managed, nil
}

// writeTo fills in a blank descriptor from C.
func (g *geometry) writeTo(d *Descriptor) {
	d.Device, d.DType = g.device, g.dtype
	copy(ints(d.Shape, len(g.dims)), g.dims)
	switch {
	case g.extent.Size == 0:
	case g.device.Type.IsAddressable():
		d.Data = g.data + uintptr(g.offset)
	default:
		d.Data, d.ByteOffset = g.data, g.offset
	}
}

//export dlpack_release_export
func dlpack_release_export(slot C.uint32_t) { exports.remove(uint32(slot)).release() }

// An exportTable keeps exported storage reachable and pinned, under a number that C can hold. All
// exports of one storage share a slot, and so one pin.
type exportTable struct {
	mu    sync.Mutex
	slots []exportSlot // slot n is at n-1
	free  []uint32
}

type exportSlot struct {
	mem     *storage
	exports int
	pinner  runtime.Pinner
}

var exports exportTable

// add records an export that takes over one reference on m.
func (x *exportTable) add(m *storage) uint32 {
	x.mu.Lock()
	defer x.mu.Unlock()
	if m.slot == 0 {
		if last := len(x.free) - 1; last >= 0 {
			m.slot, x.free = x.free[last], x.free[:last]
		} else {
			x.slots = append(x.slots, exportSlot{})
			m.slot = uint32(len(x.slots))
		}
		s := &x.slots[m.slot-1]
		s.mem = m
		if m.base != nil {
			s.pinner.Pin(m.base)
		}
	}
	x.slots[m.slot-1].exports++
	liveExports.Add(1)
	return m.slot
}

// remove forgets an export. The caller releases the reference, outside the lock, because that may
// run a foreign deleter.
func (x *exportTable) remove(slot uint32) *storage {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := &x.slots[slot-1]
	m := s.mem
	s.exports--
	if s.exports == 0 {
		s.pinner.Unpin()
		s.mem, m.slot = nil, 0
		x.free = append(x.free, slot)
	}
	liveExports.Add(-1)
	return m
}

package core

// #include "core.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// A pin keeps one Go buffer alive, or one tensor open, for Python. Go's heap does not move, so a pointer is
// enough, where a runtime.Pinner would take a tenth of a call that gives an array.
type pin struct {
	buffer unsafe.Pointer
	tensor *dlpack.Tensor
	bytes  int
}

type pinTable struct {
	mu    sync.Mutex // nothing waits under it, since small buffers are released with the GIL held
	slots []*pin
	free  []int

	newestLarge atomic.Pointer[pin]
}

var pins pinTable

// largeBuffer is the size from which a release may run a collection, and so gives up the GIL.
const largeBuffer = 1 << 20

// Release gives up the memory or the object that the owner keeps alive.
func (o *Owner) Release() { C.dlg_release_for_go((*C.dlg_owner)(unsafe.Pointer(o))) }

// Issue makes o an owner that C will ask this Go runtime to release.
func (o *Owner) Issue(kind uint32, ref uintptr) {
	o.Kind = kind
	o.Ref = ref
	o.Generation = uint32(C.dlg_core.generation)
}

// Pin pins the Go memory at p, of about the given size, until the owner is released.
func (o *Owner) Pin(p unsafe.Pointer, bytes int) {
	slot, entry := pins.takeSpare(p, bytes)
	if bytes < largeBuffer {
		o.Issue(OwnerGoMemory, uintptr(slot))
	} else {
		pins.newestLarge.Store(entry)
		o.Issue(OwnerGoTensor, uintptr(slot))
	}
}

func (o *Owner) keepTensor(t *dlpack.Tensor) {
	slot, _ := pins.take(pin{tensor: t})
	o.Issue(OwnerGoTensor, uintptr(slot))
}

// spareTime bounds how long the buffer of a spare slot stays pinned.
const spareTime = 100 * time.Millisecond

// takeSpare is take, but reuses the spare slot if C has left one. It asks C for the next.
func (t *pinTable) takeSpare(buffer unsafe.Pointer, bytes int) (int, *pin) {
	state := swapSpare(C.DLG_SPARE_WANTED)
	if state == C.DLG_SPARE_UNWANTED {
		time.AfterFunc(spareTime, func() {
			state := swapSpare(C.DLG_SPARE_UNWANTED)
			if state >= C.DLG_SPARE_SLOT {
				t.release(int(state-C.DLG_SPARE_SLOT), false)
			}
		})
	}
	if state < C.DLG_SPARE_SLOT {
		return t.take(pin{buffer: buffer, bytes: bytes})
	}
	t.mu.Lock()
	entry := t.slots[state-C.DLG_SPARE_SLOT]
	dropped := entry.bytes
	*entry = pin{buffer: buffer, bytes: bytes}
	t.mu.Unlock()
	Dropped(dropped)
	return int(state - C.DLG_SPARE_SLOT), entry
}

// take fills a free pin. It does so under the lock because a slot comes back through C's memory, in
// which the race detector sees no ordering.
func (t *pinTable) take(contents pin) (int, *pin) {
	t.mu.Lock()
	defer t.mu.Unlock()
	slot := len(t.slots)
	if n := len(t.free) - 1; n >= 0 {
		slot = t.free[n]
		t.free = t.free[:n]
	} else {
		t.slots = append(t.slots, new(pin))
	}
	entry := t.slots[slot]
	*entry = contents
	return slot, entry
}

func (t *pinTable) release(slot int, mayWait bool) {
	t.mu.Lock()
	entry := t.slots[slot]
	tensor, bytes := entry.tensor, entry.bytes
	*entry = pin{}
	t.free = append(t.free, slot)
	t.mu.Unlock()

	if tensor != nil {
		tensor.Close()
	}
	drop(bytes, mayWait, t.newestLarge.Load() != entry)
}

func swapSpare(state uintptr) uintptr {
	return atomic.SwapUintptr((*uintptr)(unsafe.Pointer(&C.dlg_core.spare)), state)
}

// ReleaseObject drops a handle on a Go object. The package that issues handles sets it.
var ReleaseObject func(handle uintptr)

//export dlg_go_release
func dlg_go_release(kind C.uint32_t, ref C.uintptr_t) {
	defer message.ReportPanic()
	if kind == OwnerGoObject {
		ReleaseObject(uintptr(ref))
	} else {
		pins.release(int(ref), kind == OwnerGoTensor)
	}
}

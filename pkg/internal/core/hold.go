package core

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A hold keeps one buffer or tensor for Python. Holds are reused, since a new Pinner costs a finalizer.
type hold struct {
	pin    runtime.Pinner
	tensor *dlpack.Tensor
	bytes  int
}

type holdTable struct {
	mu    sync.Mutex // never held while blocking: small buffers are released with the GIL held
	slots []*hold
	free  []int

	newestLarge atomic.Pointer[hold]
}

var holds holdTable

// largeBuffer is the size from which a release may run a collection, and so gives up the GIL.
const largeBuffer = 1 << 20

// HoldMemory pins the Go memory at p, of about the given size, until the claim is released.
func (o *Owner) HoldMemory(p unsafe.Pointer, bytes int) {
	slot, h := holds.takeParked(bytes)
	if bytes > 0 {
		h.pin.Pin(p)
	}
	if bytes < largeBuffer {
		o.Issue(OwnerGoMemory, uintptr(slot))
	} else {
		holds.newestLarge.Store(h)
		o.Issue(OwnerGoTensor, uintptr(slot))
	}
}

func (o *Owner) holdTensor(t *dlpack.Tensor) {
	slot, _ := holds.take(t, 0)
	o.Issue(OwnerGoTensor, uintptr(slot))
}

// parkingTime bounds how long a parked buffer stays pinned.
const parkingTime = 100 * time.Millisecond

// takeParked is take, but prefers the slot that C has parked. It leaves the parking open.
func (t *holdTable) takeParked(bytes int) (int, *hold) {
	state := swapParking(parkingOpen)
	if state == parkingClosed {
		time.AfterFunc(parkingTime, func() {
			if state := swapParking(parkingClosed); state >= parked {
				t.release(int(state-parked), false)
			}
		})
	}
	if state < parked {
		return t.take(nil, bytes)
	}
	t.mu.Lock()
	h := t.slots[state-parked]
	h.pin.Unpin()
	dropped := h.bytes
	h.bytes = bytes
	t.mu.Unlock()
	Dropped(dropped)
	return int(state - parked), h
}

// take fills a free hold. It does so under the lock because a slot comes back through C's memory, in
// which the race detector sees no ordering.
func (t *holdTable) take(tensor *dlpack.Tensor, bytes int) (int, *hold) {
	t.mu.Lock()
	defer t.mu.Unlock()
	slot := len(t.slots)
	if n := len(t.free) - 1; n >= 0 {
		slot, t.free = t.free[n], t.free[:n]
	} else {
		t.slots = append(t.slots, new(hold))
	}
	h := t.slots[slot]
	h.tensor, h.bytes = tensor, bytes
	return slot, h
}

func (t *holdTable) release(slot int, mayBlock bool) {
	t.mu.Lock()
	h := t.slots[slot]
	tensor, bytes := h.tensor, h.bytes
	h.tensor = nil
	h.pin.Unpin()
	t.free = append(t.free, slot)
	t.mu.Unlock()

	if tensor != nil {
		tensor.Close()
	}
	drop(bytes, mayBlock, t.newestLarge.Load() != h)
}

// reportPanic stops a panic in a release function, which has no caller to go to.
func reportPanic() {
	if value := recover(); value != nil {
		fmt.Fprintf(os.Stderr, "dlpackgo: panic ignored in a release function: %v\n%s", value, debug.Stack())
	}
}

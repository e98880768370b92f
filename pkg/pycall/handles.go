package pycall

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A handle is the number by which Python has an object: its slot in the table, below a serial number that tells it from
// the slot's other tenants. Looking one up takes no lock.
type handle uint64

func (h handle) slot() uint32 { return uint32(h) }

const chunkSlots = 1024

type chunk [chunkSlots]atomic.Pointer[object]

var handles struct {
	chunks atomic.Pointer[[]*chunk]

	sync.Mutex // nothing waits under it, since constructors run with the GIL held
	free       []handle
	used       uint32
}

func init() {
	handles.chunks.Store(new([]*chunk))
	core.ReleaseObject = func(h uintptr) { release(handle(h)) }
}

// issue gives an object its handle.
func issue(o *object) {
	const nextSerial = 1 << 32
	handles.Lock()
	if last := len(handles.free) - 1; last >= 0 {
		o.handle, handles.free = handles.free[last]+nextSerial, handles.free[:last]
	} else {
		if o.handle = handle(handles.used) + nextSerial; handles.used%chunkSlots == 0 {
			handles.chunks.Store(new(append(slices.Clip(*handles.chunks.Load()), new(chunk))))
		}
		handles.used++
	}
	handles.Unlock()
	o.handle.place().Store(o)
}

// place returns a handle's slot, or nil if there is no such.
func (h handle) place() *atomic.Pointer[object] {
	if chunks := *handles.chunks.Load(); int(h.slot()/chunkSlots) < len(chunks) {
		return &chunks[h.slot()/chunkSlots][h.slot()%chunkSlots]
	}
	return nil
}

// object returns nil for a handle that has been released.
func (h handle) object() *object {
	if place := h.place(); place != nil {
		if o := place.Load(); o != nil && o.handle == h {
			return o
		}
	}
	return nil
}

// vacate needs the table's lock.
func (h handle) vacate() {
	h.place().Store(nil)
	handles.free = append(handles.free, h)
}

// Entering Go costs more than all the rest of dropping an object. So for a moment after it has done that, C only lists the
// handles that Python drops. The next call releases them, before anything of the user's could tell, or else a timer does.
const listingTime = 100 * time.Millisecond

// release drops a handle, unless that is 0, and those that C has listed.
func release(h handle) {
	o := h.object()
	if o != nil {
		handles.Lock()
		h.vacate()
		handles.Unlock()
	}
	if releaseListed(); dropped().wanted.CompareAndSwap(0, 1) {
		time.AfterFunc(listingTime, func() {
			dropped().wanted.Store(0)
			releaseListed()
			// Their sizes are unknown, and one may have been the last to keep a callable.
			core.CollectSoon(keptCallbacks.Load() > 0)
		})
	}
	if o != nil {
		if it, ok := o.Value.(*iterator); ok {
			it.stop()
		}
	}
}

func releaseListed() {
	d := dropped()
	handles.Lock()
	next, end := d.released.Load(), d.listed.Load()
	for ; next != end; next++ {
		d.handles[next%uint32(len(d.handles))].vacate()
	}
	d.released.Store(end)
	handles.Unlock()
}

// Handles is the table as gopy's constructors use it.
type Handles struct{}

// Register returns the handle of a pointer to a struct, which must then be passed to [ReturnHandle].
func (Handles) Register(_ string, pointer any) int64 {
	o := newObject(pointer, false)
	issue(o)
	return int64(o.handle)
}

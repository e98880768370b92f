package pycall

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
)

// A handle is the number by which Python has an object: its slot in the table, below a serial number that tells it from
// the slot's other tenants. Looking one up again takes no lock.
type handle uint64

func (h handle) index() uint32  { return uint32(h) }
func (h handle) serial() uint32 { return uint32(h >> 32) }

const chunkSlots = 1024

// A slot holds a value for Python. Most structs in a list of results never come back, so the object is made on demand.
type slot struct {
	object atomic.Pointer[object]

	// The table's lock guards the rest.
	value         any
	address       uintptr // of a part's variable, where C looks for it
	pending       uint32  // as part_pending.go says
	serial        uint32
	live, byValue bool
}

type chunk [chunkSlots]slot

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

// issue gives a value a handle.
func issue(x any, byValue bool) handle {
	handles.Lock()
	h := issueLocked(x, byValue)
	handles.Unlock()
	return h
}

func issueLocked(x any, byValue bool) (h handle) {
	const nextSerial = 1 << 32
	if last := len(handles.free) - 1; last >= 0 {
		h, handles.free = handles.free[last]+nextSerial, handles.free[:last]
	} else {
		if h = handle(handles.used) + nextSerial; handles.used%chunkSlots == 0 {
			handles.chunks.Store(new(append(slices.Clip(*handles.chunks.Load()), new(chunk))))
		}
		handles.used++
	}
	s := h.slot()
	s.value, s.serial, s.live, s.byValue = x, h.serial(), true, byValue
	return h
}

// issueMovable is issue for a pointer to a struct that may yet move. C finds the struct through its addressWord.
func issueMovable(pointer reflect.Value, byValue bool) handle {
	h := issue(pointer.Interface(), byValue)
	h.slot().address = pointer.Pointer()
	return h
}

// moveTo points the object of such a handle at another struct.
func (o *object) moveTo(pointer reflect.Value) {
	o.Repoint(pointer.Interface())
	handles.Lock()
	defer handles.Unlock()
	s := o.handle.slot()
	s.value = pointer.Interface()
	atomic.StoreUintptr(&s.address, pointer.Pointer())
}

// addressWord returns where C can read the present address of a struct that may move.
func (h handle) addressWord() uintptr { return uintptr(unsafe.Pointer(&h.slot().address)) }

// claim tells a handle that nothing else has yet how an interface holds its struct, and returns its value.
func (h handle) claim(byValue bool) any {
	s := h.slot()
	s.byValue = byValue
	return s.value
}

// slot needs a handle that has been issued.
func (h handle) slot() *slot {
	return &(*handles.chunks.Load())[h.index()/chunkSlots][h.index()%chunkSlots]
}

// object returns nil for a handle that has been released.
func (h handle) object() *object {
	s := h.slot()
	if o := s.object.Load(); o != nil && o.handle == h {
		return o
	}
	handles.Lock()
	defer handles.Unlock()
	if !s.live || s.serial != h.serial() {
		return nil
	} else if s.pending != 0 {
		s.complete()
	} else if s.object.Load() == nil {
		s.object.Store(&object{Object: turns.Object{Value: s.value}, handle: h, byValue: s.byValue})
	}
	return s.object.Load()
}

// vacate drops Python's reference to a handle, and returns the value that it stood for. It needs the table's lock.
func (h handle) vacate() any {
	s := h.slot()
	x, o := s.value, s.object.Load()
	if o != nil && o.part != nil {
		o.part.release()
		return x
	}
	if s.pending != 0 {
		s.takePending().parent.release()
	}
	h.free()
	return x
}

// free needs the table's lock.
func (h handle) free() {
	s := h.slot()
	if o := s.object.Load(); o != nil {
		s.object.Store(nil)
		if o.onFree != nil {
			go o.onFree() // which may wait for Python
		}
	}
	s.value, s.live = nil, false
	handles.free = append(handles.free, h)
}

// Entering Go costs more than all the rest of dropping an object. So for a moment after it has done that, C only lists the
// handles that Python drops. The next call releases them, before anything of the user's could tell, or else a timer does.
const listingTime = 100 * time.Millisecond

// release drops a handle, unless that is 0, and those that C has listed.
func release(h handle) {
	var x any
	if h != 0 {
		handles.Lock()
		x = h.vacate()
		handles.Unlock()
	}
	if releaseListed(); dropped().wanted.CompareAndSwap(0, 1) {
		time.AfterFunc(listingTime, func() {
			dropped().wanted.Store(0)
			releaseListed()
			// Their sizes are unknown, and one may have been the last to keep a callable.
			core.CollectSoon(keptCallbacks().Load() > 0)
		})
	}
	if s, ok := x.(stopper); ok {
		s.stopping().stop()
	}
}

// A stoppable is embedded in a value that has work in progress, which is to stop as soon as Python drops it.
type stoppable struct{ stop func() }

// A stopper is a value that embeds a stoppable. No type of the user's can be one by accident.
type stopper interface{ stopping() *stoppable }

func (s *stoppable) stopping() *stoppable { return s }

// hasListed reports whether C has listed handles that are yet to be released.
func hasListed() bool {
	d := dropped()
	return d.listed.Load() != d.released.Load()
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

// Register returns the handle of a pointer to a struct, which must then be passed to [ReturnZeros].
func (Handles) Register(_ string, pointer any) int64 { return int64(issue(pointer, false)) }

// zeroBytes bounds the memory of the structs that C keeps ready for one class.
const zeroBytes = 1024

// ReturnZeros gives a list of new structs of a class, from one of gopy's constructors.
func ReturnZeros[H ~int64](c *Call, class int, construct func() H) {
	size := max(int(structs[class].pointer.Elem().Size()), 1)
	items := c.frame.sequence(c.next, kindList, min(max(zeroBytes/size, 1), zerosRoom))
	for i := range items {
		h := handle(construct())
		c.forResult().giveIssued(h, h.claim(structs[class].byValue), class, &items[i])
	}
}

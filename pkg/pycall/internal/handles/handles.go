package handles

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
)

// A Handle is the number by which Python has an object. Its low 32 bits are a slot in the table. Its high 32 bits are a
// serial number, which tells it from earlier handles of that slot. Only the first look-up takes the table's lock.
type Handle uint64

func (h Handle) index() uint32  { return uint32(h) }
func (h Handle) serial() uint32 { return uint32(h >> 32) }

const chunkSlots = 1024

// A slot holds a value for Python. Most structs in a list of results never come back, so the object is made on demand.
type slot struct {
	object atomic.Pointer[Object]

	// The table's lock guards the rest.
	value         any
	address       uintptr // of a part's variable, where C looks for it
	pending       uint32  // one more than its index among the pending parts, or 0
	serial        uint32
	live, byValue bool
}

type chunk [chunkSlots]slot

var table struct {
	chunks atomic.Pointer[[]*chunk]

	sync.Mutex // nothing waits under it, since constructors run with the GIL held
	free       []Handle
	used       uint32
}

func init() {
	table.chunks.Store(new([]*chunk))
	core.ReleaseObject = func(h uintptr) { release(Handle(h)) }
}

// New gives a value a handle. byValue becomes [Object.byValue].
func New(x any, byValue bool) Handle {
	table.Lock()
	h := NewLocked(x, byValue)
	table.Unlock()
	return h
}

// batchSize keeps other threads from waiting long for the table.
const batchSize = 256

// InBatches runs add for each number below n, which may use nothing of this package but [NewLocked], and must not
// wait. Taking the table's lock costs more than all the rest of making a handle.
func InBatches(n int, add func(i int)) {
	runBatch := func(start, end int) {
		table.Lock()
		defer table.Unlock()
		for i := start; i < end; i++ {
			add(i)
		}
	}
	for start := 0; start < n; start += batchSize {
		runBatch(start, min(start+batchSize, n))
	}
}

// NewLocked is [New] for a caller that has the table's lock.
func NewLocked(x any, byValue bool) (h Handle) {
	const nextSerial = 1 << 32
	if last := len(table.free) - 1; last >= 0 {
		h = table.free[last] + nextSerial
		table.free = table.free[:last]
	} else {
		h = Handle(table.used) + nextSerial
		if table.used%chunkSlots == 0 {
			addChunk()
		}
		table.used++
	}
	s := h.slot()
	s.value = x
	s.serial = h.serial()
	s.live = true
	s.byValue = byValue
	return h
}

// addChunk publishes a new list of chunks, since the old one is read without the table's lock.
func addChunk() {
	chunks := append(slices.Clip(*table.chunks.Load()), new(chunk))
	table.chunks.Store(&chunks)
}

// NewMovableHandle is [New] for a pointer to a struct that may yet move. C finds the struct through its AddressWord.
func NewMovableHandle(pointer reflect.Value, byValue bool) Handle {
	h := New(pointer.Interface(), byValue)
	h.slot().address = pointer.Pointer()
	return h
}

// MoveTo points the object of such a handle at another struct.
func (o *Object) MoveTo(pointer reflect.Value) {
	o.Repoint(pointer.Interface())
	table.Lock()
	defer table.Unlock()
	s := o.Handle.slot()
	s.value = pointer.Interface()
	atomic.StoreUintptr(&s.address, pointer.Pointer())
}

// AddressWord returns where C can read the present address of a struct that may move.
func (h Handle) AddressWord() uintptr { return uintptr(unsafe.Pointer(&h.slot().address)) }

// SetByValue sets [Object.byValue] for a handle that nothing has looked up yet, and returns its value.
func (h Handle) SetByValue(byValue bool) any {
	s := h.slot()
	s.byValue = byValue
	return s.value
}

// slot returns the slot of a handle that has been issued, even if it has been released since.
func (h Handle) slot() *slot {
	return &(*table.chunks.Load())[h.index()/chunkSlots][h.index()%chunkSlots]
}

// Object returns what the handle stands for, or nil if it has been released.
func (h Handle) Object() *Object {
	s := h.slot()
	if o := s.object.Load(); o != nil && o.Handle == h {
		return o
	}
	table.Lock()
	defer table.Unlock()
	if !s.live || s.serial != h.serial() {
		return nil
	}
	if s.pending != 0 {
		s.complete()
	} else if s.object.Load() == nil {
		s.object.Store(&Object{Object: objlock.Object{Value: s.value}, Handle: h, ByValue: s.byValue})
	}
	return s.object.Load()
}

// dropReference drops Python's reference to a handle, and returns the value that it stood for. It needs the table's
// lock.
func (h Handle) dropReference() any {
	s := h.slot()
	x, o := s.value, s.object.Load()
	if o != nil && o.Part != nil {
		o.Part.release()
		return x
	}
	if s.pending != 0 {
		s.takePending().parent.release()
	}
	h.free()
	return x
}

// free makes the slot available for another handle. It needs the table's lock.
func (h Handle) free() {
	s := h.slot()
	if o := s.object.Load(); o != nil {
		s.object.Store(nil)
		if o.OnFree != nil {
			go o.OnFree() // which may wait for Python
		}
	}
	s.value, s.live = nil, false
	table.free = append(table.free, h)
}

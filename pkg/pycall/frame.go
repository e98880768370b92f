package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A frame is a dlg_frame.
type frame struct {
	free, end, chunks        uintptr
	owners, args, updates    uintptr
	result                   value
	thread, context, damaged uintptr
	function                 uint32
	form                     facts.Form
	hasAxes, noCopies        uint32
	depth, usesCachedCall    uint32
	started, failed          uint32
	hasParts, hasPython      uint32
	arity                    uint32
}

// An update is a dlg_update.
type update struct {
	next, container uintptr
	key, value      value
	action          uint64
}

// take returns the address of some bytes in the arena.
func (f *frame) take(size uintptr) uintptr {
	size = (size + 8) &^ 7 // never 0, so that it is an address in the arena
	if f.end-f.free < size {
		f.grow(size)
	}
	f.free += size
	return f.free - size
}

// allocate returns n zeroed Ts from the frame's arena.
func allocate[T any](f *frame, n int) []T {
	size := uintptr(n) * unsafe.Sizeof(*new(T))
	start := f.take(size)
	// Cleared as bytes: a write barrier must not see stale bits where T has pointers.
	clear(unsafe.Slice(core.At[byte](start), size))
	return unsafe.Slice(core.At[T](start), n)
}

// own makes the frame release an owner that nothing has taken over by the end of the call.
func (f *frame) own(o *core.Owner) {
	o.Next, f.owners = f.owners, uintptr(unsafe.Pointer(o))
}

// takeOwners returns all that the frame would have released.
func (f *frame) takeOwners() (taken []core.Owner) {
	for o := core.At[core.Owner](f.owners); o != nil; o = core.At[core.Owner](o.Next) {
		taken = append(taken, *o)
		o.Kind, o.Keep = core.OwnerNone, 0
	}
	return taken
}

// sequence makes out a container, and returns its items to be filled in.
func (f *frame) sequence(out *value, kind uint32, count int) []value {
	n := count
	if kind == kindDict {
		n *= 2
	}
	items := allocate[value](f, n+1)[:n] // the spare one is that of a flagWatched value
	*out = value{kind: kind, word: uint64(uintptr(unsafe.Pointer(unsafe.SliceData(items)))), count: uint64(count)}
	return items
}

func (f *frame) text(out *value, s string) {
	start := f.take(uintptr(len(s)))
	copy(unsafe.Slice(core.At[byte](start), len(s)), s)
	*out = value{kind: kindStr, word: uint64(start), count: uint64(len(s))}
}

func (f *frame) bytes(out *value, data []byte) {
	f.text(out, unsafe.String(unsafe.SliceData(data), len(data)))
	out.kind = kindBytes
}

package wire

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Frame is a dlg_frame, which frame.h describes.
type Frame struct {
	Free, End, Chunks        uintptr
	Owners, Args, Updates    uintptr
	Result                   Value
	Thread, Context, Damaged uintptr
	Function                 uint32
	Form                     facts.Form
	HasAxes, NoCopies        uint32
	Depth, UsesCachedCall    uint32
	Started, Failed          uint32
	HasParts, hasPython      uint32
	Arity, HasGIL            uint32
}

// An Update is a dlg_update.
type Update struct {
	Next, Container uintptr
	Key, Value      Value
	Action          uint64
}

// Reserve returns the address of some bytes in the arena.
func (f *Frame) Reserve(size uintptr) uintptr {
	size = (size + 8) &^ 7 // never 0, so that it is an address in the arena
	if f.End-f.Free < size {
		f.grow(size)
	}
	f.Free += size
	return f.Free - size
}

// Allocate returns n zeroed Ts from the frame's arena.
func Allocate[T any](f *Frame, n int) []T {
	size := uintptr(n) * unsafe.Sizeof(*new(T))
	start := f.Reserve(size)
	// Cleared as bytes: a write barrier must not see stale bits where T has pointers.
	clear(unsafe.Slice(core.At[byte](start), size))
	return unsafe.Slice(core.At[T](start), n)
}

// Own makes the frame release an owner that nothing has taken over by the end of the call.
func (f *Frame) Own(o *core.Owner) {
	o.Next = f.Owners
	f.Owners = uintptr(unsafe.Pointer(o))
}

// TakeOwners returns all that the frame would have released.
func (f *Frame) TakeOwners() (taken []core.Owner) {
	for o := core.At[core.Owner](f.Owners); o != nil; o = core.At[core.Owner](o.Next) {
		taken = append(taken, *o)
		o.Kind, o.Keep = core.OwnerNone, 0
	}
	return taken
}

// SetSequence makes out a container, and returns its items to be filled in.
func (f *Frame) SetSequence(out *Value, kind uint32, count int) []Value {
	n := count
	if kind == KindDict {
		n *= 2
	}
	items := Allocate[Value](f, n+1)[:n] // the spare one is that of a FlagWatched value
	*out = Value{Kind: kind, Word: uint64(uintptr(unsafe.Pointer(unsafe.SliceData(items)))), Count: uint64(count)}
	return items
}

// SetText makes out a str, with a copy of s in the arena.
func (f *Frame) SetText(out *Value, s string) {
	start := f.Reserve(uintptr(len(s)))
	copy(unsafe.Slice(core.At[byte](start), len(s)), s)
	*out = Value{Kind: KindStr, Word: uint64(start), Count: uint64(len(s))}
}

// SetTexts is SetText for each of some strings. It leaves no gaps between them, which lets C decode them at once.
func (f *Frame) SetTexts(out []Value, texts []string) {
	size := 0
	for _, s := range texts {
		size += len(s)
	}
	room := unsafe.Slice(core.At[byte](f.Reserve(uintptr(size))), size+1) // never empty, so that it has an address
	for i, s := range texts {
		out[i] = Value{Kind: KindStr, Word: uint64(uintptr(unsafe.Pointer(&room[0]))), Count: uint64(len(s))}
		room = room[copy(room, s):]
	}
}

// SetBytes makes out a bytes object, with a copy of data in the arena.
func (f *Frame) SetBytes(out *Value, data []byte) {
	f.SetText(out, unsafe.String(unsafe.SliceData(data), len(data)))
	out.Kind = KindBytes
}

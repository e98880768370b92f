package pycall

import (
	"fmt"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A value is a dlg_value: one Python object, as Go reads or writes it. It lives in C memory.
type value struct {
	kind, flags uint32
	word, count uint64
	source      uintptr
}

// An update is a dlg_update.
type update struct {
	next, container uintptr
	key, value      value
	hasValue        uint64
}

// A frame is a dlg_frame.
type frame struct {
	free, end, chunks     uintptr
	owners, args, updates uintptr
	result                value
	thread                uintptr
	function, noCopies    uint32
	depth                 uint32
	started, failed       uint32
}

func (v *value) isSequence() bool {
	return v.kind == kindList || v.kind == kindTuple || v.kind == kindVarargs
}

// items returns the elements of a sequence, or the keys of a dict, each followed by its value.
func (v *value) items() []value {
	count := v.count
	if v.kind == kindDict {
		count *= 2
	} else if !v.isSequence() {
		return nil
	}
	return unsafe.Slice(core.At[value](uintptr(v.word)), count)
}

func (v *value) bytes() []byte { return unsafe.Slice(core.At[byte](uintptr(v.word)), v.count) }

func (v *value) record() *core.Record { return core.At[core.Record](uintptr(v.word)) }

// each visits the values of one kind in v until visit returns false, and reports whether it never did.
func (v *value) each(kind uint32, visit func(*value) bool) bool {
	if v.kind == kind {
		return visit(v)
	}
	items := v.items()
	for i := range items {
		if !items[i].each(kind, visit) {
			return false
		}
	}
	return true
}

func (v *value) eachTensor(visit func(*core.Record) bool) bool {
	return v.each(kindTensor, func(t *value) bool { return visit(t.record()) })
}

// String names the value for a message. It takes the GIL.
func (v *value) String() string {
	switch v.kind {
	case kindNone:
		return "None"
	case kindTensor:
		return fmt.Sprintf("%s of %v", borrow(v.source).TypeName(), v.record().Tensor.DType)
	}
	return borrow(v.source).TypeName()
}

// allocate returns n zeroed Ts from the frame's arena.
func allocate[T any](f *frame, n int) []T {
	size := (uintptr(n)*unsafe.Sizeof(*new(T)) + 8) &^ 7 // never 0, so that it is an address in the arena
	if f.end-f.free < size {
		f.grow(size)
	}
	start := f.free
	f.free += size
	// Cleared as bytes: a write barrier must not see stale bits where T has pointers.
	clear(unsafe.Slice(core.At[byte](start), size))
	return unsafe.Slice(core.At[T](start), n)
}

// hold makes the frame release a claim that nothing has taken over by the end of the call.
func (f *frame) hold(o *core.Owner) {
	o.Next, f.owners = f.owners, uintptr(unsafe.Pointer(o))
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
	bytes := allocate[byte](f, len(s))
	copy(bytes, s)
	*out = value{kind: kindStr, word: uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes)))), count: uint64(len(s))}
}

func intValue(n int) value { return value{kind: kindInt, word: uint64(n)} }

func boolValue(b bool) value {
	if b {
		return value{kind: kindBool, word: 1}
	}
	return value{kind: kindBool}
}

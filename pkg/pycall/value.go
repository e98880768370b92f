package pycall

import (
	"fmt"
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A value is a dlg_value: one Python object, as Go reads or writes it. It lives in C memory.
type value struct {
	kind         uint32
	flags, class uint16
	word, count  uint64
	source       uintptr
}

// A reference is a dlg_reference.
type reference struct {
	owner  core.Owner
	fields uintptr
	class  uint32

	isPart, takesTurns uint8
	itemMode           facts.Mode
	mustClose          bool
}

// A droppedList is a dlg_dropped.
type droppedList struct {
	listed, released, wanted atomic.Uint32
	handles                  [droppedRoom]handle
}

// An update is a dlg_update.
type update struct {
	next, container uintptr
	key, value      value
	action          uint64
}

// A frame is a dlg_frame.
type frame struct {
	free, end, chunks        uintptr
	owners, args, updates    uintptr
	result                   value
	thread, context, wounded uintptr
	function                 uint32
	form                     facts.Form
	hasAxes, noCopies        uint32
	depth, resident          uint32
	started, failed          uint32
	hasParts, hasPython      uint32
	arity                    uint32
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

// reference returns that of a result of kindObject.
func (v *value) reference() *reference { return core.At[reference](uintptr(v.word)) }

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

// tensors yields the tensors among some values, at any depth.
func tensors(values ...value) iter.Seq[*core.Record] {
	return func(yield func(*core.Record) bool) {
		for i := range values {
			if !values[i].each(kindTensor, func(t *value) bool { return yield(t.record()) }) {
				return
			}
		}
	}
}

// String names the value for a message. It takes the GIL.
func (v *value) String() string {
	name, known := kindNames[v.kind]
	if v.source != 0 && v.kind != kindNone {
		name = borrow(v.source).TypeName()
	} else if !known {
		name = "another object"
	}
	if v.kind == kindTensor {
		return fmt.Sprintf("%s of %v", name, v.record().Tensor.DType)
	}
	return name
}

// kindNames serves for a value that is no object of Python's: a result, or what XLA has passed.
var kindNames = map[uint32]string{
	kindNone: "None", kindBool: "bool", kindInt: "int", kindUint: "int", kindFloat: "float", kindComplex: "complex", kindStr: "str",
	kindList: "list", kindTensor: "an array",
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

func intValue(n int) value { return value{kind: kindInt, word: uint64(n)} }

func boolValue(b bool) value {
	if b {
		return value{kind: kindBool, word: 1}
	}
	return value{kind: kindBool}
}

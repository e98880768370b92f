package pycall

import (
	"fmt"
	"iter"
	"slices"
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

	isPart, locksAround uint8
	itemMode            facts.Mode
	mustClose           bool
}

// A droppedList is a dlg_dropped.
type droppedList struct {
	listed, released, wanted atomic.Uint32
	handles                  [droppedRoom]uint64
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

func intValue(n int) value { return value{kind: kindInt, word: uint64(n)} }

func boolValue(b bool) value {
	if b {
		return value{kind: kindBool, word: 1}
	}
	return value{kind: kindBool}
}

// form returns that of a value of kindTensor.
func (v *value) form() facts.Form { return facts.Form(v.count) }

func (v *value) setForm(form facts.Form) { v.count = uint64(form) }

// firstOfAFramework returns the first array in v that belongs to one, or nil. An instance of a named slice does not: it is a
// Tensor only for the sake of its methods.
func (v *value) firstOfAFramework() *value {
	if v.kind == kindTensor && v.form() != facts.NoForm && v.class == 0 {
		return v
	}
	items := v.items()
	for i := range items {
		if found := items[i].firstOfAFramework(); found != nil {
			return found
		}
	}
	return nil
}

// isPythons reports whether v is, or holds, an object that may have methods written in Python.
func (v *value) isPythons() bool {
	return v.kind == kindPython || v.kind == kindCallable || v.flags&flagSubclass != 0 ||
		slices.ContainsFunc(v.items(), func(item value) bool { return item.isPythons() })
}

// hasParts reports whether v is, or holds, what may be a live container.
func (v *value) hasParts() bool {
	return !v.each(kindObject, func(v *value) bool { return v.flags&flagLocksAround == 0 })
}

// A fillable is a dlg_fillable. The bytes as they were given follow it.
type fillable struct {
	object core.Owner
	now    uintptr
}

func address(word uint64) unsafe.Pointer { return unsafe.Pointer(core.At[byte](uintptr(word))) }

package wire

import (
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Value is a dlg_value: one Python object, as Go reads or writes it. It lives in C memory.
type Value struct {
	Kind         uint32
	Flags, Class uint16
	Word, Count  uint64
	Source       uintptr
}

// A Reference is a dlg_reference.
type Reference struct {
	Owner  core.Owner
	Fields uintptr
	Class  uint32

	IsPart, LocksAround uint8
	ItemMode            facts.Mode
	Stepping            uint8
}

// A droppedList is a dlg_dropped.
type droppedList struct {
	Listed, Released, Wanted atomic.Uint32
	Handles                  [droppedRoom]uint64
}

// IsSequence reports whether v is a list, a tuple, or the rest of a variadic function's arguments.
func (v *Value) IsSequence() bool {
	return v.Kind == KindList || v.Kind == KindTuple || v.Kind == KindVarargs
}

// Items returns the elements of a sequence, or the keys of a dict, each followed by its value.
func (v *Value) Items() []Value {
	count := v.Count
	if v.Kind == KindDict {
		count *= 2
	} else if !v.IsSequence() {
		return nil
	}
	return unsafe.Slice(core.At[Value](uintptr(v.Word)), count)
}

// Bytes returns the contents of a str or of bytes, which last as long as the frame.
func (v *Value) Bytes() []byte { return unsafe.Slice(core.At[byte](uintptr(v.Word)), v.Count) }

// TensorRef returns that of a value of KindTensor.
func (v *Value) TensorRef() *core.TensorRef { return core.At[core.TensorRef](uintptr(v.Word)) }

// Reference returns that of a result of KindObject.
func (v *Value) Reference() *Reference { return core.At[Reference](uintptr(v.Word)) }

// Each visits the values of one kind in v until visit returns false, and reports whether it never did.
func (v *Value) Each(kind uint32, visit func(*Value) bool) bool {
	if v.Kind == kind {
		return visit(v)
	}
	items := v.Items()
	for i := range items {
		if !items[i].Each(kind, visit) {
			return false
		}
	}
	return true
}

// Tensors yields the tensors among some values, at any depth.
func Tensors(values ...Value) iter.Seq[*core.TensorRef] {
	return func(yield func(*core.TensorRef) bool) {
		for i := range values {
			if !values[i].Each(KindTensor, func(t *Value) bool { return yield(t.TensorRef()) }) {
				return
			}
		}
	}
}

// String names the value for a message. It takes the GIL.
func (v *Value) String() string {
	name, known := kindNames[v.Kind]
	if v.Source != 0 && v.Kind != KindNone {
		name = Borrow(v.Source).TypeName()
	} else if !known {
		name = "another object"
	}
	if v.Kind == KindTensor {
		return fmt.Sprintf("%s of %v", name, v.TensorRef().Tensor.DType)
	}
	return name
}

// kindNames serves for a value that is no object of Python's: a result, or what XLA has passed.
var kindNames = map[uint32]string{
	KindNone: "None", KindBool: "bool", KindInt: "int", KindUint: "int", KindFloat: "float",
	KindComplex: "complex", KindStr: "str", KindList: "list", KindTensor: "an array",
}

// IntValue returns a Python int.
func IntValue(n int) Value { return Value{Kind: KindInt, Word: uint64(n)} }

// BoolValue returns a Python bool.
func BoolValue(b bool) Value {
	if b {
		return Value{Kind: KindBool, Word: 1}
	}
	return Value{Kind: KindBool}
}

// Form returns that of a value of KindTensor.
func (v *Value) Form() facts.Form { return facts.Form(v.Count) }

// SetForm chooses the Python type in which a value of KindTensor arrives.
func (v *Value) SetForm(form facts.Form) { v.Count = uint64(form) }

// FirstOfAFramework returns the first array in v that belongs to one, or nil. An instance of a named slice does not: it
// is a Tensor only for the sake of its methods.
func (v *Value) FirstOfAFramework() *Value {
	if v.Kind == KindTensor && v.Form() != facts.NoForm && v.Class == 0 {
		return v
	}
	items := v.Items()
	for i := range items {
		if found := items[i].FirstOfAFramework(); found != nil {
			return found
		}
	}
	return nil
}

// IsPythons reports whether v is, or holds, an object that may have methods written in Python.
func (v *Value) IsPythons() bool {
	return v.Kind == KindPython || v.Kind == KindCallable || v.Flags&FlagSubclass != 0 ||
		slices.ContainsFunc(v.Items(), func(item Value) bool { return item.IsPythons() })
}

// HasParts reports whether v is, or holds, what may be a live container.
func (v *Value) HasParts() bool {
	return !v.Each(KindObject, func(v *Value) bool { return v.Flags&FlagLocksAround == 0 })
}

// A Fillable is a dlg_fillable. The bytes as they were given follow it.
type Fillable struct {
	Object core.Owner
	Now    uintptr
}

// Address returns a word as a pointer to memory that is not Go's.
func Address(word uint64) unsafe.Pointer { return unsafe.Pointer(core.At[byte](uintptr(word))) }

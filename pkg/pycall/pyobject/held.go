package pyobject

import (
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file gives what Go goes on holding: fields, variables, and the items of live containers. A write to any of it
// must reach Go, so a struct or a container is a part, and an array that has to be a copy is read-only.
//
// These functions go by the variable's own type. That may differ from the codec's, which only stands in for a type that
// generated code cannot name.

// HoldStruct gives a held struct as an instance of a class.
func HoldStruct(c pycall.Conv, at handles.Location, class int, byValue bool, out *wire.Value) {
	if at.Variable.Type().Size() == 0 {
		c.GiveHandle(reflect.New(at.Variable.Type()).Interface(), byValue, class, out) // it has nothing to change
		return
	}
	if at.IsInBulk {
		pycall.GivePending(c, at, class, byValue, out)
	} else {
		pycall.GivePart(c, pycall.PartFor(c, at, nil, byValue), class, out)
	}
}

// HoldNumbers gives a held fixed array of numbers: as a view if a directive asks for lists, and otherwise as an array.
func HoldNumbers(c pycall.Conv, at handles.Location, b strided.Block, out *wire.Value) {
	if arrays.ArrayForm(c) == facts.ListForm {
		GiveLive(c, at, DynamicContents, 0, out)
	} else {
		holdArray(c, at, b, out)
	}
}

// holdArray gives a fixed array of numbers over Go's memory.
func holdArray(c pycall.Conv, at handles.Location, b strided.Block, out *wire.Value) {
	if at.IsCopy() || !at.Parent.IsCurrent() {
		giveBlockCopy(c, at.Variable, b, out)
		return
	}
	arrays.GiveElements(c, arrays.PackedElements(c, at.Variable.Addr().UnsafePointer(), b.DType, b.Shape...), 0, out)
	if out.Form() == facts.NumPyForm {
		hasArraysInPlace.Store(true)
		out.Class = facts.ArrayInPlaceClass
	}
}

// giveBlockCopy gives a copy of a fixed array of numbers.
func giveBlockCopy(c pycall.Conv, array reflect.Value, b strided.Block, out *wire.Value) {
	first := reflection.VariableOf(array).Addr().UnsafePointer()
	arrays.ShareCopy(c, arrays.PackedElements(c, first, b.DType, b.Shape...), 0, out)
}

// holdBoxed gives what an interface holds as a part, if it is a struct or a container that can be one. k gives anything
// else.
func holdBoxed(c pycall.Conv, at handles.Location, k pycall.ItemCodec, out *wire.Value) {
	if at.Variable.Kind() != reflect.Interface || at.Variable.IsNil() || !isPartType(c, at.Variable.Elem().Type()) {
		k.GiveFrom(c, at.Variable, out)
		return
	}
	box := pycall.PartFor(c, at, nil, false)
	box.Refresh()
	dynamic{}.GiveHeld(c, handles.Location{Variable: box.Variable.Elem(), Link: handles.AsBoxed, Parent: box}, out)
	box.Drop()
}

// isPartType reports whether Python has a variable of type t as a part, when there is no codec to decide that.
func isPartType(c pycall.Conv, t reflect.Type) bool {
	class := classOf[reflect.PointerTo(t)]
	switch {
	case class.isLive:
		return true
	case reflection.IsError(t):
		return false
	case t.Kind() == reflect.Struct:
		return class.number != 0
	case t.Kind() == reflect.Slice && t.Elem() != reflect.TypeFor[time.Duration]() && !reflection.IsContainer(t):
		return t.Elem() != reflect.TypeFor[byte]() && arrays.ArrayForm(c) == facts.ListForm
	}
	return t.Kind() == reflect.Slice || t.Kind() == reflect.Map
}

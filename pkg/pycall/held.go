package pycall

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file gives what Go goes on holding: fields, variables, and the items of live containers. A write to any of it must
// reach Go, so a struct or a container is a part, and an array that has to be a copy is read-only.

// An itemCodec converts a variable whose type is known only at run time.
type itemCodec interface {
	takeInto(c Conv, v *value, variable reflect.Value)
	giveFrom(c Conv, variable reflect.Value, out *value)
	giveHeld(c Conv, at spot, out *value)
}

// In these, the variable is no T if T only stands in for a type that generated code cannot write.

func (k *Codec[T]) takeInto(c Conv, v *value, variable reflect.Value) {
	x := k.take(c, v)
	if variable.Type() == reflect.TypeFor[T]() {
		*(*T)(unsafe.Pointer(variable.UnsafeAddr())) = x
	} else {
		c.assignStandIn(variable, reflect.ValueOf(new(x)).Elem())
	}
}

func (k *Codec[T]) giveFrom(c Conv, variable reflect.Value, out *value) {
	if variable.Type() == reflect.TypeFor[T]() {
		k.give(c, *(*T)(unsafe.Pointer(variable.UnsafeAddr())), out)
		return
	}
	x := new(T)
	c.assignStandIn(reflect.ValueOf(x).Elem(), variable)
	k.give(c, *x, out)
}

func (k *Codec[T]) giveHeld(c Conv, at spot, out *value) {
	if k.hold != nil {
		k.hold(c, at, out)
	} else {
		k.giveFrom(c, at.variable, out)
	}
}

// ReturnHeld makes a field of the receiver, or a package variable, the result.
func (k *Codec[T]) ReturnHeld(call *Call, variable reflect.Value) {
	c := call.forResult()
	if !variable.IsValid() {
		c.failType("an object of its own class", c.arg(0))
	}
	if c.fn.Returns.Optional && isNilContainer(variable.Interface()) {
		return
	}
	at := spot{variable: variable, tie: asField}
	// A field that is promoted through a pointer is not inside the receiver.
	if o := c.receiver; o != nil && o.part != nil && spanAt(o.part.variable).holds(addressOf(variable)) {
		at.parent = o.part
	}
	k.giveHeld(c, at, c.next)
}

// partFor is partAt for the running call. A part that has no parent remembers what the call has read it from.
func (c Conv) partFor(at spot, live container, byValue bool) *part {
	if c.fn.IsAccessor && at.parent == nil && c.ticket != nil && len(c.ticket.Uses) > 0 {
		at.holder = c.ticket.Uses[len(c.ticket.Uses)-1].Object
	}
	if c.fn.Mutex != nil {
		at.mutex = c.mutex
	}
	return partAt(at, live, byValue)
}

// holdStruct gives one as an instance of a class.
func (c Conv) holdStruct(at spot, class int, byValue bool, out *value) {
	if at.variable.Type().Size() == 0 {
		c.giveHandle(reflect.New(at.variable.Type()).Interface(), byValue, class, out) // which nothing can change
		return
	}
	if at.isInBulk {
		c.givePending(at, class, byValue, out)
	} else {
		c.givePart(c.partFor(at, nil, byValue), class, out)
	}
}

// holdArray gives a fixed array of numbers over Go's memory.
func (c Conv) holdArray(at spot, b block, out *value) {
	if at.isCopy() || !at.parent.isCurrent() {
		c.shareCopy(c.packed(variableOf(at.variable).Addr().UnsafePointer(), b.dtype, b.shape...), 0, out)
		return
	}
	c.giveElements(c.packed(at.variable.Addr().UnsafePointer(), b.dtype, b.shape...), 0, out)
	if out.form() == facts.NumPyForm {
		hasArraysInPlace.Store(true)
		out.class = facts.ArrayInPlaceClass
	}
}

// holdNumbers is holdArray, unless a directive asks for lists.
func (c Conv) holdNumbers(at spot, b block, out *value) {
	if c.arrayForm() == facts.ListForm {
		c.giveLive(at, dynamicContents, 0, out)
	} else {
		c.holdArray(at, b, out)
	}
}

// holdBoxed gives what an interface holds as a part, if it is a struct or a container that can be one. k gives anything else.
func (c Conv) holdBoxed(at spot, k itemCodec, out *value) {
	if at.variable.Kind() != reflect.Interface || at.variable.IsNil() || !c.isPartType(at.variable.Elem().Type()) {
		k.giveFrom(c, at.variable, out)
		return
	}
	box := c.partFor(at, nil, false)
	box.refresh()
	dynamic{}.giveHeld(c, spot{variable: box.variable.Elem(), tie: asBoxed, parent: box}, out)
	box.drop()
}

// isPartType reports whether Python has a variable of some type as a part, where no codec says.
func (c Conv) isPartType(t reflect.Type) bool {
	class := classOf[reflect.PointerTo(t)]
	switch {
	case class.isLive:
		return true
	case isError(t):
		return false
	case t.Kind() == reflect.Struct:
		return class.number != 0
	case t.Kind() == reflect.Slice && t.Elem() != reflect.TypeFor[time.Duration]() && !isContainer(t):
		return t.Elem() != reflect.TypeFor[byte]() && c.arrayForm() == facts.ListForm
	}
	return t.Kind() == reflect.Slice || t.Kind() == reflect.Map
}

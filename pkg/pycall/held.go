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
	takeInto(c *Call, v *value, variable reflect.Value)
	giveFrom(c *Call, variable reflect.Value, out *value)
	giveHeld(c *Call, at spot, out *value)
}

// In these, the variable is no T if T only stands in for a type that generated code cannot write.

func (k *Codec[T]) takeInto(c *Call, v *value, variable reflect.Value) {
	x := k.take(c, v)
	if variable.Type() == reflect.TypeFor[T]() {
		*(*T)(unsafe.Pointer(variable.UnsafeAddr())) = x
	} else {
		c.Assign(variable, reflect.ValueOf(new(x)).Elem())
	}
}

func (k *Codec[T]) giveFrom(c *Call, variable reflect.Value, out *value) {
	if variable.Type() == reflect.TypeFor[T]() {
		k.give(c, *(*T)(unsafe.Pointer(variable.UnsafeAddr())), out)
		return
	}
	x := new(T)
	c.Assign(reflect.ValueOf(x).Elem(), variable)
	k.give(c, *x, out)
}

func (k *Codec[T]) giveHeld(c *Call, at spot, out *value) {
	if k.hold != nil {
		k.hold(c, at, out)
	} else {
		k.giveFrom(c, at.variable, out)
	}
}

// ReturnHeld makes a field of the receiver, or a package variable, the result.
func (k *Codec[T]) ReturnHeld(c *Call, variable reflect.Value) {
	if c.param = nil; !variable.IsValid() {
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
func (c *Call) partFor(at spot, live *liveness, byValue bool) *part {
	if c.fn.Stored && at.parent == nil && c.ticket != nil && len(c.ticket.Uses) > 0 {
		at.holder = c.ticket.Uses[len(c.ticket.Uses)-1].Object
	}
	return partAt(at, live, byValue)
}

// holdStruct gives one as an instance of a class.
func (c *Call) holdStruct(at spot, class int, byValue bool, out *value) {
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
func (c *Call) holdArray(at spot, b block, out *value) {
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

// holdBoxed gives what an interface holds as a part, and reports whether it is a struct or a container that can be one.
func (c *Call) holdBoxed(at spot, out *value) bool {
	if at.variable.Kind() != reflect.Interface || at.variable.IsNil() || !c.isPartType(at.variable.Elem().Type()) {
		return false
	}
	box := c.partFor(at, nil, false)
	box.refresh()
	dynamic{}.giveHeld(c, spot{variable: box.variable.Elem(), tie: asBoxed, parent: box}, out)
	handles.Lock()
	defer handles.Unlock()
	box.release()
	return true
}

// isPartType reports whether Python has a variable of some type as a part, where no codec says.
func (c *Call) isPartType(t reflect.Type) bool {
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

// dynamic is the itemCodec of a container that came inside an interface, or holds numbers.
type dynamic struct{}

var dynamicContents = &contents{key: dynamicKey{}, elem: dynamic{}, mode: facts.Plain}

func (dynamic) giveFrom(c *Call, variable reflect.Value, out *value) {
	if shape, _ := unnest(variable.Type()); len(shape) > 1 && isNumbers(variable.Type()) {
		b := blockOf(variable.Type())
		c.shareCopy(c.packed(variableOf(variable).Addr().UnsafePointer(), b.dtype, b.shape...), 0, out)
		return
	}
	c.giveAny(&descent{root: variable}, variable, 0, out)
}

func (d dynamic) giveHeld(c *Call, at spot, out *value) {
	t := at.variable.Type()
	class := classOf[reflect.PointerTo(t)]
	switch {
	case t.Kind() == reflect.Interface:
		if !c.holdBoxed(at, out) {
			d.giveFrom(c, at.variable, out)
		}
	case isNumbers(t) && t.Kind() == reflect.Array && !class.isLive && t.Elem() != reflect.TypeFor[byte]():
		c.holdNumbers(at, blockOf(t), out)
	case !c.isPartType(t):
		d.giveFrom(c, at.variable, out)
	case t.Kind() == reflect.Struct:
		c.holdStruct(at, class.number, class.byValue || at.tie == asBoxed, out)
	case class.isLive:
		c.giveLive(at, class.contents, class.number, out)
	case class.contents != nil:
		c.giveLive(at, class.contents, 0, out)
	default:
		c.giveLive(at, dynamicContents, 0, out)
	}
}

// holdNumbers is holdArray, unless a directive asks for lists.
func (c *Call) holdNumbers(at spot, b block, out *value) {
	if c.arrayForm() == facts.ListForm {
		c.giveLive(at, dynamicContents, 0, out)
	} else {
		c.holdArray(at, b, out)
	}
}

// isNumbers reports whether t is a number, or nested arrays of them.
func isNumbers(t reflect.Type) bool {
	_, number := unnest(t)
	_, is := dtypeOf(number)
	return is && number != reflect.TypeFor[time.Duration]()
}

func (d dynamic) takeInto(c *Call, v *value, variable reflect.Value) {
	t := variable.Type()
	if v.kind == kindObject && c.takeLive(v, variable) {
		return
	}
	switch items := v.items(); {
	case isNumbers(t) && t.Kind() == reflect.Array:
		if v.kind == kindBytes {
			v = c.ask(hookAny, v, "", facts.Own)
		}
		c.fill(unsafe.Slice((*byte)(variable.Addr().UnsafePointer()), t.Size()), v, blockOf(t))
	case isNumbers(t):
		enumCheck(t)(c, v)
		c.takeNumber(v, blockOf(t).dtype, variable.Addr().UnsafePointer())
	case t.Kind() == reflect.Slice && v.isSequence():
		variable.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i := range items {
			d.takeInto(c, &items[i], variable.Index(i))
		}
	case t.Kind() == reflect.Map && v.kind == kindDict:
		variable.Set(c.takeEntries(items, t, dynamicContents))
	default:
		c.takeAnyAs(v, variable)
	}
}

// takeAnyAs sets a variable to what an any would make of a value, if that fits.
func (c *Call) takeAnyAs(v *value, variable reflect.Value) {
	t := variable.Type()
	switch x := reflect.ValueOf(c.takeAny(v)); {
	case !x.IsValid() && (t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer || isSliceOrMap(t.Kind())):
		variable.SetZero()
	case x.IsValid() && x.Type().AssignableTo(t):
		variable.Set(x)
	case x.Kind() == reflect.String && t.Kind() == reflect.String:
		variable.SetString(x.String())
	case x.Kind() == reflect.Pointer && x.Type().Elem() == t:
		variable.Set(x.Elem())
	default:
		c.failType("a Go "+t.String(), v)
	}
}

// dynamicKey is dynamic for the keys of a map.
type dynamicKey struct{ dynamic }

func (d dynamicKey) takeInto(c *Call, v *value, variable reflect.Value) {
	if variable.Type() != reflect.TypeFor[any]() {
		d.dynamic.takeInto(c, v, variable)
		return
	}
	key := c.takeAnyKey(v)
	variable.Set(reflect.ValueOf(&key).Elem())
}

func (dynamicKey) giveFrom(c *Call, variable reflect.Value, out *value) {
	c.giveAnyKey(&descent{root: variable}, variable, 0, out)
}

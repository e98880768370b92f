package pycall

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Contents says how to convert the items of a container.
type Contents struct {
	Key, Elem ItemCodec
	Mode      facts.Mode      // the mode in which C reads the items
	Records   *strided.Layout // nil unless the items are structs or arrays that hold only numbers
}

// An ItemCodec converts a variable whose type is known only at run time.
type ItemCodec interface {
	TakeInto(c Conv, v *wire.Value, variable reflect.Value)
	GiveFrom(c Conv, variable reflect.Value, out *wire.Value)
	GiveHeld(c Conv, at handles.Location, out *wire.Value)
}

// TakeInto converts v, and stores it in a variable whose type is T or has T as its stand-in.
func (k *Codec[T]) TakeInto(c Conv, v *wire.Value, variable reflect.Value) {
	x := k.FromPython(c, v)
	if p := addressIfOfType(variable, reflect.TypeFor[T]()); p != nil {
		*(*T)(p) = x
	} else {
		storeAsStandIn(c, variable, new(x))
	}
}

// GiveFrom gives the value of such a variable.
func (k *Codec[T]) GiveFrom(c Conv, variable reflect.Value, out *wire.Value) {
	k.ToPython(c, *(*T)(addressAs(c, variable, reflect.TypeFor[T]())), out)
}

// GiveHeld gives a variable that Go goes on holding: as a part if the type has those, and otherwise as a value.
//
//go:noinline
func (k *Codec[T]) GiveHeld(c Conv, at handles.Location, out *wire.Value) {
	if k.Hold != nil {
		k.Hold(c, at, out)
	} else {
		k.GiveFrom(c, at.Variable, out)
	}
}

// ReturnHeld makes a field of the receiver, or a package variable, the result.
//
//go:noinline
func (k *Codec[T]) ReturnHeld(call *Call, variable reflect.Value) { returnHeld(call, k, variable) }

// A codec's methods are compiled again for each of a library's types, so what needs no T is kept out of them.

//go:noinline
func addressIfOfType(variable reflect.Value, t reflect.Type) unsafe.Pointer {
	if variable.Type() != t {
		return nil
	}
	return unsafe.Pointer(variable.UnsafeAddr())
}

//go:noinline
func storeAsStandIn(c Conv, variable reflect.Value, pointer any) {
	assignStandIn(c, variable, reflect.ValueOf(pointer).Elem())
}

// addressAs returns the address of a variable of type t, or else of a copy that has t as its stand-in.
func addressAs(c Conv, variable reflect.Value, t reflect.Type) unsafe.Pointer {
	if p := addressIfOfType(variable, t); p != nil {
		return p
	}
	standIn := reflect.New(t)
	assignStandIn(c, standIn.Elem(), variable)
	return standIn.UnsafePointer()
}

func returnHeld(call *Call, k ItemCodec, variable reflect.Value) {
	c := call.ForResult()
	if !variable.IsValid() {
		c.FailType("an object of its own class", c.Arg(0))
	}
	if c.Fn.Returns.Optional && reflection.IsNilContainer(variable.Interface()) {
		return
	}
	at := handles.Location{Variable: variable, Link: handles.AsField}
	// A field that is promoted through a pointer is not inside the receiver.
	if o := c.Receiver; o != nil && o.Part != nil {
		if reflection.SpanAt(o.Part.Variable).Holds(reflection.AddressOf(variable)) {
			at.Parent = o.Part
		}
	}
	k.GiveHeld(c, at, c.Next)
}

// ViewInfo is what a part needs to be a container to Python.
type ViewInfo struct {
	*Contents
	Class int
	Fn    *Function // stands for it in messages, and chooses the form of the arrays in it
}

// IsLike implements [handles.Container].
func (info *ViewInfo) IsLike(other handles.Container) bool {
	return info.Contents == other.(*ViewInfo).Contents && info.Class == other.(*ViewInfo).Class
}

// ViewInfoOf returns the ViewInfo of a part that is a view.
func ViewInfoOf(p *handles.Part) *ViewInfo { return p.Live.(*ViewInfo) }

// LivePart returns the container that an argument is a view of, or nil.
func LivePart(c Conv, v *wire.Value) *handles.Part {
	if v.Kind != wire.KindObject {
		return nil
	}
	if p := c.Object(v).Part; p != nil && p.Live != nil {
		return p
	}
	return nil
}

// ReplaceViewWithCopy replaces a view by a list, a dict, a set or an array. What the function writes to that goes back
// to the view.
func ReplaceViewWithCopy(c Conv, v *wire.Value) {
	mode := c.Param.Mode
	if mode != facts.Plain {
		mode = facts.Own
	}
	plain := c.CallHook(wire.HookPlain, v, "", mode)
	if plain.Kind != wire.KindTensor {
		plain.Source = v.Source
	}
	*v = *plain
}

// CanHold reports whether the elements of a container last for as long as Go points to them, and are no argument's.
func CanHold(c Conv, container reflect.Value) bool {
	if container.Kind() != reflect.Slice {
		return true
	}
	s := reflection.SpanOf(container)
	return s.Low() == s.High() || memory.IsGos(s.First) && c.Loans.Find(s.Low(), s.High()) == nil
}

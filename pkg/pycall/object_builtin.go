package pycall

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// These serve the methods that all Go objects have in Python.
func init() {
	self := PlainParam("self")
	inherit := Builtin(":inherit", "a fork", inherit, PythonParam("self"))
	inherit.OnlyHandles = true
	Register(inherit, Builtin(":as error", "reading an error", errorOfClass, self, PlainParam("class")))

	for _, fn := range []*Function{
		Builtin(":identity", "==", identity, self),
		Builtin(":hash", "hash()", hashOf, self),
		Builtin(":implements", "isinstance()", implements, self, PlainParam("interface")),
	} {
		fn.takesBroken = true
		Register(fn)
	}
}

// identity gives the address of an object's Go value, or else its handle.
func identity(c Conv) {
	c = c.ForArg(0)
	if c.Arg(0).Kind != wire.KindObject {
		c.FailType("a Go object", c.Arg(0))
	}
	address := uintptr(c.Arg(0).Word)
	o := c.Object(c.Arg(0))
	if o.Part != nil && o.Part.Mirror != nil {
		address = o.Part.Identity // which all the mirrors of one entry have
	} else if v := reflect.ValueOf(o.Value); v.Kind() == reflect.Pointer {
		address = v.Pointer()
	}
	Number[uint64]().Return(c.Call, uint64(address))
}

// hashOf gives what identity first did, since a part may move while it is the key of a dict.
func hashOf(c Conv) {
	if v := c.Arg(0); v.Kind == wire.KindObject && c.lookUp(v).Part != nil {
		Number[uint64]().Return(c.Call, uint64(c.lookUp(v).Part.Identity))
	} else {
		identity(c)
	}
}

// implements gives whether a Go object, or else the class with a number, implements the interface with another.
func implements(c Conv) {
	iface, v := Classes[Number[int]().Arg(c.Call, 1)].t, c.Arg(0)
	if v.Kind == wire.KindObject {
		Number[bool]().Return(c.Call, reflect.TypeOf(c.Object(v).Value).Implements(iface))
	} else {
		Number[bool]().Return(c.Call, Classes[Number[int]().Arg(c.Call, 0)].implements(iface))
	}
}

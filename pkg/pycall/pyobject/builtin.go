package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// These serve the methods that all Go objects have in Python.
func init() {
	self := pycall.PlainParam("self")
	afterFork := pycall.Builtin(":inherit", "a fork", inherit, pycall.PythonParam("self"))
	afterFork.OnlyHandles = true
	pycall.Register(afterFork)
	pycall.Register(pycall.Builtin(":as error", "reading an error", errorOfClass, self, pycall.PlainParam("class")))

	for _, fn := range []*pycall.Function{
		pycall.Builtin(":identity", "==", identity, self),
		pycall.Builtin(":hash", "hash()", hashOf, self),
		pycall.Builtin(":implements", "isinstance()", implements, self, pycall.PlainParam("interface")),
	} {
		fn.TakesBroken = true
		pycall.Register(fn)
	}
}

// identity gives the address of an object's Go value, or else its handle.
func identity(c pycall.Conv) {
	c = c.ForArg(0)
	if c.Arg(0).Kind != wire.KindObject {
		c.FailType("a Go object", c.Arg(0))
	}
	address := uintptr(c.Arg(0).Word)
	o := c.Object(c.Arg(0))
	if o.Part != nil && o.Part.Mirror != nil {
		address = o.Part.Identity // all the mirrors of one entry have the same
	} else if v := reflect.ValueOf(o.Value); v.Kind() == reflect.Pointer {
		address = v.Pointer()
	}
	pyvalue.Number[uint64]().Return(c.Call, uint64(address))
}

// hashOf is identity, except that a part keeps its first address, since it may move while it is the key of a dict.
func hashOf(c pycall.Conv) {
	if v := c.Arg(0); v.Kind == wire.KindObject && c.LookUp(v).Part != nil {
		pyvalue.Number[uint64]().Return(c.Call, uint64(c.LookUp(v).Part.Identity))
	} else {
		identity(c)
	}
}

// implements gives whether its first argument, a Go object or the number of a class, implements the interface whose
// number is the second.
func implements(c pycall.Conv) {
	iface := classes[pyvalue.Number[int]().Arg(c.Call, 1)].t
	if v := c.Arg(0); v.Kind == wire.KindObject {
		pyvalue.Number[bool]().Return(c.Call, reflect.TypeOf(c.Object(v).Value).Implements(iface))
	} else {
		pyvalue.Number[bool]().Return(c.Call, classes[pyvalue.Number[int]().Arg(c.Call, 0)].implements(iface))
	}
}

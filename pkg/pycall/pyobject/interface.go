package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// An implementer makes a Python object a value of one Go interface. Package pycallback has them.
type implementer interface {
	// Implement returns an argument as the interface, which has the given name. inGo is the argument as one of Go's
	// own values, or nil if it is none. A Python subclass may still override the methods of that.
	Implement(c pycall.Conv, v *wire.Value, name string, inGo any) any
	// Kept returns the value that Go still has for a Python object, or nil.
	Kept(source uintptr) any
}

// InterfaceClass says that the class with that number is the interface T. python is nil if only Go can implement it.
//
//go:noinline
func InterfaceClass[T any](number int, python implementer) {
	k := class{number: number, t: reflect.TypeFor[T](), python: python}
	k.takeInterface = func(c pycall.Conv, v *wire.Value, name string) any { return interfaceAs[T](c, v, name, k) }
	classes[number] = k
}

func init() {
	object := facts.Param{Name: "value", Mode: facts.Plain, Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}}
	class := pycall.PlainParam("interface")
	wrap := pycall.Builtin(":as interface", "an interface's constructor", asInterface, object, class)
	wrap.Returns = facts.Returns{} // for the arrays that the object's methods will get
	pycall.Register(wrap)
}

// asInterface gives a Go object that holds a Python one as an interface. An any can then take it.
func asInterface(c pycall.Conv) {
	k := classes[pyvalue.Number[int]().Arg(c.Call, 1)]
	c.GiveHandle(k.takeInterface(c.ForArg(0), c.Arg(0), k.t.Name()), false, k.number, c.Next)
}

// An Implementation is embedded in each Go value that stands for a Python object, and goes back as that object.
type Implementation struct{ InPython *capsule.Object }

// A proxied value is one that embeds an [Implementation].
type proxied interface{ pythonObject() *capsule.Object }

func (i *Implementation) pythonObject() *capsule.Object { return i.InPython }

// interfaceAs returns an argument as the interface T, which has the class k.
func interfaceAs[T any](c pycall.Conv, v *wire.Value, name string, k class) T {
	inGo, isGos := ObjectAs[T](c, v)
	if !isGos {
		inGo, isGos = namedAs[T](c, v, true)
	}
	if !isGos {
		inGo, isGos = foreignAs[T](c, v)
	}
	hasGoType, isSubclass := v.Kind == wire.KindObject || v.Class != 0, v.Flags&wire.FlagSubclass != 0
	switch {
	case isGos && !(hasGoType && isSubclass):
		return inGo
	case isGos && k.python == nil:
		refuseOverrides(c, v, k.t)
		return inGo
	case isGos:
		return k.python.Implement(c, v, name, inGo).(T)
	case hasGoType && !isSubclass || k.python == nil:
		FailInterface(c, v, name, k.t, "")
	}
	return k.python.Implement(c, v, name, nil).(T)
}

// FailInterface ends the call since an argument does not implement an interface. why is appended to the message.
func FailInterface(c pycall.Conv, v *wire.Value, name string, iface reflect.Type, why string) {
	if v.Kind != wire.KindObject && v.Class == 0 && iface != nil && namedClassesFor(iface) != "" {
		why += "; a plain value must say which Go type it is: wrap it in one of " + namedClassesFor(iface)
	}
	c.Fail(core.Errorf(core.TypeError, "want %s, got %v%s", name, v, why))
}

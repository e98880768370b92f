package pycall

import (
	"reflect"
	"unsafe"

	"github.com/go-python/gopy/gopyh"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// Classes are numbered in the order of the extension's list. The runtime package adds the first two.
const (
	iteratorClass = iota
	opaqueClass
)

// classOf has the class number of each pointer to a bound struct.
var classOf = map[reflect.Type]int{}

// Class says that a *T is an instance of the class with that number.
func Class[T any](number int) { classOf[reflect.TypeFor[*T]()] = number }

func init() {
	core.ReleaseObject = func(handle uintptr) {
		x := gopyh.VarFromHandle(gopyh.CGoHandle(handle), "")
		gopyh.DecRef(gopyh.CGoHandle(handle))
		if it, ok := x.(*iterator); ok {
			it.stop()
		}
		// Its size is unknown, and it may have been the last to hold a callable.
		core.CollectSoon(keptCallbacks.Load() > 0)
	}
}

// A held value is one that is no pointer to a bound struct, and came as an interface.
type held struct{ x any }

// object returns the Go value of an argument of kindObject.
func (c *Call) object(v *value) any {
	x := gopyh.VarFromHandle(gopyh.CGoHandle(v.word), "")
	if h, ok := x.(*held); ok {
		return h.x
	}
	return x
}

// ReturnHandle adds a result that one of gopy's constructors has registered.
func ReturnHandle[H ~int64](c *Call, handle H, class int) {
	c.giveHandle(gopyh.CGoHandle(handle), class, c.next)
}

func (c *Call) giveHandle(handle gopyh.CGoHandle, class int, out *value) {
	gopyh.IncRef(handle)
	owner := &allocate[core.Owner](c.frame, 1)[0]
	owner.Issue(core.OwnerGoObject, uintptr(handle))
	c.frame.hold(owner)
	*out = value{kind: kindObject, word: uint64(uintptr(unsafe.Pointer(owner))), count: uint64(class)}
}

// giveValue gives x as the class of its own type if it has one, and otherwise as the fallback.
func (c *Call) giveValue(x any, fallback int, out *value) {
	if isNil(x) {
		return
	}
	t := reflect.TypeOf(x)
	if class, ok := classOf[t]; ok {
		c.giveHandle(gopyh.Register("", x), class, out)
	} else if class, ok := classOf[reflect.PointerTo(t)]; ok {
		p := reflect.New(t)
		p.Elem().Set(reflect.ValueOf(x))
		c.giveHandle(gopyh.Register("", p.Interface()), class, out)
	} else {
		c.giveHandle(gopyh.Register("", &held{x}), fallback, out)
	}
}

func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// Object converts a pointer to a struct, or an interface, whose class has the given name and number.
// None is nil.
func Object[T any](name string, class int) *Codec[T] {
	required := Receiver[T](name)
	return &Codec[T]{
		take: func(c *Call, v *value) (x T) {
			if v.kind == kindNone {
				return x
			}
			return required.take(c, v)
		},
		give: func(c *Call, x T, out *value) { c.giveValue(x, class, out) },
	}
}

// Receiver is [Object] for self, which is never None.
func Receiver[T any](name string) *Codec[T] {
	return &Codec[T]{take: func(c *Call, v *value) T {
		var x any
		if v.kind == kindObject {
			x = c.object(v)
		}
		typed, ok := x.(T)
		if !ok {
			c.failType(name, v)
		}
		return typed
	}}
}

// Struct converts a struct that is passed by value.
func Struct[T any](name string, class int) *Codec[T] {
	pointer := Receiver[*T](name)
	return &Codec[T]{
		take: func(c *Call, v *value) T { return *pointer.take(c, v) },
		give: func(c *Call, x T, out *value) { c.giveValue(&x, class, out) },
	}
}

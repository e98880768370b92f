package pyobject

import (
	"reflect"
	"runtime"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Object converts a pointer to a struct, or an interface, whose class has the given name and number.
// None is nil.
//
//go:noinline
func Object[T any](name string, class int) *pycall.Codec[T] {
	isInterface := reflect.TypeFor[T]().Kind() == reflect.Interface
	take := func(c pycall.Conv, v *wire.Value) T {
		if isInterface && v.Kind != wire.KindNone {
			return interfaceAs[T](c, v, name, classes[class])
		}
		x, ok := ObjectAs[T](c, structOfDict(c, v, class))
		if !ok && v.Kind != wire.KindNone {
			x, ok = foreignAs[T](c, v)
			if !ok {
				c.FailType(name, v)
			}
		}
		return x
	}
	k := &pycall.Codec[T]{
		FromPython: func(c pycall.Conv, v *wire.Value) T {
			x := take(c, v)
			if v.Kind != wire.KindObject || foreigns == nil {
				return x
			}
			if library := foreignOf(reflect.TypeFor[T]()); library != nil {
				return library.Own(c, x).(T)
			}
			return x
		},
		ToPython: func(c pycall.Conv, x T, out *wire.Value) { GiveValue(c, x, class, out) },
	}
	if isInterface {
		k.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) { holdBoxed(c, at, k, out) }
	}
	return k
}

// Struct converts a struct that is passed by value.
//
//go:noinline
func Struct[T any](name string, class int) *pycall.Codec[T] {
	byValue := func() bool { return class < len(handles.Structs) && handles.Structs[class].ByValue }
	return &pycall.Codec[T]{
		FromPython: func(c pycall.Conv, v *wire.Value) T {
			if v.Kind != wire.KindObject {
				if p, ok := foreignAs[*T](c, v); ok {
					return *p
				}
			}
			p, o := pycall.PointerOf[*T](c, structOfDict(c, v, class), name)
			c.Adopt(o)
			return *p
		},
		ToPython: func(c pycall.Conv, x T, out *wire.Value) {
			arrays.CopyAt(c, reflect.ValueOf(&x).Elem())
			c.GiveHandle(&x, byValue(), class, out)
		},
		Share: func(c pycall.Conv, s []T, out []wire.Value) {
			shareStructs(c, func(i int) any { return &s[i] }, byValue(), class, out)
		},
		Hold: func(c pycall.Conv, at handles.Location, out *wire.Value) {
			HoldStruct(c, at, class, byValue(), out)
		},
		Store: func(c pycall.Conv, x T, v *wire.Value) bool {
			if v.Kind != wire.KindObject {
				return false
			}
			p, _ := pycall.PointerOf[*T](c, v, name)
			*p = x
			return true
		},
	}
}

// shareStructs gives the struct that a function points to for each item of out.
func shareStructs(c pycall.Conv, pointer func(i int) any, byValue bool, class int, out []wire.Value) {
	if arrays.Reuses(c) {
		for i := range out {
			arrays.CopyAt(c, reflect.ValueOf(pointer(i)).Elem())
		}
	}
	c.GiveHandles(pointer, byValue, class, out)
}

// ObjectAs returns an argument as a T, if it is a Go object that can be one. Go may keep it from then on.
func ObjectAs[T any](c pycall.Conv, v *wire.Value) (x T, ok bool) {
	if v.Kind != wire.KindObject {
		return x, false
	}
	o, t := c.Object(v), reflect.TypeFor[T]()
	switch p := o.Part; {
	case t.Kind() != reflect.Interface || !o.ByValue:
	case v.Flags&wire.FlagStandsIn != 0: // it came in a runtime.ref, so Go is to get the pointer
	case p == nil || p.Live == nil:
		x, ok = reflect.ValueOf(o.Value).Elem().Interface().(T)
	case p.Variable.Type().Implements(t):
		x, ok = containerOf(c, p).Interface().(T)
	}
	if !ok {
		x, ok = o.Value.(T)
	}
	if ok {
		c.Adopt(o)
	}
	return x, ok
}

// GoValueAs is [ObjectAs] that also takes named values. Go would not call methods that a Python subclass overrides, so
// it refuses such an argument.
func GoValueAs[T any](c pycall.Conv, v *wire.Value) (T, bool) {
	x, ok := ObjectAs[T](c, v)
	if !ok {
		x, ok = namedAs[T](c, v, false)
	}
	if t := reflect.TypeFor[T](); ok && t.Kind() == reflect.Interface && v.Flags&wire.FlagSubclass != 0 {
		refuseOverrides(c, v, t)
	}
	return x, ok
}

// refuseOverrides fails if an object's Python class replaces a method that Go may call through an interface.
func refuseOverrides(c pycall.Conv, v *wire.Value, iface reflect.Type) {
	methods := make([]string, iface.NumMethod())
	for i := range methods {
		methods[i] = iface.Method(i).Name
	}
	c.CallHook(wire.HookOverrides, v, strings.Join(methods, " "), facts.Plain)
}

// GiveValue gives x as the class of its own type if it has one, and otherwise as the fallback.
func GiveValue(c pycall.Conv, x any, fallback int, out *wire.Value) {
	if reflection.IsNil(x) {
		return
	}
	if p, ok := x.(proxied); ok {
		c.GiveObject(p.pythonObject().Retain().Detach(), out)
		runtime.KeepAlive(p)
		return
	}
	if failures.IsExceptional(x) {
		giveError(c, x.(error), out)
		return
	}
	t := reflect.TypeOf(x)
	if fallback < len(handles.Structs) && t == handles.Structs[fallback].Pointer {
		c.GiveHandle(arrays.CopyInside(c, x), false, fallback, out)
	} else if class, ok := classOf[t]; ok {
		givePointer(c, arrays.CopyInside(c, x), class, out)
	} else if class, ok := classOf[reflect.PointerTo(t)]; !ok {
		c.GiveHandle(arrays.CopyInside(c, x), false, fallback, out)
	} else if class.give != nil {
		class.give(c, x, out)
	} else if class.contents != nil {
		giveOwnLive(c, reflection.VariableOf(reflect.ValueOf(x)), class.contents, 0, out)
	} else {
		giveByValue(c, x, class.number, out)
	}
}

// giveByValue gives a copy of x as an object that goes back into an interface as a value, rather than as a pointer.
func giveByValue(c pycall.Conv, x any, class int, out *wire.Value) {
	variable := reflection.VariableOf(reflect.ValueOf(arrays.CopyInside(c, x)))
	c.GiveHandle(variable.Addr().Interface(), true, class, out)
}

// givePointer gives a pointer to a value that has a class.
func givePointer(c pycall.Conv, pointer any, k class, out *wire.Value) {
	if k.contents != nil {
		givePointee(c, reflect.ValueOf(pointer), k, out)
	} else {
		c.GiveHandle(pointer, false, k.number, out)
	}
}

package pycall

import (
	"reflect"
	"runtime"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// ObjectAs returns an argument as a T, if it is a Go object that can be one. Go may keep it from then on.
func ObjectAs[T any](c Conv, v *wire.Value) (x T, ok bool) {
	if v.Kind != wire.KindObject {
		return x, false
	}
	o, t := c.Object(v), reflect.TypeFor[T]()
	switch p := o.Part; {
	case t.Kind() != reflect.Interface || !o.ByValue:
	case p == nil || p.Live == nil:
		x, ok = reflect.ValueOf(o.Value).Elem().Interface().(T)
	case p.Variable.Type().Implements(t):
		x, ok = c.containerOf(p).Interface().(T)
	}
	if !ok {
		x, ok = o.Value.(T)
	}
	if ok {
		c.adopt(o)
	}
	return x, ok
}

// GoValueAs is ObjectAs, also for a plain value that has a class, where Go would pass over any methods written in Python.
func GoValueAs[T any](c Conv, v *wire.Value) (T, bool) {
	x, ok := ObjectAs[T](c, v)
	if !ok {
		x, ok = namedAs[T](c, v, false)
	}
	if t := reflect.TypeFor[T](); ok && t.Kind() == reflect.Interface && v.Flags&wire.FlagSubclass != 0 {
		c.refuseOverrides(v, t)
	}
	return x, ok
}

// refuseOverrides fails if an object's Python class replaces a method that Go may call through an interface.
func (c Conv) refuseOverrides(v *wire.Value, iface reflect.Type) {
	methods := make([]string, iface.NumMethod())
	for i := range methods {
		methods[i] = iface.Method(i).Name
	}
	c.CallHook(wire.HookOverrides, v, strings.Join(methods, " "), facts.Plain)
}

// GiveValue gives x as the class of its own type if it has one, and otherwise as the fallback.
func (c Conv) GiveValue(x any, fallback int, out *wire.Value) {
	if reflection.IsNil(x) {
		return
	}
	if p, ok := x.(proxied); ok {
		c.GiveObject(p.pythonObject().Retain().Detach(), out)
		runtime.KeepAlive(p)
		return
	}
	if failures.IsExceptional(x) {
		c.giveError(x.(error), out)
		return
	}
	t := reflect.TypeOf(x)
	if fallback < len(handles.Structs) && t == handles.Structs[fallback].Pointer {
		c.GiveHandle(c.copyInside(x), false, fallback, out)
	} else if class, ok := ClassOf[t]; ok {
		c.givePointer(c.copyInside(x), class, out)
	} else if class, ok := ClassOf[reflect.PointerTo(t)]; !ok {
		c.GiveHandle(c.copyInside(x), false, fallback, out)
	} else if class.give != nil {
		class.give(c, x, out)
	} else if class.contents != nil {
		c.giveOwnLive(reflection.VariableOf(reflect.ValueOf(x)), class.contents, 0, out)
	} else {
		c.GiveHandle(reflection.VariableOf(reflect.ValueOf(c.copyInside(x))).Addr().Interface(), true, class.Number, out)
	}
}

// givePointer gives a pointer to a value that has a class.
func (c Conv) givePointer(pointer any, k class, out *wire.Value) {
	if k.contents != nil {
		c.givePointee(reflect.ValueOf(pointer), k, out)
	} else {
		c.GiveHandle(pointer, false, k.Number, out)
	}
}

// Object converts a pointer to a struct, or an interface, whose class has the given name and number.
// None is nil.
func Object[T any](name string, class int) *Codec[T] {
	isInterface := reflect.TypeFor[T]().Kind() == reflect.Interface
	take := func(c Conv, v *wire.Value) T {
		if isInterface && v.Kind != wire.KindNone {
			return interfaceAs[T](c, v, name, Classes[class])
		}
		x, ok := ObjectAs[T](c, v)
		if !ok && v.Kind != wire.KindNone {
			if x, ok = foreignAs[T](c, v); !ok {
				c.FailType(name, v)
			}
		}
		return x
	}
	k := &Codec[T]{
		FromPython: func(c Conv, v *wire.Value) T {
			x := take(c, v)
			if v.Kind != wire.KindObject || foreigns == nil {
				return x
			}
			if library := foreignOf(reflect.TypeFor[T]()); library != nil {
				return library.Own(c, x).(T)
			}
			return x
		},
		ToPython: func(c Conv, x T, out *wire.Value) { c.GiveValue(x, class, out) },
	}
	if isInterface {
		k.Hold = func(c Conv, at handles.Location, out *wire.Value) { c.holdBoxed(at, k, out) }
	}
	return k
}

// Struct converts a struct that is passed by value.
func Struct[T any](name string, class int) *Codec[T] {
	byValue := func() bool { return class < len(handles.Structs) && handles.Structs[class].ByValue }
	share := func(c Conv, p *T, out *wire.Value) {
		if c.reuses() {
			c.copyAt(reflect.ValueOf(p).Elem())
		}
		c.GiveHandle(p, byValue(), class, out)
	}
	return &Codec[T]{
		FromPython: func(c Conv, v *wire.Value) T {
			if v.Kind != wire.KindObject {
				if p, ok := foreignAs[*T](c, v); ok {
					return *p
				}
			}
			p, o := PointerOf[*T](c, v, name)
			c.adopt(o)
			return *p
		},
		ToPython: func(c Conv, x T, out *wire.Value) { share(c, &x, out) },
		Share:    share,
		Hold:     func(c Conv, at handles.Location, out *wire.Value) { c.HoldStruct(at, class, byValue(), out) },
		Store: func(c Conv, x T, v *wire.Value) bool {
			if v.Kind != wire.KindObject {
				return false
			}
			p, _ := PointerOf[*T](c, v, name)
			*p = x
			return true
		},
	}
}

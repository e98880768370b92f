package pycall

import (
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An object is what a handle stands for.
type object struct {
	turns.Object // its Value is a pointer, if it is a struct that has a class
	handle       handle
	onFree       func() // is called once Python has dropped it, unless it is nil
	byValue      bool   // an interface holds the struct, and not that pointer
	part         *part  // that it is, or nil

	servants atomic.Pointer[[]*goroutine.Crew]
	settings atomic.Pointer[[]string] // the package variables that it is, or is part of
}

// object returns the one that a value of kindObject stands for, ready for use.
func (c Conv) object(v *value) *object {
	o := c.lookUp(v)
	if o.part != nil && v.flags&flagAttended == 0 {
		v.flags |= flagAttended
		c.attend(o.part)
	}
	return o
}

// lookUp is object for a call that does not have its turn yet.
func (c Conv) lookUp(v *value) *object {
	first := v == c.arg(0)
	if first && c.receiver != nil {
		return c.receiver
	}
	o := handle(v.word).object()
	if o == nil {
		c.fail(core.Errorf(core.TypeError, "another thread has initialised the object again"))
	}
	if first {
		c.receiver = o
	}
	return o
}

// objectAs returns an argument as a T, if it is a Go object that can be one. Go may keep it from then on.
func objectAs[T any](c Conv, v *value) (x T, ok bool) {
	if v.kind != kindObject {
		return x, false
	}
	o, t := c.object(v), reflect.TypeFor[T]()
	switch p := o.part; {
	case t.Kind() != reflect.Interface || !o.byValue:
	case p == nil || p.live == nil:
		x, ok = reflect.ValueOf(o.Value).Elem().Interface().(T)
	case p.variable.Type().Implements(t):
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

// goValueAs is objectAs, also for a plain value that has a class, where Go would pass over any methods written in Python.
func goValueAs[T any](c Conv, v *value) (T, bool) {
	x, ok := objectAs[T](c, v)
	if !ok {
		x, ok = plainAs[T](c, v, false)
	}
	if t := reflect.TypeFor[T](); ok && t.Kind() == reflect.Interface && v.flags&flagSubclass != 0 {
		c.refuseOverrides(v, t)
	}
	return x, ok
}

// adopt relates an object to those of the call behind a callback or an iterator, if there is one.
func (c Conv) adopt(o *object) {
	if c.policy.origin != nil {
		c.policy.origin.Adopt(&o.Object)
	}
}

// refuseOverrides fails if an object's Python class replaces a method that Go may call through an interface.
func (c Conv) refuseOverrides(v *value, iface reflect.Type) {
	methods := make([]string, iface.NumMethod())
	for i := range methods {
		methods[i] = iface.Method(i).Name
	}
	c.ask(hookOverrides, v, strings.Join(methods, " "), facts.Plain)
}

func (c Conv) giveHandle(x any, byValue bool, class int, out *value) handle {
	h := issue(x, byValue)
	c.giveIssued(h, x, class, out)
	if c.policy.origin != nil {
		c.adopt(h.object())
	} else if c.ticket != nil && c.ticket.HasRelatedResults() {
		c.ticket.Relate(&h.object().Object)
	}
	if c.receiver != nil && c.receiver.servants.Load() != nil {
		h.object().servants.Store(c.receiver.servants.Load()) // as a pool's serve its futures
	}
	if settings := c.settingsOfResults(); settings != nil {
		h.object().settings.Store(settings)
	}
	return h
}

func (c Conv) giveIssued(h handle, x any, class int, out *value) {
	given := &allocate[reference](c.frame, 1)[0]
	given.owner.Issue(core.OwnerGoObject, uintptr(h))
	c.frame.own(&given.owner)
	if given.class = uint32(class); class < len(structs) && reflect.TypeOf(x) == structs[class].pointer {
		given.fields = reflect.ValueOf(x).Pointer()
	}
	*out = value{kind: kindObject, word: uint64(uintptr(unsafe.Pointer(given)))}
}

// giveValue gives x as the class of its own type if it has one, and otherwise as the fallback.
func (c Conv) giveValue(x any, fallback int, out *value) {
	if isNil(x) {
		return
	}
	if p, ok := x.(proxied); ok {
		c.giveObject(p.pythonObject().Retain().Detach(), out)
		runtime.KeepAlive(p)
		return
	}
	if isExceptional(x) {
		c.giveError(x.(error), out)
		return
	}
	t := reflect.TypeOf(x)
	if fallback < len(structs) && t == structs[fallback].pointer {
		c.giveHandle(c.detachInside(x), false, fallback, out)
	} else if class, ok := classOf[t]; ok {
		c.givePointer(c.detachInside(x), class, out)
	} else if class, ok := classOf[reflect.PointerTo(t)]; !ok {
		c.giveHandle(c.detachInside(x), false, fallback, out)
	} else if class.give != nil {
		class.give(c, x, out)
	} else if class.contents != nil {
		c.giveOwnLive(variableOf(reflect.ValueOf(x)), class.contents, 0, out)
	} else {
		c.giveHandle(variableOf(reflect.ValueOf(c.detachInside(x))).Addr().Interface(), true, class.number, out)
	}
}

// givePointer gives a pointer to a value that has a class.
func (c Conv) givePointer(pointer any, k class, out *value) {
	if k.contents != nil {
		c.givePointee(reflect.ValueOf(pointer), k, out)
	} else {
		c.giveHandle(pointer, false, k.number, out)
	}
}

func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// Object converts a pointer to a struct, or an interface, whose class has the given name and number.
// None is nil.
func Object[T any](name string, class int) *Codec[T] {
	isInterface := reflect.TypeFor[T]().Kind() == reflect.Interface
	take := func(c Conv, v *value) T {
		if isInterface && v.kind != kindNone {
			return interfaceAs[T](c, v, name, classes[class])
		}
		x, ok := objectAs[T](c, v)
		if !ok && v.kind != kindNone {
			if x, ok = foreignAs[T](c, v); !ok {
				c.failType(name, v)
			}
		}
		return x
	}
	k := &Codec[T]{
		take: func(c Conv, v *value) T {
			x := take(c, v)
			if v.kind != kindObject || foreigns == nil {
				return x
			}
			if library := foreignOf(reflect.TypeFor[T]()); library != nil {
				return library.own(c, x).(T)
			}
			return x
		},
		give: func(c Conv, x T, out *value) { c.giveValue(x, class, out) },
	}
	if isInterface {
		k.hold = func(c Conv, at spot, out *value) { c.holdBoxed(at, k, out) }
	}
	return k
}

// pointerOf returns an argument's own Go value, which must be a T.
func pointerOf[T any](c Conv, v *value, name string) (x T, o *object) {
	ok := v.kind == kindObject
	if ok {
		o = c.object(v)
		x, ok = o.Value.(T)
	}
	if !ok {
		c.failType(name, v)
	}
	return x, o
}

// Receiver converts self.
func Receiver[T any](name string) *Codec[T] {
	return &Codec[T]{take: func(c Conv, v *value) T {
		x, _ := pointerOf[T](c, v, name)
		return x
	}}
}

// Struct converts a struct that is passed by value.
func Struct[T any](name string, class int) *Codec[T] {
	byValue := func() bool { return class < len(structs) && structs[class].byValue }
	share := func(c Conv, p *T, out *value) {
		if c.reuses() {
			c.detachAt(reflect.ValueOf(p).Elem())
		}
		c.giveHandle(p, byValue(), class, out)
	}
	return &Codec[T]{
		take: func(c Conv, v *value) T {
			if v.kind != kindObject {
				if p, ok := foreignAs[*T](c, v); ok {
					return *p
				}
			}
			p, o := pointerOf[*T](c, v, name)
			c.adopt(o)
			return *p
		},
		give:  func(c Conv, x T, out *value) { share(c, &x, out) },
		share: share,
		hold:  func(c Conv, at spot, out *value) { c.holdStruct(at, class, byValue(), out) },
		store: func(c Conv, x T, v *value) bool {
			if v.kind != kindObject {
				return false
			}
			p, _ := pointerOf[*T](c, v, name)
			*p = x
			return true
		},
	}
}

package pycall

import (
	"bytes"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An object is what a handle stands for.
type object struct {
	turns.Object // its Value is a pointer, if it is a struct that has a class
	handle       handle
	lease        *lease      // on the call that returned it beside an iterator, or nil
	byValue      bool        // an interface holds the struct, and not that pointer
	copied       atomic.Bool // it is a copy of a field or a variable, or part of one, so changing it changes nothing in Go
}

// object looks up a value of kindObject.
func (c *Call) object(v *value) *object {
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
func objectAs[T any](c *Call, v *value) (x T, ok bool) {
	if v.kind != kindObject {
		return x, false
	}
	o, t := c.object(v), reflect.TypeFor[T]()
	if t.Kind() == reflect.Interface && o.byValue {
		x, ok = reflect.ValueOf(o.Value).Elem().Interface().(T)
	}
	if !ok {
		x, ok = o.Value.(T)
		o.copied.CompareAndSwap(true, false)
	}
	if ok {
		c.adopt(o)
	}
	return x, ok
}

// goValueAs is objectAs, also for a plain value that has a class, where Go would pass over any methods written in Python.
func goValueAs[T any](c *Call, v *value) (T, bool) {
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
func (c *Call) adopt(o *object) {
	if c.rare != nil && c.rare.origin != nil {
		c.rare.origin.Adopt(&o.Object)
	}
}

// refuseOverrides fails if an object's Python class replaces a method that Go may call through an interface.
func (c *Call) refuseOverrides(v *value, iface reflect.Type) {
	methods := make([]string, iface.NumMethod())
	for i := range methods {
		methods[i] = iface.Method(i).Name
	}
	c.ask(hookOverrides, v, strings.Join(methods, " "), facts.Plain)
}

func (c *Call) giveHandle(x any, byValue bool, class int, out *value) handle {
	h := issue(x, byValue)
	c.giveIssued(h, x, class, out)
	if c.rare != nil && c.rare.origin != nil {
		c.adopt(h.object())
	} else if c.ticket != nil && c.ticket.HasRelatedResults() {
		c.ticket.Relate(&h.object().Object)
	}
	return h
}

func (c *Call) giveIssued(h handle, x any, class int, out *value) {
	given := &allocate[reference](c.frame, 1)[0]
	given.owner.Issue(core.OwnerGoObject, uintptr(h))
	c.frame.own(&given.owner)
	if given.class = uint32(class); class < len(structs) && reflect.TypeOf(x) == structs[class].pointer {
		given.fields = reflect.ValueOf(x).Pointer()
	}
	*out = value{kind: kindObject, word: uint64(uintptr(unsafe.Pointer(given)))}
}

// giveValue gives x as the class of its own type if it has one, and otherwise as the fallback.
func (c *Call) giveValue(x any, fallback int, out *value) {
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
		c.givePointer(c.detachInside(x), fallback, out)
	} else if class, ok := classOf[t]; ok {
		c.givePointer(c.detachInside(x), class.number, out)
	} else if class, ok := classOf[reflect.PointerTo(t)]; !ok {
		c.giveHandle(c.detachInside(x), false, fallback, out)
	} else if class.give != nil {
		class.give(c, x, out)
	} else {
		p := variableOf(reflect.ValueOf(c.detachInside(x))).Addr()
		c.giveCopy(p.Interface(), true, class.number, out)
	}
}

func (c *Call) givePointer(pointer any, class int, out *value) {
	h := c.giveHandle(pointer, false, class, out)
	if whole := c.receiver; c.fn.Stored && whole != nil && whole.copied.Load() {
		memory := whole.memory()
		if reflect.ValueOf(pointer).Pointer()-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) < uintptr(len(memory)) {
			h.object().copied.Store(true)
			out.flags, out.source = flagPart, c.arg(0).source
		}
	}
}

// giveCopy gives a struct that Go has as a value.
func (c *Call) giveCopy(pointer any, byValue bool, class int, out *value) {
	if h := c.giveHandle(pointer, byValue, class, out); c.fn.Stored {
		h.object().copied.Store(true)
		out.flags = flagCopy
	}
}

// memory returns the struct behind an object that has a class.
func (o *object) memory() []byte {
	p := reflect.ValueOf(o.Value)
	return unsafe.Slice((*byte)(p.UnsafePointer()), p.Type().Elem().Size())
}

func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// Object converts a pointer to a struct, or an interface, whose class has the given name and number.
// None is nil.
func Object[T any](name string, class int) *Codec[T] {
	isInterface := reflect.TypeFor[T]().Kind() == reflect.Interface
	take := func(c *Call, v *value) T {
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
	return &Codec[T]{
		take: func(c *Call, v *value) T {
			x := take(c, v)
			if v.kind == kindObject {
				return withoutPythonsArrow(c, x)
			}
			return x
		},
		give: func(c *Call, x T, out *value) { c.giveValue(x, class, out) },
	}
}

// pointerOf returns an argument's own Go value, which must be a T.
func pointerOf[T any](c *Call, v *value, name string) (x T, o *object) {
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
	return &Codec[T]{take: func(c *Call, v *value) T {
		x, o := pointerOf[T](c, v, name)
		if o.copied.Load() {
			before := bytes.Clone(o.memory())
			c.afterwards(func() {
				if !bytes.Equal(o.memory(), before) {
					v.flags |= flagChanged
				}
			})
		}
		return x
	}}
}

// Struct converts a struct that is passed by value.
func Struct[T any](name string, class int) *Codec[T] {
	share := func(c *Call, p *T, out *value) {
		if c.reuses() {
			c.detachAt(reflect.ValueOf(p).Elem())
		}
		c.giveCopy(p, class < len(structs) && structs[class].byValue, class, out)
	}
	return &Codec[T]{
		take: func(c *Call, v *value) T {
			if v.kind != kindObject {
				if p, ok := foreignAs[*T](c, v); ok {
					return *p
				}
			}
			p, o := pointerOf[*T](c, v, name)
			c.adopt(o)
			return *p
		},
		give:  func(c *Call, x T, out *value) { share(c, &x, out) },
		share: share,
		store: func(c *Call, x T, v *value) bool {
			if v.kind != kindObject {
				return false
			}
			p, _ := pointerOf[*T](c, v, name)
			*p = x
			return true
		},
	}
}

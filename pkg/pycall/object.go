package pycall

import (
	"bytes"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/go-python/gopy/gopyh"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// Classes are numbered in the order of the extension's list. The runtime package adds the first two.
const (
	iteratorClass = iota
	opaqueClass
)

type class struct {
	number  int
	byValue bool
}

// classOf has the class of each pointer to a bound struct.
var classOf = map[reflect.Type]class{}

// Class says that a *T is an instance of the class with that number. With byValue, the package expects an
// interface to hold a T rather than a *T.
func Class[T any](number int, byValue bool) { classOf[reflect.TypeFor[*T]()] = class{number, byValue} }

// An object is what one of gopy's handles stands for.
type object struct {
	value   any         // a pointer, if it is a struct that has a class
	byValue bool        // an interface holds the struct, and not that pointer
	copied  atomic.Bool // it is a copy of a field or a variable, or part of one, so changing it changes nothing in Go

	kin // see sharing.go
}

func init() {
	core.ReleaseObject = func(handle uintptr) {
		o := gopyh.VarFromHandle(gopyh.CGoHandle(handle), "").(*object)
		gopyh.DecRef(gopyh.CGoHandle(handle))
		if it, ok := o.value.(*iterator); ok {
			it.stop()
		}
		// Its size is unknown, and it may have been the last to hold a callable.
		core.CollectSoon(keptCallbacks.Load() > 0)
	}
}

// object looks up a value of kindObject.
func (c *Call) object(v *value) *object {
	first := v == c.arg(0)
	if first && c.receiver != nil {
		return c.receiver
	}
	o, ok := gopyh.VarFromHandle(gopyh.CGoHandle(v.word), "").(*object)
	if !ok {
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
		x, ok = reflect.ValueOf(o.value).Elem().Interface().(T)
	}
	if !ok {
		x, ok = o.value.(T)
		o.copied.CompareAndSwap(true, false)
	}
	if ok && t.Kind() == reflect.Interface && v.flags&flagSubclass != 0 {
		c.refuseOverrides(v, t)
	}
	if ok && c.rare != nil && c.rare.origin != nil {
		c.rare.origin.adopt(o)
	}
	return x, ok
}

// refuseOverrides fails if an object's Python class replaces a method that Go may call through an interface.
func (c *Call) refuseOverrides(v *value, iface reflect.Type) {
	methods := make([]string, iface.NumMethod())
	for i := range methods {
		methods[i] = iface.Method(i).Name
	}
	if err := checkOverrides(v.source, c.fn.where(c.param), methods); err != nil {
		c.raised().note(err)
		panic(&stop{err})
	}
}

// ReturnHandle adds a result that one of gopy's constructors has registered.
func ReturnHandle[H ~int64](c *Call, handle H) {
	h := gopyh.CGoHandle(handle)
	pointer := gopyh.VarFromHandle(h, "")
	gopyh.IncRef(h)
	gopyh.DecRef(h) // which removes it
	class := classOf[reflect.TypeOf(pointer)]
	c.giveHandle(&object{value: pointer, byValue: class.byValue}, class.number, c.next)
}

func (c *Call) giveHandle(o *object, class int, out *value) {
	c.relate(o)
	handle := gopyh.Register("", o)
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
	x = c.detachInside(x)
	t := reflect.TypeOf(x)
	if class, ok := classOf[t]; ok {
		c.givePointer(x, class.number, out)
	} else if class, ok := classOf[reflect.PointerTo(t)]; ok {
		p := variableOf(reflect.ValueOf(x)).Addr()
		c.giveCopy(&object{value: p.Interface(), byValue: true}, class.number, out)
	} else {
		c.giveHandle(&object{value: x}, fallback, out)
	}
}

func (c *Call) givePointer(pointer any, class int, out *value) {
	o := &object{value: pointer}
	c.giveHandle(o, class, out)
	if whole := c.receiver; c.fn.Stored && whole != nil && whole.copied.Load() {
		memory := whole.memory()
		if reflect.ValueOf(pointer).Pointer()-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) < uintptr(len(memory)) {
			o.copied.Store(true)
			out.flags, out.source = flagPart, c.arg(0).source
		}
	}
}

// giveCopy gives a struct that Go has as a value.
func (c *Call) giveCopy(o *object, class int, out *value) {
	c.giveHandle(o, class, out)
	if c.fn.Stored {
		o.copied.Store(true)
		out.flags = flagCopy
	}
}

// memory returns the struct behind an object that has a class.
func (o *object) memory() []byte {
	p := reflect.ValueOf(o.value)
	return unsafe.Slice((*byte)(p.UnsafePointer()), p.Type().Elem().Size())
}

func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// Object converts a pointer to a struct, or an interface, whose class has the given name and number.
// None is nil.
func Object[T any](name string, class int) *Codec[T] {
	return &Codec[T]{
		take: func(c *Call, v *value) T {
			x, ok := objectAs[T](c, v)
			if !ok && v.kind != kindNone {
				c.failType(name, v)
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
		x, ok = o.value.(T)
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
		c.detachAt(reflect.ValueOf(p).Elem())
		c.giveCopy(&object{value: p, byValue: classOf[reflect.TypeFor[*T]()].byValue}, class, out)
	}
	return &Codec[T]{
		take: func(c *Call, v *value) T {
			p, o := pointerOf[*T](c, v, name)
			if c.rare != nil && c.rare.origin != nil {
				c.rare.origin.adopt(o)
			}
			return *p
		},
		give:  func(c *Call, x T, out *value) { share(c, &x, out) },
		share: share,
		store: func(c *Call, x T, v *value) bool {
			p, _ := pointerOf[*T](c, v, name)
			*p = x
			return true
		},
	}
}

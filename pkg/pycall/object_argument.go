package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Object returns the object that a value of KindObject stands for, ready for use.
func (c Conv) Object(v *wire.Value) *handles.Object {
	o := c.LookUp(v)
	if o.Part != nil && v.Flags&wire.FlagPrepared == 0 {
		c.admitIfDue()
		v.Flags |= wire.FlagPrepared
		preparePart(c, o.Part)
	}
	return o
}

// LookUp is [Conv.Object] for a call that has not locked its objects yet. It does not bring a part up to date.
func (c Conv) LookUp(v *wire.Value) *handles.Object {
	first := v == c.Arg(0)
	if first && c.Receiver != nil {
		return c.Receiver
	}
	o := handles.Handle(v.Word).Object()
	if o == nil {
		c.Fail(core.Errorf(core.TypeError, "another thread has initialised the object again"))
	}
	if first {
		c.Receiver = o
	}
	return o
}

// Adopt relates an object to those of the call behind a callback or an iterator, if there is one.
func (c Conv) Adopt(o *handles.Object) {
	if c.Policy.Origin != nil {
		c.Policy.Origin.Adopt(o.Lockable())
	}
}

// PointerOf returns an argument's own Go value, which must be a T.
func PointerOf[T any](c Conv, v *wire.Value, name string) (x T, o *handles.Object) {
	ok := v.Kind == wire.KindObject
	if ok {
		o = c.Object(v)
		x, ok = o.Value.(T)
	}
	if !ok {
		c.FailType(name, v)
	}
	return x, o
}

// Receiver converts self.
//
//go:noinline
func Receiver[T any](name string) *Codec[T] {
	return &Codec[T]{FromPython: func(c Conv, v *wire.Value) T {
		x, _ := PointerOf[T](c, v, name)
		return x
	}}
}

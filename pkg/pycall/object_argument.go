package pycall

import "github.com/dlpackgo/dlpackgo/pkg/internal/core"

// object returns the one that a value of kindObject stands for, ready for use.
func (c Conv) object(v *value) *object {
	o := c.lookUp(v)
	if o.part != nil && v.flags&flagAttended == 0 {
		v.flags |= flagAttended
		attend(c, o.part)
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

// adopt relates an object to those of the call behind a callback or an iterator, if there is one.
func (c Conv) adopt(o *object) {
	if c.policy.origin != nil {
		c.policy.origin.Adopt(&o.Object)
	}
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
	return &Codec[T]{FromPython: func(c Conv, v *value) T {
		x, _ := pointerOf[T](c, v, name)
		return x
	}}
}

package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file gives Python the changes that a function makes to the lists, dicts and sets that it was passed. Go only
// queues them in the frame, and C applies them once it has the GIL again.

// QueueUpdate queues an update of the container that v came from, once fill has completed it.
func QueueUpdate(c Conv, v *wire.Value, fill func(*wire.Update)) {
	if v.Kind == wire.KindTuple || v.Flags&wire.FlagFrozen != 0 {
		c.Fail(core.Errorf(core.ValueError,
			"the function wrote to it, but a %v is read-only; pass a list or a dict", v))
	}
	u := &wire.Allocate[wire.Update](c.Frame, 1)[0]
	fill(u)
	u.Container = v.Source
	u.Next = c.Frame.Updates
	c.Frame.Updates = uintptr(unsafe.Pointer(u))
}

// SetItem queues a new value, which fill gives, for item i of the list that v came from.
func SetItem(c Conv, v *wire.Value, i int, fill func(*wire.Value)) {
	QueueUpdate(c, v, func(u *wire.Update) {
		u.Key, u.Action = wire.IntValue(i), wire.UpdateSet
		fill(&u.Value)
	})
}

// ReplaceContents queues new contents for the list, dict or set that v came from, in place of any other changes to it.
func ReplaceContents(c Conv, v *wire.Value, fill func(*wire.Value)) {
	switch v.Kind {
	case wire.KindList, wire.KindTuple, wire.KindDict, wire.KindPython:
	case wire.KindTensor:
		c.Fail(core.Errorf(core.ValueError, "the function replaced or resized it, which a tensor cannot follow; "+
			"pass a list, or an instance that is made from one"))
	default:
		FailImmutable(c, v)
	}
	for link := &c.Frame.Updates; *link != 0; {
		if u := core.At[wire.Update](*link); u.Container == v.Source {
			*link = u.Next
		} else {
			link = &u.Next
		}
	}
	QueueUpdate(c, v, func(u *wire.Update) {
		u.Action = wire.UpdateReplace
		fill(&u.Value)
	})
}

// FailImmutable ends a call that has written to an argument which Python cannot change.
func FailImmutable(c Conv, v *wire.Value) {
	c.Fail(core.Errorf(core.ValueError,
		"the function wrote to it, but a %v cannot change; wrap it in a Go function that returns the value", v))
}

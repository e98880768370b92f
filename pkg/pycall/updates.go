package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// QueueUpdate queues an update of the container that v came from, once fill has completed it.
func QueueUpdate(c Conv, v *wire.Value, fill func(*wire.Update)) {
	if v.Kind == wire.KindTuple || v.Flags&wire.FlagFrozen != 0 {
		c.Fail(core.Errorf(core.ValueError, "the function wrote to it, but a %v is read-only; pass a list or a dict", v))
	}
	u := &wire.Allocate[wire.Update](c.Frame, 1)[0]
	fill(u)
	u.Container, u.Next, c.Frame.Updates = v.Source, c.Frame.Updates, uintptr(unsafe.Pointer(u))
}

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
		c.Fail(core.Errorf(core.ValueError, "the function replaced or resized it, which a tensor cannot follow; pass a list, or an instance that is made from one"))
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

func FailImmutable(c Conv, v *wire.Value) {
	c.Fail(core.Errorf(core.ValueError, "the function wrote to it, but a %v cannot change; wrap it in a Go function that returns the value", v))
}

// NewContainer makes out a list or a dict of Go's, and returns its items to be filled in.
func NewContainer(c Conv, out *wire.Value, kind uint32, count int) []wire.Value {
	items := c.Frame.SetSequence(out, kind, count)
	if c.Policy.InCallback {
		out.Flags = wire.FlagWatched
		c.Frame.Result.Flags = wire.FlagWatched
	}
	return items
}

// What comes back from a callable: its result, and what it has put in a list or a dict that it was given. Go
// cannot keep the memory of either alive, so it is copied.
const (
	ResultParam = iota
	editedParam
)

var CallbackParams = []facts.Param{
	ResultParam: {Name: "result", Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}},
	editedParam: {Name: "container", Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}},
}

// ForEdit returns the context of what a callable has put in a container that it was given.
func ForEdit(c Conv) Conv { return c.WithParam(&c.Fn.Params[editedParam]) }

// OnEdit calls store, after the callable, if that has changed the container v. Sorting a dict moves its
// values, but not their items.
func OnEdit(c Conv, v *wire.Value, store func(c Conv, given, now []wire.Value)) {
	given := v.Items()
	c.DeferWriteBack(func() {
		if now := &unsafe.Slice(unsafe.SliceData(given), len(given)+1)[len(given)]; now.Kind != wire.KindNone {
			store(ForEdit(c), given, now.Items())
		}
	})
}

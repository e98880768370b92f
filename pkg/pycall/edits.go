package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file gives Go the changes that a callable makes to the lists and dicts that it was passed.

// NewContainer makes out a list or a dict of Go's, and returns its items to be filled in.
func NewContainer(c Conv, out *wire.Value, kind uint32, count int) []wire.Value {
	items := c.Frame.SetSequence(out, kind, count)
	if c.Policy.InCallback {
		out.Flags = wire.FlagWatched
		c.Frame.Result.Flags = wire.FlagWatched
	}
	return items
}

// These are the indexes of [CallbackParams].
const (
	ResultParam = iota
	editedParam
)

// CallbackParams stand for what comes back from a callable: its result, and what it has put in a list or a dict that it
// was given. Go cannot keep the memory of either alive, so it is copied.
var CallbackParams = []facts.Param{
	ResultParam: {Name: "result", Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}},
	editedParam: {Name: "container", Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}},
}

// ForEdit returns the context of what a callable has put in a container that it was given.
func ForEdit(c Conv) Conv { return c.WithParam(&c.Fn.Params[editedParam]) }

// OnEdit calls store after the callable has returned, if that has changed the container v. store gets the items as they
// were given, and as they are now. Sorting a dict moves its values, but not their items.
func OnEdit(c Conv, v *wire.Value, store func(c Conv, given, now []wire.Value)) {
	given := v.Items()
	c.DeferWriteBack(func() {
		// C puts the changed container in a spare value after the items.
		now := &unsafe.Slice(unsafe.SliceData(given), len(given)+1)[len(given)]
		if now.Kind != wire.KindNone {
			store(ForEdit(c), given, now.Items())
		}
	})
}

package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// queueUpdate queues an update of the container that v came from, once fill has completed it.
func queueUpdate(c Conv, v *value, fill func(*update)) {
	if v.kind == kindTuple || v.flags&flagFrozen != 0 {
		c.fail(core.Errorf(core.ValueError, "the function wrote to it, but a %v is read-only; pass a list or a dict", v))
	}
	u := &allocate[update](c.frame, 1)[0]
	fill(u)
	u.container, u.next, c.frame.updates = v.source, c.frame.updates, uintptr(unsafe.Pointer(u))
}

func setItem(c Conv, v *value, i int, fill func(*value)) {
	queueUpdate(c, v, func(u *update) {
		u.key, u.action = intValue(i), updateSet
		fill(&u.value)
	})
}

// replaceContents queues new contents for the list, dict or set that v came from, in place of any other changes to it.
func replaceContents(c Conv, v *value, fill func(*value)) {
	switch v.kind {
	case kindList, kindTuple, kindDict, kindPython:
	case kindTensor:
		c.fail(core.Errorf(core.ValueError, "the function replaced or resized it, which a tensor cannot follow; pass a list, or an instance that is made from one"))
	default:
		failImmutable(c, v)
	}
	for link := &c.frame.updates; *link != 0; {
		if u := core.At[update](*link); u.container == v.source {
			*link = u.next
		} else {
			link = &u.next
		}
	}
	queueUpdate(c, v, func(u *update) {
		u.action = updateReplace
		fill(&u.value)
	})
}

func failImmutable(c Conv, v *value) {
	c.fail(core.Errorf(core.ValueError, "the function wrote to it, but a %v cannot change; wrap it in a Go function that returns the value", v))
}

// newContainer makes out a list or a dict of Go's, and returns its items to be filled in.
func newContainer(c Conv, out *value, kind uint32, count int) []value {
	items := c.frame.sequence(out, kind, count)
	if c.policy.inCallback {
		out.flags = flagWatched
		c.frame.result.flags = flagWatched
	}
	return items
}

// What comes back from a callable: its result, and what it has put in a list or a dict that it was given. Go
// cannot keep the memory of either alive, so it is copied.
const (
	resultParam = iota
	editedParam
)

var callbackParams = []facts.Param{
	resultParam: {Name: "result", Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}},
	editedParam: {Name: "container", Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}},
}

// forEdit returns the context of what a callable has put in a container that it was given.
func forEdit(c Conv) Conv { return c.withParam(&c.fn.Params[editedParam]) }

// onEdit calls store, after the callable, if that has changed the container v. Sorting a dict moves its
// values, but not their items.
func onEdit(c Conv, v *value, store func(c Conv, given, now []value)) {
	given := v.items()
	c.deferWriteBack(func() {
		if now := &unsafe.Slice(unsafe.SliceData(given), len(given)+1)[len(given)]; now.kind != kindNone {
			store(forEdit(c), given, now.items())
		}
	})
}

package pyview

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
)

func init() {
	// The objects that a view gives or is given join the view's alias group.
	read := viewParam("self", facts.Plain, facts.Returned)
	written := viewParam("self", facts.Plain, facts.Returned|facts.Stored)
	written.Written = true
	keys, items := viewParam("key", facts.Items, 0), viewParam("value", facts.Items, facts.Stored)
	index := pycall.PlainParam("index")
	start := pycall.PlainParam("start")
	stop := pycall.PlainParam("stop")
	step := pycall.PlainParam("step")

	pycall.Register(
		operation(":length", liveLength, read),
		operation(":item", liveItem, read, index),
		operation(":slice", liveSlice, read, start, stop, step),
		operation(":array", liveArray, read),
		operation(":set item", liveSetItem, written, index, items),
		operation(":set slice", liveSetSlice, written, start, stop, step, items),
		operation(":pop", livePop, written, index),
		operation(":select", liveSelect, written, pycall.PlainParam("length"), pycall.PlainParam("indexes")),
		operation(":contains", liveContains, read, keys),
		operation(":look up", liveLookUp, read, keys),
		operation(":keys", liveKeys, read),
		operation(":entries", liveEntries, read),
		operation(":store", liveStore, written, keys, items),
		operation(":remove", liveRemove, written, keys),
		operation(":remove any", liveRemoveAny, written),
		operation(":clear", liveClear, written),
	)
}

// viewParam returns a parameter whose Go objects an operation reads, and may use in other ways too.
func viewParam(name string, mode facts.Mode, also facts.AccessMode) facts.Param {
	return facts.Param{Name: name, Mode: mode, Access: facts.Access{Mode: facts.Reads | also}}
}

// operation returns the built-in for an operation on a view, which is its first parameter.
func operation(key string, run func(pycall.Conv), params ...facts.Param) *pycall.Function {
	fn := pycall.Builtin(key, "a view", run, params...)
	fn.IsDirectAccess = true
	fn.Settings.Edits = params[0].Written
	return fn
}

// viewOf returns the container that the first argument is a view of. It fails if the operation writes, and the
// container cannot be changed.
func viewOf(c pycall.Conv) *handles.Part {
	view := c.ForArg(0)
	p := pycall.LivePart(view, c.Arg(0))
	if p == nil {
		view.FailType("a view of a Go container", c.Arg(0))
	}
	c.Fn = pycall.ViewInfoOf(p).Fn
	if view.Param.Written && !pycall.CanHold(c, p.Variable) {
		c.Fail(core.Errorf(core.ValueError, "it cannot be changed, because %s", arrays.ForeignMemory))
	}
	return p
}

// These stand for the keys and items that Python puts into a container, which Go keeps from then on.
var (
	keyParam  = facts.Param{Name: "key", Mode: facts.Views, Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}}
	itemParam = facts.Param{
		Name:      "value",
		Mode:      facts.Views,
		Lifetime:  facts.Lifetime{Kept: true, AlwaysKept: true},
		Callbacks: facts.Callbacks{Reuse: facts.Reuse{Buffers: true}},
	}
)

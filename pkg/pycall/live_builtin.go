package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
)

func init() {
	// What a view gives is related to it, and so is what it is given.
	read := viewParam("self", facts.Plain, facts.Returned)
	written := viewParam("self", facts.Plain, facts.Returned|facts.Stored)
	written.Written = true
	keys, items := viewParam("key", facts.Items, 0), viewParam("value", facts.Items, facts.Stored)
	index := PlainParam("index")
	start, stop, step := PlainParam("start"), PlainParam("stop"), PlainParam("step")

	Register(
		operation(":length", liveLength, read),
		operation(":item", liveItem, read, index),
		operation(":slice", liveSlice, read, start, stop, step),
		operation(":array", liveArray, read),
		operation(":set item", liveSetItem, written, index, items),
		operation(":set slice", liveSetSlice, written, start, stop, step, items),
		operation(":pop", livePop, written, index),
		operation(":select", liveSelect, written, PlainParam("length"), PlainParam("indexes")),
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

// operation returns the built-in for one on a view, which is its first parameter.
func operation(key string, run func(Conv), params ...facts.Param) *Function {
	fn := Builtin(key, "a view", run, params...)
	fn.IsDirectAccess = true
	fn.Settings.Edits = params[0].Written
	return fn
}

// viewOf returns the container on which one of the views' own functions works.
func (c Conv) viewOf() *handles.Part {
	view := c.ForArg(0)
	p := livePart(view, c.Arg(0))
	if p == nil {
		view.FailType("a view of a Go container", c.Arg(0))
	}
	c.Fn = viewInfoOf(p).fn
	if view.Param.Written && !canHold(c, p.Variable) {
		c.Fail(core.Errorf(core.ValueError, "it cannot be changed, because %s", foreignMemory))
	}
	return p
}

// What Python puts in a live container is Go's from then on.
var (
	keyParam  = facts.Param{Name: "key", Mode: facts.Views, Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}}
	itemParam = facts.Param{
		Name:      "value",
		Mode:      facts.Views,
		Lifetime:  facts.Lifetime{Kept: true, AlwaysKept: true},
		Callbacks: facts.Callbacks{Reuse: facts.Reuse{Buffers: true}},
	}
)

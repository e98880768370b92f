package pycall

import (
	"cmp"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file takes a view as an argument.

// livePart returns the container that an argument is a view of, or nil.
func (c Conv) livePart(v *value) *part {
	if v.kind != kindObject {
		return nil
	}
	if p := c.object(v).part; p != nil && p.live != nil {
		return p
	}
	return nil
}

// liveAs is takeLive for a T.
func liveAs[T any](c Conv, v *value) (T, bool) {
	x := new(T)
	ok := c.takeLive(v, reflect.ValueOf(x).Elem())
	return *x, ok
}

// takeLive sets a variable to the container that an argument is a view of, and reports whether it could. A view of
// another type of container is replaced by its plain value, which may yet be converted.
func (c Conv) takeLive(v *value, variable reflect.Value) bool {
	p := c.livePart(v)
	if p == nil || variable.Kind() == reflect.Interface || variable.Kind() == reflect.Pointer {
		return false
	}
	if p.variable.Kind() != variable.Kind() || !p.variable.CanConvert(variable.Type()) {
		c.makePlain(v)
		return false
	}
	variable.Set(c.containerOf(p).Convert(variable.Type()))
	return true
}

// makePlain replaces a view by a list, a dict, a set or an array. What the function writes to that goes back to the view.
func (c Conv) makePlain(v *value) {
	mode := c.param.Mode
	if mode != facts.Plain {
		mode = facts.Own
	}
	plain := c.ask(hookPlain, v, "", mode)
	if plain.kind != kindTensor {
		plain.source = v.source
	}
	*v = *plain
}

// makeViewsPlain does that to all in an argument, for what has to look at values before any codec does.
func (c Conv) makeViewsPlain(v *value) {
	if c.frame.hasParts == 0 {
		return
	}
	if c.livePart(v) != nil {
		c.makePlain(v)
	}
	for i := range v.items() {
		c.makeViewsPlain(&v.items()[i])
	}
}

// containerOf returns what Go gets for a view that is passed by value.
func (c Conv) containerOf(p *part) reflect.Value {
	c.adopt(&p.object)
	container, isSlice := p.variable, p.variable.Kind() == reflect.Slice
	// Two slices over one array would not stay alike, as two names for a list do. So one that is assigned is copied.
	if c.param.Copy || c.param.AlwaysKept && isSlice {
		return cloneOf(container)
	}
	isHeld := mayHold(c.param) && container.Kind() != reflect.Array
	if isHeld && c.ticket != nil {
		c.ticket.RelateAll(cmp.Or(c.param.Access.Shares, allTypes))
	}
	switch {
	case isSlice && isHeld:
		markShared(container)
	case isSlice:
		return container.Slice3(0, container.Len(), container.Len()) // or two results of append would overwrite each other
	case c.param.Written && !c.param.AlwaysKept:
		makeIfNil(container)
	}
	return container
}

// mayHold reports whether Go may have a container after the call, in an object or in a result.
func mayHold(p *facts.Param) bool {
	return p.Kept || p.ContainerKept || p.Access.Mode&(facts.Stored|facts.Returned) != 0
}

// makeIfNil gives a nil map room for entries. To Python it was only empty.
func makeIfNil(variable reflect.Value) {
	if variable.Kind() == reflect.Map && variable.IsNil() {
		variable.Set(reflect.MakeMap(variable.Type()))
	}
}

// self returns the container on which one of the views' own functions works.
func (c Conv) self() *part {
	view := c.forArg(0)
	p := view.livePart(c.arg(0))
	if p == nil {
		view.failType("a view of a Go container", c.arg(0))
	}
	c.fn = livenessOf(p).fn
	if view.param.Written && !c.canHold(p.variable) {
		c.fail(core.Errorf(core.ValueError, "it cannot be changed, because %s", foreignMemory))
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

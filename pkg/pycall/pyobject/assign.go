package pyobject

import (
	"reflect"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Evict moves the parts in variables that are about to be overwritten. It returns the copies that they are in, by
// index.
func Evict(c pycall.Conv, s reflection.Span) map[int]reflect.Value {
	detachArrays(c, s, true)
	return handles.EvictParts(s)
}

// Carry moves the parts in a span of a container's elements, each into the variable that
// destination returns for its index.
func Carry(c pycall.Conv, container *handles.Part, s reflection.Span, destination func(index int) reflect.Value) {
	detachArrays(c, s, false)
	handles.CarryParts(container, s, destination)
}

// hasArraysInPlace is set once an ndarray has been given that lies over a field or an element.
var hasArraysInPlace atomic.Bool

// detachArrays has Python give such arrays in a span memory of their own. One that was only to move cannot follow, so
// it does not stay writable.
func detachArrays(c pycall.Conv, s reflection.Span, stayWritable bool) {
	if !hasArraysInPlace.Load() || s.Count <= 0 || !hasArrayInside(s.Type) {
		return
	}
	var span wire.Value
	fields := c.Frame.SetFields(&span, 3)
	*fields.Add("low") = wire.Value{Kind: wire.KindUint, Word: uint64(s.Low())}
	*fields.Add("high") = wire.Value{Kind: wire.KindUint, Word: uint64(s.High())}
	*fields.Add("stay_writable") = wire.BoolValue(stayWritable)
	c.CallHookWith(wire.HookDetachArrays, c.Arg(0), span, facts.Plain)
}

func hasArrayInside(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if hasArrayInside(t.Field(i).Type) {
			return true
		}
	}
	return t.Kind() == reflect.Array
}

// Vacate precedes an assignment of the last argument to a field or a variable. It reports false if there is nothing to
// do, since that is the argument, as it is in `obj.field += more`.
func Vacate(call *pycall.Call, variable reflect.Value) (isToAssign bool) {
	c := pycall.ForAccessor(call)
	if !variable.IsValid() {
		c.FailType("an object of its own class", c.Arg(0))
	}
	if IsItself(c, c.Arg(len(c.Fn.Params)-1), variable) {
		return false
	}
	isField := len(c.Fn.Params) > 1
	if isField && !c.Receiver.Part.IsCurrent() {
		pycall.FailLost(c)
	}
	Evict(c, reflection.SpanAt(variable))
	return true
}

// IsItself reports whether an argument is the object or the array that reading a variable gives.
func IsItself(c pycall.Conv, v *wire.Value, variable reflect.Value) bool {
	switch v.Kind {
	case wire.KindObject:
		p := c.Object(v).Part
		return p != nil && p.Address == reflection.AddressOf(variable) && p.Variable.Type() == variable.Type()
	case wire.KindTensor:
		memory := reflection.SpanAt(variable)
		if variable.Kind() == reflect.Slice {
			memory = reflection.SpanOf(variable)
		}
		a := arrays.CheckTensor(c, v, "")
		first := a.Ref.First()
		return a.Extent.Size > 0 && a.Extent.Contiguous &&
			first == memory.Low() && first+uintptr(a.Extent.High) == memory.High()
	}
	return false
}

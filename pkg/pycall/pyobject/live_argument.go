package pyobject

import (
	"cmp"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file takes a view as an argument.

// LiveAs returns the container that an argument is a view of as a T, if it can be one. See takeLive for other views.
func LiveAs[T any](c pycall.Conv, v *wire.Value) (T, bool) {
	x := new(T)
	ok := takeLive(c, v, reflect.ValueOf(x).Elem())
	return *x, ok
}

// takeLive sets a variable to the container that an argument is a view of, and reports whether it could. A view of
// another type of container is replaced by a list, a dict, a set or an array, which may yet be converted.
func takeLive(c pycall.Conv, v *wire.Value, variable reflect.Value) bool {
	p := pycall.LivePart(c, v)
	if p == nil || variable.Kind() == reflect.Interface || variable.Kind() == reflect.Pointer {
		return false
	}
	if p.Variable.Kind() != variable.Kind() || !p.Variable.CanConvert(variable.Type()) {
		pycall.ReplaceViewWithCopy(c, v)
		return false
	}
	variable.Set(containerOf(c, p).Convert(variable.Type()))
	return true
}

// MakeViewsPlain applies [pycall.ReplaceViewWithCopy] to each view in an argument. It serves code that looks at values
// before any codec does.
func MakeViewsPlain(c pycall.Conv, v *wire.Value) {
	if c.Frame.HasParts == 0 {
		return
	}
	if pycall.LivePart(c, v) != nil {
		pycall.ReplaceViewWithCopy(c, v)
	}
	for i := range v.Items() {
		MakeViewsPlain(c, &v.Items()[i])
	}
}

// containerOf returns what Go gets for a view that is passed by value.
func containerOf(c pycall.Conv, p *handles.Part) reflect.Value {
	c.Adopt(&p.Object)
	container, isSlice := p.Variable, p.Variable.Kind() == reflect.Slice
	// Two slices over one array would not stay alike, as two names for a list do. So one that is assigned is copied.
	if c.Param.Copy || c.Param.AlwaysKept && isSlice {
		return reflection.CloneOf(container)
	}
	isHeld := pycall.MayHold(c.Param) && container.Kind() != reflect.Array
	if isHeld && c.Request != nil {
		c.Request.RelateAll(cmp.Or(c.Param.Access.Shares, pycall.AllTypes))
	}
	switch {
	case isSlice && isHeld:
		reflection.MarkShared(container)
	case isSlice:
		// With spare capacity, two results of append would overwrite each other.
		return container.Slice3(0, container.Len(), container.Len())
	case c.Param.Written && !c.Param.AlwaysKept:
		reflection.MakeIfNil(container)
	}
	return container
}

package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A live container is a part that is a slice, an array or a map. Python has it as one of the views in
// runtime/_classes/_views.py, whose operations are in package pyview. This file has its codecs, and gives one.

// Live returns k for a container of anything but numbers, whose items C reads in the given mode. It also takes views,
// and gives a held container as one.
//
//go:noinline
func Live[T any](mode facts.Mode, k *pycall.Codec[T]) *pycall.Codec[T] {
	live := *k
	live.Contents = new(*k.Contents)
	live.Contents.Mode = mode
	live.FromPython = func(c pycall.Conv, v *wire.Value) T {
		if v.Kind == wire.KindObject {
			if x, ok := LiveAs[T](c, v); ok {
				return x
			}
		}
		return k.FromPython(c, v)
	}
	live.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		if k.IsArray != nil && k.IsArray(c) && arrays.ArrayForm(c) != facts.ListForm {
			k.GiveFrom(c, at.Variable, out)
		} else {
			GiveLive(c, at, live.Contents, 0, out)
		}
	}
	return &live
}

// LiveClass returns k for a container that has methods, and so a [NamedClass]. It is given as a view wherever it comes
// from.
//
//go:noinline
func LiveClass[T any](class uint16, k *pycall.Codec[T]) *pycall.Codec[T] {
	live := *k
	live.IsLive = true
	asArray := Named(class, &live).ToPython
	isArray := func(c pycall.Conv) bool { return k.IsArray != nil && k.IsArray(c) }
	live.Share = nil

	live.ToPython = func(c pycall.Conv, x T, out *wire.Value) {
		variable := reflect.ValueOf(&x).Elem()
		if isArray(c) && (wantsArrays(c) || !pycall.CanHold(c, variable)) {
			asArray(c, x, out)
		} else {
			giveOwnLive(c, variable, k.Contents, int(class), out)
		}
	}
	live.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		if isArray(c) && (wantsArrays(c) || !pycall.CanHold(c, at.Variable)) {
			live.GiveFrom(c, at.Variable, out)
		} else {
			GiveLive(c, at, k.Contents, int(class), out)
		}
	}
	if reflect.TypeFor[T]().Kind() != reflect.Array {
		return &live
	}

	live.Share = func(c pycall.Conv, s []T, out []wire.Value) {
		for i := range s {
			live.Hold(c, handles.Location{Variable: reflect.ValueOf(&s[i]).Elem()}, &out[i])
		}
	}
	live.Store = func(c pycall.Conv, x T, v *wire.Value) bool {
		if p, ok := ObjectAs[*T](c, v); ok {
			*p = x
			return true
		}
		return k.Store != nil && k.Store(c, x, v)
	}
	return &live
}

// wantsArrays reports whether a directive or a framework counts on arrays, whatever class their type has.
func wantsArrays(c pycall.Conv) bool {
	returns := c.Directed()
	return returns.Array || returns.Shaped || !returns.KeepsClasses() || c.ForXLA()
}

// GiveLive gives a container as an instance of a class. For class 0, that is the view which suits its kind.
func GiveLive(c pycall.Conv, at handles.Location, of *pycall.Contents, class int, out *wire.Value) *handles.Part {
	live := &pycall.ViewInfo{Contents: of, Class: class, Fn: c.Fn}
	if !c.Fn.IsAccessor {
		live.Fn = &pycall.Function{Function: facts.Function{
			Label:   c.Fn.Label,
			Role:    facts.Role{IsAccessor: true},
			Returns: facts.Returns{Form: c.Fn.Returns.Form},
		}}
		if class != 0 {
			live.Fn.Label = classes[class].name
		}
	}
	if class == 0 {
		class = viewClassOf(at.Variable.Type())
	}
	p := pycall.PartFor(c, at, live, !at.IsPointee)
	pycall.GivePart(c, p, class, out)
	return p
}

func viewClassOf(t reflect.Type) int {
	switch {
	case t.Kind() != reflect.Map:
		return facts.SequenceViewClass
	case reflection.IsSet(t):
		return facts.SetViewClass
	}
	return facts.MappingViewClass
}

// givePointee gives the container behind a pointer, which goes back to Go as that pointer.
func givePointee(c pycall.Conv, pointer reflect.Value, k class, out *wire.Value) {
	number := 0
	if k.isLive || k.isBytes {
		number = k.number
	}
	GiveLive(c, handles.Location{Variable: pointer.Elem(), IsPointee: true}, k.contents, number, out)
}

// giveOwnLive gives a container that Go has passed by value, and that is now in a variable of its own. Its items are
// still Go's, unless Go may reuse them.
func giveOwnLive(c pycall.Conv, variable reflect.Value, of *pycall.Contents, class int, out *wire.Value) {
	isDetached := c.Policy.Reuse != nil && (c.Policy.MustCopy || arrays.Reuses(c))
	switch {
	case isDetached:
		arrays.DeepCopy(c, variable)
	case !pycall.CanHold(c, variable):
		variable.Set(reflection.CloneOf(variable))
	}
	if variable.Kind() == reflect.Slice {
		reflection.MarkShared(variable)
	}
	p := GiveLive(c, handles.Location{Variable: variable}, of, class, out)
	if c.Policy.InCallback && variable.Kind() != reflect.Array {
		watchLive(c, p, isDetached)
	}
}

// watchLive checks, after a callable, a live container that Go has passed to it by value. Only changes to its items can
// reach Go. If those are copies, the view is marked as lost, since later writes would reach nothing.
func watchLive(c pycall.Conv, p *handles.Part, isCopy bool) {
	given := reflection.VariableOf(p.Variable)
	c = pycall.ForEdit(c)
	c.DeferWriteBack(func() {
		if isCopy {
			p.Link = handles.AsLost
		}
		switch now := p.Variable; {
		case now.Kind() == reflect.Map:
			if given.IsNil() && now.Len() > 0 {
				pyvalue.FailNilMap(c)
			}
		case now.Len() != given.Len():
			pyvalue.FailResized(c, given.Len(), now.Len())
		case now.Pointer() != given.Pointer():
			reflect.Copy(given, now)
		}
	})
}

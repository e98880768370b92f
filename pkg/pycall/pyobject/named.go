package pyobject

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file converts named values.

// Named returns k for a type that has a [NamedClass]. Its results are instances of that class.
//
//go:noinline
func Named[T any](class uint16, k *pycall.Codec[T]) *pycall.Codec[T] {
	named := WithoutClass(class, k)
	give, share := k.ToPython, k.Share
	mayBeTensor := k.Contents == nil || k.IsTensor || k.IsLive
	named.ToPython = func(c pycall.Conv, x T, out *wire.Value) {
		give(c, x, out)
		setClass(c, out, class, mayBeTensor)
	}
	if share != nil {
		named.Share = func(c pycall.Conv, s []T, out []wire.Value) {
			share(c, s, out)
			for i := range out {
				setClass(c, &out[i], class, mayBeTensor)
			}
		}
	}
	if hold := k.Hold; hold != nil {
		named.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
			hold(c, at, out)
			setClass(c, out, class, mayBeTensor)
		}
	}
	return named
}

// WithoutClass is [Named] for a type whose results are given without their class.
//
//go:noinline
func WithoutClass[T any](class uint16, k *pycall.Codec[T]) *pycall.Codec[T] {
	bare := *k
	bare.IsString = false // its values have a class to check
	isBool := reflect.TypeFor[T]().Kind() == reflect.Bool
	refuseOtherEnums := EnumCheck(reflect.TypeFor[T]())
	bare.FromPython = func(c pycall.Conv, v *wire.Value) T {
		if v.Kind == wire.KindObject && k.Contents == nil {
			if p, ok := ObjectAs[*T](c, v); ok {
				return *p
			}
		}
		if isBool && v.Class == class {
			v = new(wire.BoolValue(v.Word != 0))
		}
		if v.Class != class {
			refuseOtherEnums(c, v)
		}
		return k.FromPython(c, v)
	}
	return &bare
}

// setClass makes a result an instance of a class, if Python can derive one from what it is.
func setClass(c pycall.Conv, out *wire.Value, class uint16, mayBeTensor bool) {
	switch {
	case out.Kind == wire.KindNone || out.Kind == wire.KindBool || out.Kind == wire.KindObject:
	case out.Class == facts.RecordsClass:
	case out.Kind != wire.KindTensor:
		out.Class = class
	case mayBeTensor && c.Directed().KeepsClasses():
		out.Class = class
		out.SetForm(facts.TensorForm)
	}
}

// namedAs returns a named value as the interface T, if its Go type implements that. analysed says whether the analysis
// has followed the values of that interface.
func namedAs[T any](c pycall.Conv, v *wire.Value, analysed bool) (x T, ok bool) {
	if v.Class == 0 {
		return x, false
	}
	k := classes[int(v.Class)]
	iface := reflect.TypeFor[T]()
	if k.take == nil || iface.Kind() != reflect.Interface || !k.implements(iface) {
		return x, false
	}
	if !analysed || !k.wasAnalysed {
		c = c.WithParam(unanalysed(c.Param))
	}
	return k.take(c, v, !k.t.Implements(iface)).(T), true
}

// unanalysed returns the facts for a value in p whose type the analysis has not followed: Go may keep it and write it.
func unanalysed(p *facts.Param) *facts.Param {
	return &facts.Param{
		Name:     p.Name,
		Lifetime: facts.Lifetime{Kept: true, AlwaysKept: p.AlwaysKept},
		Usage:    facts.Usage{Written: !p.AlwaysKept},
	}
}

// namedClassesFor lists the classes of named values that implement an interface, for a message.
func namedClassesFor(iface reflect.Type) string {
	var names []string
	for _, number := range slices.Sorted(maps.Keys(classes)) {
		if k := classes[number]; k.take != nil && k.implements(iface) {
			names = append(names, k.name)
		}
	}
	return strings.Join(names[:min(len(names), 12)], ", ")
}

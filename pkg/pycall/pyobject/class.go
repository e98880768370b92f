package pyobject

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A class is what Go knows of one of the module's Python classes.
type class struct {
	Number  int
	t       reflect.Type // a pointer, for a struct or a func
	ByValue bool

	// Of a plain value's.
	name        string
	take        func(c pycall.Conv, v *wire.Value, pointer bool) any
	giveNamed   func(c pycall.Conv, x any, out *wire.Value)
	give        func(c pycall.Conv, x any, out *wire.Value) // the same, or nil if a copy would part it from what Go has
	WasAnalysed bool
	isEnum      bool

	// Of a container's.
	contents        *pycall.Contents
	isLive, isBytes bool

	python implementer // of an interface that Python can implement
}

var (
	Classes = map[int]class{}
	ClassOf = map[reflect.Type]class{} // by the pointer that its objects hold
)

// Class says that a *T is an instance of the class with that number. With ByValue, the package expects an
// interface to hold a T rather than a *T.
func Class[T any](number int, byValue bool) {
	Classes[number] = class{Number: number, t: reflect.TypeFor[*T](), ByValue: byValue}
	ClassOf[reflect.TypeFor[*T]()] = Classes[number]
	handles.RegisterStruct(number, reflect.TypeFor[*T](), byValue)
}

// NamedClass says that Python has a T as a number, a str, a container or a tensor of the class with that number. analysed reports that the facts about an interface parameter hold for a T in it.
func NamedClass[T any](number int, name string, k *pycall.Codec[T], analysed bool) {
	t, pointers := reflect.TypeFor[T](), Pointer(k)
	plain := class{Number: number, t: t, ByValue: true, name: name, WasAnalysed: analysed}
	plain.take = func(c pycall.Conv, v *wire.Value, pointer bool) any {
		if pointer {
			return pointers.FromPython(c, v)
		}
		return k.FromPython(c, v)
	}
	plain.contents, plain.isLive = k.Contents, k.IsLive
	plain.isBytes = k.Contents != nil && !reflection.IsContainer(t) && !k.IsTensor
	named := Named(uint16(number), k) // in an interface, only its class tells a value's Go type
	plain.giveNamed = func(c pycall.Conv, x any, out *wire.Value) {
		named.ToPython(c, x.(T), out)
		if out.Kind == wire.KindBool {
			out.Kind, out.Class = wire.KindInt, uint16(number)
		}
	}
	if k.IsLive || !reflection.IsContainer(t) {
		plain.give = plain.giveNamed
	}
	Classes[number], ClassOf[reflect.PointerTo(t)] = plain, plain
}

// Named is k for a type that has a [NamedClass].
func Named[T any](class uint16, k *pycall.Codec[T]) *pycall.Codec[T] {
	named, give, share := WithoutClass(class, k), k.ToPython, k.Share
	mayBeTensor := k.Contents == nil || k.IsTensor || k.IsLive
	named.ToPython = func(c pycall.Conv, x T, out *wire.Value) {
		give(c, x, out)
		setClass(c, out, class, mayBeTensor)
	}
	if share != nil {
		named.Share = func(c pycall.Conv, p *T, out *wire.Value) {
			share(c, p, out)
			setClass(c, out, class, mayBeTensor)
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

// WithoutClass is [Named] for a type whose results do without their class.
func WithoutClass[T any](class uint16, k *pycall.Codec[T]) *pycall.Codec[T] {
	bare, isBool := *k, reflect.TypeFor[T]().Kind() == reflect.Bool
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
	case out.Kind == wire.KindNone || out.Kind == wire.KindBool || out.Kind == wire.KindObject || out.Class == facts.RecordsClass:
	case out.Kind != wire.KindTensor:
		out.Class = class
	case mayBeTensor && c.Directed().KeepsClasses():
		out.Class = class
		out.SetForm(facts.TensorForm)
	}
}

// namedAs returns a plain value that has a class as the interface T, if its Go type implements that.
func namedAs[T any](c pycall.Conv, v *wire.Value, analysed bool) (x T, ok bool) {
	if v.Class == 0 {
		return x, false
	}
	plain, iface := Classes[int(v.Class)], reflect.TypeFor[T]()
	if plain.take == nil || iface.Kind() != reflect.Interface || !plain.implements(iface) {
		return x, false
	}
	if !analysed || !plain.WasAnalysed {
		c = c.WithParam(unanalysed(c.Param))
	}
	return plain.take(c, v, !plain.t.Implements(iface)).(T), true
}

// unanalysed returns the facts for a value in p that the analysis did not reckon with: Go may keep it and write it.
func unanalysed(p *facts.Param) *facts.Param {
	return &facts.Param{
		Name:     p.Name,
		Lifetime: facts.Lifetime{Kept: true, AlwaysKept: p.AlwaysKept},
		Usage:    facts.Usage{Written: !p.AlwaysKept},
	}
}

func (k class) implements(iface reflect.Type) bool {
	return k.t != nil && (k.t.Implements(iface) || k.take != nil && reflect.PointerTo(k.t).Implements(iface))
}

// namedClassesFor names those that implement an interface, for a message.
func namedClassesFor(iface reflect.Type) string {
	var names []string
	for _, number := range slices.Sorted(maps.Keys(Classes)) {
		if k := Classes[number]; k.take != nil && k.implements(iface) {
			names = append(names, k.name)
		}
	}
	return strings.Join(names[:min(len(names), 12)], ", ")
}

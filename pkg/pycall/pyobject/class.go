package pyobject

import (
	"iter"
	"maps"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A class is what Go knows of one of the module's Python classes.
type class struct {
	number  int
	t       reflect.Type // a pointer, for a struct or a func
	byValue bool         // an interface holds the value, rather than a pointer to it

	// These are set for the class of a named value.
	name        string
	take        func(c pycall.Conv, v *wire.Value, pointer bool) any
	giveNamed   func(c pycall.Conv, x any, out *wire.Value)
	give        func(c pycall.Conv, x any, out *wire.Value) // giveNamed, or nil if Go would not see writes to a copy
	wasAnalysed bool
	isEnum      bool

	// These are set if that is a container.
	contents        *pycall.Contents
	isLive, isBytes bool

	// These are set for an interface, the second only if Python can implement it.
	takeInterface func(c pycall.Conv, v *wire.Value, name string) any
	python        implementer
}

var (
	// classes has each class by its number.
	classes = map[int]class{}
	// classOf has each class by the type of the pointer that its objects hold.
	classOf = map[reflect.Type]class{}
)

// Class says that a *T is an instance of the class with that number. With byValue, the package expects an
// interface to hold a T rather than a *T.
func Class[T any](number int, byValue bool) { addClass(number, reflect.TypeFor[*T](), byValue) }

//go:noinline
func addClass(number int, pointer reflect.Type, byValue bool) {
	classes[number] = class{number: number, t: pointer, byValue: byValue}
	classOf[pointer] = classes[number]
	handles.RegisterStruct(number, pointer, byValue)
}

// NamedClass says that Python has a T as a named value of the class with that number. analysed says whether the facts
// about an interface parameter also hold when a T is passed for it.
func NamedClass[T any](number int, name string, k *pycall.Codec[T], analysed bool) {
	t := reflect.TypeFor[T]()
	pointers := Pointer(k)
	entry := class{number: number, t: t, byValue: true, name: name, wasAnalysed: analysed}
	entry.take = func(c pycall.Conv, v *wire.Value, pointer bool) any {
		if pointer {
			return pointers.FromPython(c, v)
		}
		return k.FromPython(c, v)
	}
	entry.contents, entry.isLive = k.Contents, k.IsLive
	entry.isBytes = k.Contents != nil && !reflection.IsContainer(t) && !k.IsTensor
	named := Named(uint16(number), k) // in an interface, only its class tells a value's Go type
	entry.giveNamed = func(c pycall.Conv, x any, out *wire.Value) {
		named.ToPython(c, x.(T), out)
		if out.Kind == wire.KindBool {
			out.Kind, out.Class = wire.KindInt, uint16(number)
		}
	}
	if k.IsLive || !reflection.IsContainer(t) {
		entry.give = entry.giveNamed
	}
	classes[number], classOf[reflect.PointerTo(t)] = entry, entry
}

// implements reports whether the Go type of a class implements an interface, or for a named value a pointer to it does.
func (k class) implements(iface reflect.Type) bool {
	return k.t != nil && (k.t.Implements(iface) || k.take != nil && reflect.PointerTo(k.t).Implements(iface))
}

// WasAnalysed reports whether the class with that number is a [NamedClass] for which the facts about an interface
// parameter hold.
func WasAnalysed(number int) bool { return classes[number].wasAnalysed }

// ClassPointers yields, for each class, the type of the pointer that its objects hold.
func ClassPointers() iter.Seq[reflect.Type] { return maps.Keys(classOf) }

// ClassNumber returns that of the class whose objects hold a pointer of the given type, or 0.
func ClassNumber(pointer reflect.Type) int { return classOf[pointer].number }

// IsByValue reports whether an interface is to hold what a pointer of the given type leads to, rather than the pointer.
func IsByValue(pointer reflect.Type) bool { return classOf[pointer].byValue }

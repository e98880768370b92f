package pyobject

import (
	"fmt"
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// Any converts an empty interface. This file gives one. take_any.go takes one, and accepts all that this file gives.
func Any[T any]() *pycall.Codec[T] {
	failures.LetErrorsGoBack()
	k := &pycall.Codec[T]{
		FromPython: func(c pycall.Conv, v *wire.Value) T {
			take := takeAny
			if c.Param.ByPointer {
				take = takePointer
			}
			x, _ := take(c, v).(T)
			return x
		},
		ToPython: func(c pycall.Conv, x T, out *wire.Value) {
			root := reflect.ValueOf(x)
			giveAny(c, &descent{root: root}, root, 0, out)
		},
	}
	k.ForKeys = keysOfAny[T]()
	k.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) { holdBoxed(c, at, k, out) }
	return k
}

// maxNesting stops a value that contains itself.
const maxNesting = 100

// An offer is the codec for one type, or for all that implement one interface, inside an any.
type offer struct {
	t    reflect.Type
	give func(c pycall.Conv, x any, out *wire.Value)
	take func(c pycall.Conv, v *wire.Value) any
}

// offers has the codecs that serve inside an any, in the order in which generated code lists them.
var offers []offer

// InAny makes k serve the values of its type that an any holds.
func InAny[T any](k *pycall.Codec[T]) {
	offers = append(offers, offer{
		t:    reflect.TypeFor[T](),
		give: func(c pycall.Conv, x any, out *wire.Value) { k.ToPython(c, x.(T), out) },
		take: func(c pycall.Conv, v *wire.Value) any { return k.FromPython(c, v) },
	})
}

// giveAny gives what a result of x's own type would give, or else an opaque object.
func giveAny(c pycall.Conv, d *descent, x reflect.Value, depth int, out *wire.Value) {
	if x.Kind() == reflect.Interface {
		x = x.Elem()
	}
	if !x.IsValid() {
		return
	}
	if depth > maxNesting {
		c.Fail(fmt.Errorf("%w: a result is nested more than %d deep", dlpack.ErrShape, maxNesting))
	}
	t := x.Type()
	for _, o := range offers {
		if o.t == t {
			o.give(c, x.Interface(), out)
			return
		}
	}
	// Most values have no methods, and need not be boxed again.
	if t.NumMethod() > 0 && giveStandard(c, x.Interface(), out) {
		return
	}
	named := classOf[reflect.PointerTo(t)]
	if named.give != nil {
		named.give(c, x.Interface(), out)
		return
	}
	if named.take != nil && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map) {
		defer func() { out.Class = uint16(named.number) }()
	}
	if dt, ok := reflection.DTypeOf(t); ok {
		*out = wire.NumberValue(dt, reflection.VariableOf(x).Addr().UnsafePointer())
		return
	}
	switch t.Kind() {
	case reflect.String:
		c.Frame.SetText(out, x.String())
	case reflect.Slice:
		if t.Elem() == reflect.TypeFor[byte]() {
			arrays.GiveByteSlice(c, x.Bytes(), false, out)
			return
		}
		if dt, ok := reflection.DTypeOf(t.Elem()); ok && t.Elem() != reflect.TypeFor[time.Duration]() {
			arrays.GiveElements(c, arrays.VectorOf(c, x.UnsafePointer(), x.Len(), dt), 0, out)
			return
		}
		d.enter(c, x.Len())
		items := pycall.NewContainer(c, out, wire.KindList, x.Len())
		if out.Flags&wire.FlagWatched != 0 {
			pyvalue.WatchList(c, out, x, dynamic{})
		}
		for i := range items {
			giveAny(c, d, x.Index(i), depth+1, &items[i])
		}
	case reflect.Map:
		d.enter(c, x.Len())
		if reflection.IsSet(t) {
			giveAnySet(c, d, x, depth, out)
			return
		}
		items := pycall.NewContainer(c, out, wire.KindDict, x.Len())
		if out.Flags&wire.FlagWatched != 0 {
			pyvalue.WatchMap(c, out, x, dynamicKey{}, dynamic{})
		}
		for entry, rest := x.MapRange(), items; entry.Next(); rest = rest[2:] {
			giveAnyKey(c, d, entry.Key(), depth+1, &rest[0])
			giveAny(c, d, entry.Value(), depth+1, &rest[1])
		}
		wire.SortByKey(items)
	default:
		giveOther(c, x, out)
	}
}

// giveStandard gives a time, a duration or an error, and reports whether x was one.
func giveStandard(c pycall.Conv, x any, out *wire.Value) bool {
	switch x := x.(type) {
	case time.Time:
		pyvalue.GiveTime(c, x, out)
	case *time.Time:
		if x != nil {
			pyvalue.GiveTime(c, *x, out)
		}
	case time.Duration:
		pyvalue.GiveDuration(c, x, out)
	case proxied:
		return false
	case error:
		if !reflection.IsNil(x) {
			giveError(c, x, out)
		}
	default:
		return false
	}
	return true
}

// giveAnyKey gives a key of a map in a form that Python can hash.
func giveAnyKey(c pycall.Conv, d *descent, key reflect.Value, depth int, out *wire.Value) {
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	if key.Kind() == reflect.Array && key.Type().Elem().Kind() == reflect.Interface {
		// takeAnyKey makes such an array of a tuple.
		items := c.Frame.SetSequence(out, wire.KindTuple, key.Len())
		for i := range items {
			giveAnyKey(c, d, key.Index(i), depth+1, &items[i])
		}
		return
	}
	giveAny(c, d, key, depth, out)
	pyvalue.MakeHashable(c, out)
}

func giveAnySet(c pycall.Conv, d *descent, set reflect.Value, depth int, out *wire.Value) {
	items := c.Frame.SetSequence(out, wire.KindList, set.Len())
	out.Class = facts.SetClass
	for i, key := range set.MapKeys() {
		giveAnyKey(c, d, key, depth+1, &items[i])
	}
}

// giveOther gives anything but a number, a string, a slice or a map: as an array if it has that form, or else as an
// object.
func giveOther(c pycall.Conv, x reflect.Value, out *wire.Value) {
	if reflection.IsView(x.Type()) {
		tensor := x.Interface().(reflection.AnyView).Tensor()
		pycall.Closing(c.Call, tensor)
		arrays.GiveTensor(c, tensor, out)
		arrays.ChooseFormOf(c, out, facts.NumPyForm)
	} else if give := tensorForm(x); give != nil {
		give(c, x.Interface(), out)
	} else {
		GiveValue(c, x.Interface(), facts.OpaqueClass, out)
	}
}

// tensorForm returns a way to give an array, a matrix or an image that has no class, or nil.
func tensorForm(x reflect.Value) func(pycall.Conv, any, *wire.Value) {
	t := x.Type()
	if t.Kind() == reflect.Array && t.Elem() == reflect.TypeFor[byte]() {
		return func(c pycall.Conv, _ any, out *wire.Value) {
			arrays.GiveBytes(c, reflection.VariableOf(x).Bytes(), out)
		}
	}
	if t.Kind() == reflect.Array {
		if dt, ok := reflection.DTypeOf(t.Elem()); ok {
			return func(c pycall.Conv, _ any, out *wire.Value) {
				first := reflection.VariableOf(x).Addr().UnsafePointer()
				arrays.ShareCopy(c, arrays.VectorOf(c, first, x.Len(), dt), 0, out)
			}
		}
	}
	if classOf[t].number != 0 || classOf[reflect.PointerTo(t)].number != 0 || reflection.IsNil(x.Interface()) {
		return nil
	}
	for _, o := range offers {
		if t.AssignableTo(o.t) {
			return o.give
		}
	}
	return nil
}

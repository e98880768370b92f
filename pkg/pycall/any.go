package pycall

import (
	"fmt"
	"math"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Any converts an empty interface. It takes None, scalars, str, bytes, Go objects, and lists and
// str-keyed dicts of those, as the types that encoding/json uses, but with int for an int.
func Any[T any]() *Codec[T] {
	return &Codec[T]{
		take: func(c *Call, v *value) T {
			x, _ := c.takeAny(v).(T)
			return x
		},
		give: func(c *Call, x T, out *value) {
			root := reflect.ValueOf(x)
			c.giveAny(&descent{root: root}, root, 0, out)
		},
	}
}

func (c *Call) takeAny(v *value) any {
	if x, ok := goValueAs[any](c, v); ok {
		return x
	} else if moment := c.takeTime(v); moment != nil {
		return moment
	}
	items := v.items()
	switch v.kind {
	case kindNone:
		return nil
	case kindBool:
		return v.word != 0
	case kindInt:
		return int(v.word)
	case kindUint:
		return v.word
	case kindHuge:
		c.fail(core.Errorf(core.RangeError, "the int is out of range for 64 bits"))
	case kindFloat:
		return math.Float64frombits(v.word)
	case kindComplex:
		return complex(math.Float64frombits(v.word), math.Float64frombits(v.count))
	case kindStr:
		return string(v.bytes())
	case kindBytes:
		return append([]byte{}, v.bytes()...)
	case kindList, kindTuple:
		list := make([]any, len(items))
		for i := range items {
			list[i] = c.takeAny(&items[i])
		}
		return list
	case kindDict:
		dict := make(map[string]any, v.count)
		for i := 0; i < len(items); i += 2 {
			dict[text.take(c, &items[i])] = c.takeAny(&items[i+1])
		}
		return dict
	}
	c.failType("None, a number, str, bytes, a list, a dict or a Go object", v)
	return nil
}

// maxNesting stops a value that contains itself.
const maxNesting = 100

var halfDTypes = map[reflect.Type]dlpack.DType{
	reflect.TypeFor[dlpack.Float16]():  dlpack.DTypeOf[dlpack.Float16](),
	reflect.TypeFor[dlpack.BFloat16](): dlpack.DTypeOf[dlpack.BFloat16](),
}

// kindDTypes is zero for a kind that is no number. The others have the names of their dtypes.
var kindDTypes = func() (all [reflect.UnsafePointer + 1]dlpack.DType) {
	for kind := range all {
		all[kind], _ = dlpack.ParseDType(reflect.Kind(kind).String())
	}
	all[reflect.Int], all[reflect.Uint] = dlpack.DTypeOf[int](), dlpack.DTypeOf[uint]()
	return all
}()

func dtypeOf(t reflect.Type) (dlpack.DType, bool) {
	if dt, ok := halfDTypes[t]; ok {
		return dt, true
	}
	return kindDTypes[t.Kind()], kindDTypes[t.Kind()].Bits != 0
}

// An offer is the codec for one type, or for all that implement one interface, inside an any.
type offer struct {
	t    reflect.Type
	give func(c *Call, x any, out *value)
}

var offers []offer

// InAny makes k serve the values of its type that an any holds.
func InAny[T any](k *Codec[T]) {
	offers = append(offers, offer{reflect.TypeFor[T](), func(c *Call, x any, out *value) { k.give(c, x.(T), out) }})
}

// A view is a dlpack.View or a dlpack.MutView.
type view interface{ Tensor() *dlpack.Tensor }

func isView(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[dlpack.Tensor]().PkgPath() && t.Implements(reflect.TypeFor[view]())
}

// giveAny gives what a result of x's own type would give, or else an opaque object.
func (c *Call) giveAny(d *descent, x reflect.Value, depth int, out *value) {
	if x.Kind() == reflect.Interface {
		x = x.Elem()
	}
	if !x.IsValid() {
		return
	}
	if depth > maxNesting {
		c.fail(fmt.Errorf("%w: a result is nested more than %d deep", dlpack.ErrShape, maxNesting))
	}
	t := x.Type()
	for _, o := range offers {
		if o.t == t {
			o.give(c, x.Interface(), out)
			return
		}
	}
	if plain := classOf[reflect.PointerTo(t)]; plain.give != nil {
		plain.give(c, x.Interface(), out)
		return
	} else if plain.take != nil && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map) {
		defer func() { out.class = uint16(plain.number) }()
	}
	if dt, ok := dtypeOf(t); ok {
		*out = numberValue(dt, variableOf(x).Addr().UnsafePointer())
		return
	}
	switch t.Kind() {
	case reflect.String:
		c.frame.text(out, x.String())
	case reflect.Slice:
		if dt, ok := dtypeOf(t.Elem()); ok {
			c.giveElements(c.vector(x.UnsafePointer(), x.Len(), dt), 0, out)
			return
		}
		d.enter(c, x.Len())
		items := c.container(out, kindList, x.Len())
		if out.flags&flagWatched != 0 {
			c.watchList(out, x, takerOf(t.Elem()))
		}
		for i := range items {
			c.giveAny(d, x.Index(i), depth+1, &items[i])
		}
	case reflect.Map:
		d.enter(c, x.Len())
		items := c.container(out, kindDict, x.Len())
		if out.flags&flagWatched != 0 {
			c.watchMap(out, x, takerOf(t.Key()), takerOf(t.Elem()))
		}
		for entry, rest := x.MapRange(), items; entry.Next(); rest = rest[2:] {
			c.giveAny(d, entry.Key(), depth+1, &rest[0])
			c.giveAny(d, entry.Value(), depth+1, &rest[1])
		}
		sortByKey(items)
	default:
		c.giveOther(x, out)
	}
}

func (c *Call) giveOther(x reflect.Value, out *value) {
	if isView(x.Type()) {
		tensor := x.Interface().(view).Tensor()
		Closing(c, tensor)
		c.giveTensor(tensor, out)
	} else if give := tensorForm(x); give != nil {
		give(c, x.Interface(), out)
	} else {
		c.giveValue(x.Interface(), facts.OpaqueClass, out)
	}
}

// tensorForm returns a way to give an array, a matrix or an image that has no class, or nil.
func tensorForm(x reflect.Value) func(*Call, any, *value) {
	t := x.Type()
	if t.Kind() == reflect.Array {
		if dt, ok := dtypeOf(t.Elem()); ok {
			return func(c *Call, _ any, out *value) {
				c.shareCopy(c.vector(variableOf(x).Addr().UnsafePointer(), x.Len(), dt), 0, out)
			}
		}
	}
	if classOf[t].number != 0 || classOf[reflect.PointerTo(t)].number != 0 || isNil(x.Interface()) {
		return nil
	}
	for _, o := range offers {
		if t.AssignableTo(o.t) {
			return o.give
		}
	}
	return nil
}

// takerOf converts what a callable has put in a container of ts that came inside an any.
func takerOf(t reflect.Type) taker {
	return func(c *Call, v *value) reflect.Value {
		variable := reflect.New(t).Elem()
		if dt, ok := dtypeOf(t); ok {
			c.takeNumber(v, dt, variable.Addr().UnsafePointer())
			return variable
		}
		switch x := reflect.ValueOf(c.takeAny(v)); {
		case !x.IsValid() && (t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer):
		case x.IsValid() && x.Type().AssignableTo(t):
			variable.Set(x)
		case x.Kind() == reflect.String && t.Kind() == reflect.String:
			variable.SetString(x.String())
		case x.Kind() == reflect.Pointer && x.Type().Elem() == t:
			variable.Set(x.Elem())
		default:
			c.failType("a Go "+t.String(), v)
		}
		return variable
	}
}

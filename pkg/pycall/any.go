package pycall

import (
	"fmt"
	"math"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// Any converts an empty interface. It takes None, scalars, str, bytes, Go objects, and lists and
// str-keyed dicts of those, as the types that encoding/json uses, but with int for an int.
func Any[T any]() *Codec[T] {
	return &Codec[T]{
		take: func(c *Call, v *value) T {
			x, _ := c.takeAny(v).(T)
			return x
		},
		give: func(c *Call, x T, out *value) { c.giveAny(reflect.ValueOf(x), 0, out) },
	}
}

func (c *Call) takeAny(v *value) any {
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
	case kindObject:
		x, _ := objectAs[any](c, v)
		return x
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

var (
	kindDTypes = map[reflect.Kind]dlpack.DType{
		reflect.Bool: dlpack.DTypeOf[bool](), reflect.Int: dlpack.DTypeOf[int](), reflect.Uint: dlpack.DTypeOf[uint](),
		reflect.Int8: dlpack.DTypeOf[int8](), reflect.Uint8: dlpack.DTypeOf[uint8](),
		reflect.Int16: dlpack.DTypeOf[int16](), reflect.Uint16: dlpack.DTypeOf[uint16](),
		reflect.Int32: dlpack.DTypeOf[int32](), reflect.Uint32: dlpack.DTypeOf[uint32](),
		reflect.Int64: dlpack.DTypeOf[int64](), reflect.Uint64: dlpack.DTypeOf[uint64](),
		reflect.Float32: dlpack.DTypeOf[float32](), reflect.Float64: dlpack.DTypeOf[float64](),
		reflect.Complex64: dlpack.DTypeOf[complex64](), reflect.Complex128: dlpack.DTypeOf[complex128](),
	}
	halfDTypes = map[reflect.Type]dlpack.DType{
		reflect.TypeFor[dlpack.Float16]():  dlpack.DTypeOf[dlpack.Float16](),
		reflect.TypeFor[dlpack.BFloat16](): dlpack.DTypeOf[dlpack.BFloat16](),
	}
)

func dtypeOf(t reflect.Type) (dlpack.DType, bool) {
	if dt, ok := halfDTypes[t]; ok {
		return dt, true
	}
	dt, ok := kindDTypes[t.Kind()]
	return dt, ok
}

// inAny has the conversions that the module offers for other packages' types inside an any.
var inAny []func(x any) (give func(*Call, *value))

// InAny makes k serve the values of its type that an any holds.
func InAny[T any](k *Codec[T]) {
	inAny = append(inAny, func(x any) func(*Call, *value) {
		typed, ok := x.(T)
		if !ok {
			return nil
		}
		return func(c *Call, out *value) { k.give(c, typed, out) }
	})
}

// A view is a dlpack.View or a dlpack.MutView.
type view interface{ Tensor() *dlpack.Tensor }

func isView(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[dlpack.Tensor]().PkgPath() && t.Implements(reflect.TypeFor[view]())
}

// giveAny gives what a result of x's own type would give, or else an opaque object.
func (c *Call) giveAny(x reflect.Value, depth int, out *value) {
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
	if dt, ok := dtypeOf(t); ok {
		*out = numberValue(dt, variableOf(x).Addr().UnsafePointer())
		return
	}
	switch t.Kind() {
	case reflect.String:
		c.frame.text(out, x.String())
	case reflect.Slice:
		if dt, ok := dtypeOf(t.Elem()); ok {
			c.giveBlock(c.vector(x.UnsafePointer(), x.Len(), element{dtype: dt}), 0, out)
			return
		}
		items := c.container(out, kindList, x.Len())
		if out.flags&flagWatched != 0 {
			c.watchList(out, x, takerOf(t.Elem()))
		}
		for i := range items {
			c.giveAny(x.Index(i), depth+1, &items[i])
		}
	case reflect.Map:
		items := c.container(out, kindDict, x.Len())
		if out.flags&flagWatched != 0 {
			c.watchMap(out, x, takerOf(t.Key()), takerOf(t.Elem()))
		}
		for entry, rest := x.MapRange(), items; entry.Next(); rest = rest[2:] {
			c.giveAny(entry.Key(), depth+1, &rest[0])
			c.giveAny(entry.Value(), depth+1, &rest[1])
		}
		sortByKey(items)
	default:
		c.giveOther(x, out)
	}
}

func (c *Call) giveOther(x reflect.Value, out *value) {
	if tensor, ok := x.Interface().(*dlpack.Tensor); ok {
		c.giveTensor(tensor, out)
	} else if isView(x.Type()) {
		tensor := x.Interface().(view).Tensor()
		Closing(c, tensor)
		c.giveTensor(tensor, out)
	} else if give := tensorForm(x); give != nil {
		// An any takes no tensor, so the Go value goes along, for when Python passes this one back.
		pair := c.frame.sequence(out, kindTuple, 2)
		out.flags = flagPair
		give(c, &pair[0])
		c.giveHandle(&object{value: x.Interface()}, opaqueClass, &pair[1])
	} else {
		c.giveValue(x.Interface(), opaqueClass, out)
	}
}

// tensorForm returns a way to give an array, a matrix or an image that has no class, or nil.
func tensorForm(x reflect.Value) func(*Call, *value) {
	t := x.Type()
	if t.Kind() == reflect.Array {
		if dt, ok := dtypeOf(t.Elem()); ok {
			return func(c *Call, out *value) {
				c.shareBlock(c.vector(variableOf(x).Addr().UnsafePointer(), x.Len(), element{dtype: dt}), 0, out)
			}
		}
	}
	if classOf[t].number != 0 || classOf[reflect.PointerTo(t)].number != 0 || isNil(x.Interface()) {
		return nil
	}
	for _, find := range inAny {
		if give := find(x.Interface()); give != nil {
			return give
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

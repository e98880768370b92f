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
		return c.object(v)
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

// giveAny gives what a parameter of x's own type would give, or else an opaque object.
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
		p := reflect.New(t)
		p.Elem().Set(x)
		*out = numberValue(dt, p.UnsafePointer())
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
		items := c.frame.sequence(out, kindList, x.Len())
		for i := range items {
			c.giveAny(x.Index(i), depth+1, &items[i])
		}
	case reflect.Map:
		items := c.frame.sequence(out, kindDict, x.Len())
		for entry := x.MapRange(); entry.Next(); items = items[2:] {
			c.giveAny(entry.Key(), depth+1, &items[0])
			c.giveAny(entry.Value(), depth+1, &items[1])
		}
	default:
		if tensor, ok := x.Interface().(*dlpack.Tensor); ok {
			c.giveTensor(tensor, out)
		} else if view, ok := x.Interface().(interface{ Tensor() *dlpack.Tensor }); ok && t.PkgPath() == dlpackPath {
			tensor := view.Tensor()
			Closing(c, tensor)
			c.giveTensor(tensor, out)
		} else {
			c.giveValue(x.Interface(), opaqueClass, out)
		}
	}
}

var dlpackPath = reflect.TypeFor[dlpack.Tensor]().PkgPath()

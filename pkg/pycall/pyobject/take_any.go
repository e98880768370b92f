package pyobject

import (
	"math"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// An empty interface does not say what it wants, so Python's value decides. It becomes the type that encoding/json
// would use, except that an int stays an int.

func takeAny(c pycall.Conv, v *wire.Value) any {
	if x, ok := GoValueAs[any](c, v); ok {
		return x
	}
	if v.Flags&wire.FlagStandsIn != 0 && (v.Kind == wire.KindFloat || v.Kind == wire.KindComplex) {
		c.CallHook(wire.HookAny, v, "", facts.Python) // the hook refuses a number that a float64 would round
	}
	switch v.Kind {
	case wire.KindNone:
		return nil
	case wire.KindBool:
		return v.Word != 0
	case wire.KindInt:
		return int(v.Word)
	case wire.KindUint:
		return v.Word
	case wire.KindHuge:
		return takeHuge(c, v)
	case wire.KindFloat:
		return math.Float64frombits(v.Word)
	case wire.KindComplex:
		return complex(math.Float64frombits(v.Word), math.Float64frombits(v.Count))
	case wire.KindStr:
		return string(v.Bytes())
	case wire.KindBytes:
		return append([]byte{}, v.Bytes()...)
	case wire.KindList, wire.KindTuple, wire.KindDict:
		return takeAnyContainer(c, v, v)
	case wire.KindTensor:
		return takeAnyArray(c, v)
	}
	return takeAnyObject(c, v)
}

// takeHuge takes an int of more than 64 bits, if the module has a codec for *big.Int.
func takeHuge(c pycall.Conv, v *wire.Value) any {
	big := offerOf("*big.Int")
	if big == nil {
		c.Fail(core.Errorf(core.RangeError, "the int is out of range for 64 bits"))
	}
	return big.take(c, v)
}

// offerOf returns the codec for the type with that name, if the module has it.
func offerOf(name string) *offer {
	if at := slices.IndexFunc(offers, func(o offer) bool { return o.t.String() == name }); at >= 0 {
		return &offers[at]
	}
	return nil
}

// takeAnyObject takes a Python object that C could not read by itself.
func takeAnyObject(c pycall.Conv, v *wire.Value) any {
	if moment := pyvalue.TakeTime(c, v); moment != nil {
		return moment
	}
	if err := takeException(c, v); err != nil {
		return err
	}
	switch answer := c.CallHook(wire.HookAny, v, "", facts.Own); answer.Kind {
	case wire.KindTensor:
		return takeAnyArray(c, answer)
	case wire.KindTuple:
		return takeAnyContainer(c, v, answer)
	case wire.KindObject:
		return takeAny(c, answer)
	}
	advice := ""
	for _, k := range classes {
		if k.python == nil {
			continue
		}
		advice = "; to pass it as one of Go's interfaces, write Interface(x)"
		if x := k.python.Kept(v.Source); x != nil {
			return x // Go keeps it as an interface
		}
	}
	const want = "None, a number, str, bytes, a time, an exception, an array, a list, a dict, a set or a Go object"
	c.Fail(core.Errorf(core.TypeError, "want %s, got %v%s", want, v, advice))
	return nil
}

// anyItem and anyKey convert the items and the keys of a container in an any. init sets them, since their functions
// refer back to them.
var anyItem, anyKey pycall.Codec[any]

func init() {
	anyItem.FromPython = takeAny
	anyItem.ToPython = func(c pycall.Conv, x any, out *wire.Value) {
		dynamic{}.GiveFrom(c, reflect.ValueOf(&x).Elem(), out)
	}
	anyKey.FromPython = takeAnyKey
	anyKey.ToPython = func(c pycall.Conv, x any, out *wire.Value) {
		dynamicKey{}.GiveFrom(c, reflect.ValueOf(&x).Elem(), out)
	}
}

// keysOfAny returns the codec for keys of type T if that is any, where a tuple cannot become a slice. For any other T
// it returns nil.
func keysOfAny[T any]() *pycall.Codec[T] {
	k, _ := any(&anyKey).(*pycall.Codec[T])
	return k
}

// takeAnyContainer takes a sequence, a dict or a set. items is v itself, except that for a set it is a tuple of its
// items. Nothing is known of what Go does with an any, so its changes always come back.
func takeAnyContainer(c pycall.Conv, v, items *wire.Value) any {
	if !c.Param.Written && !c.Param.AlwaysKept {
		written := *c.Param
		written.Written = true
		c = c.WithParam(&written)
	}
	switch {
	case v.IsSequence():
		return pyvalue.TakeList(c, v, &anyItem)
	case v.Kind == wire.KindDict && hasTextKeys(v.Items(), 2):
		return pyvalue.TakeMap(c, v, pyvalue.Strings, &anyItem)
	case v.Kind == wire.KindDict:
		return pyvalue.TakeMap(c, v, &anyKey, &anyItem)
	case hasTextKeys(items.Items(), 1):
		return pyvalue.TakeSet(c, v, items, pyvalue.Strings, true)
	}
	return pyvalue.TakeSet(c, v, items, &anyKey, true)
}

// hasTextKeys reports whether all keys are strs. Each entry has width items, of which the key is the first.
func hasTextKeys(items []wire.Value, width int) bool {
	for i := 0; i < len(items); i += width {
		if items[i].Kind != wire.KindStr {
			return false
		}
	}
	return true
}

// takeAnyKey is takeAny for a key. A slice cannot be one, so a tuple or bytes becomes an array.
func takeAnyKey(c pycall.Conv, v *wire.Value) any {
	if v.Kind == wire.KindTuple {
		key := reflect.New(reflect.ArrayOf(len(v.Items()), reflect.TypeFor[any]())).Elem()
		for i := range v.Items() {
			item := takeAnyKey(c, &v.Items()[i])
			key.Index(i).Set(reflect.ValueOf(&item).Elem())
		}
		return key.Interface()
	}
	x := takeAny(c, v)
	if data, isBytes := x.([]byte); isBytes {
		return reflect.ValueOf(data).Convert(reflect.ArrayOf(len(data), reflect.TypeFor[byte]())).Interface()
	}
	if key := reflect.ValueOf(x); key.IsValid() && !key.Comparable() {
		c.FailType("a key that Go can compare", v)
	}
	return x
}

// takeAnyArray takes an array as the Go type that would give such an array: a Tensor, a matrix, an image or a slice.
// Nothing is known of what Go does with an any, so it gets a copy, whose changes come back.
func takeAnyArray(c pycall.Conv, v *wire.Value) any {
	c = c.WithParam(unanalysed(c.Param))

	r := arrays.CheckTensor(c, v, "").Ref
	dt, shape := r.Tensor.DType, r.Shape()
	element := reflection.ElementTypes[dt]
	isPixels := dt == dlpack.DTypeOf[uint8]() || dt == dlpack.DTypeOf[uint16]()
	var offered *offer
	switch {
	case element == nil || !r.Tensor.Device.IsHost() ||
		v.Form() == facts.TensorForm && offerOf("*dlpack.Tensor") != nil:
		c.Param.AlwaysKept = true // so that Go has a handle of its own on a device's memory
		return arrays.TakeTensor(c, v)
	case len(shape) == 2 && dt == dlpack.DTypeOf[float64]():
		offered = offerOf("mat.Matrix")
	case isPixels && (len(shape) == 2 || len(shape) == 3 && shape[2] == 4):
		offered = offerOf("image.Image")
	}
	if offered != nil {
		return offered.take(c, v)
	}
	first, n := arrays.TakeSlice(c, v, strided.ElementType{DType: dt, Align: uintptr(element.Align())})
	return nestedSlices(reflect.SliceAt(element, first, n), shape).Interface()
}

// nestedSlices cuts a slice into slices of slices, as many deep as a shape has axes.
func nestedSlices(flat reflect.Value, shape []int) reflect.Value {
	if len(shape) == 0 {
		return flat.Index(0)
	}
	for axis := len(shape) - 1; axis > 0; axis-- {
		count, width := strided.Block{Shape: shape[:axis]}.Size(), shape[axis]
		rows := reflect.MakeSlice(reflect.SliceOf(flat.Type()), count, count)
		for i := range count {
			rows.Index(i).Set(flat.Slice3(i*width, (i+1)*width, (i+1)*width))
		}
		flat = rows
	}
	return flat
}

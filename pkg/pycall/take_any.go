package pycall

import (
	"math"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// An empty interface does not say what it wants, so Python's value decides. It becomes the type that encoding/json would use,
// but an int is an int.

func (c Conv) takeAny(v *value) any {
	if x, ok := goValueAs[any](c, v); ok {
		return x
	}
	if v.flags&flagStandsIn != 0 && (v.kind == kindFloat || v.kind == kindComplex) {
		c.callHook(hookAny, v, "", facts.Python) // which refuses a number that has more digits
	}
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
		return c.takeHuge(v)
	case kindFloat:
		return math.Float64frombits(v.word)
	case kindComplex:
		return complex(math.Float64frombits(v.word), math.Float64frombits(v.count))
	case kindStr:
		return string(v.bytes())
	case kindBytes:
		return append([]byte{}, v.bytes()...)
	case kindList, kindTuple, kindDict:
		return c.takeAnyContainer(v, v)
	case kindTensor:
		return c.takeAnyArray(v)
	}
	return c.takeAnyObject(v)
}

func (c Conv) takeHuge(v *value) any {
	big := offerOf("*big.Int")
	if big == nil {
		c.fail(core.Errorf(core.RangeError, "the int is out of range for 64 bits"))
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

// takeAnyObject reads what C has left alone.
func (c Conv) takeAnyObject(v *value) any {
	if moment := c.takeTime(v); moment != nil {
		return moment
	}
	if err := c.takeException(v); err != nil {
		return err
	}
	switch answer := c.callHook(hookAny, v, "", facts.Own); answer.kind {
	case kindTensor:
		return c.takeAnyArray(answer)
	case kindTuple:
		return c.takeAnyContainer(v, answer)
	}
	for _, k := range classes {
		if k.python == nil {
			continue
		}
		if x := k.python.Kept(v.source); x != nil {
			return x // Go keeps it as an interface
		}
	}
	c.failType("None, a number, str, bytes, a time, an exception, an array, a list, a dict, a set or a Go object", v)
	return nil
}

// The codecs of the items and the keys of a container in an any. They are set here, since they lead back to themselves.
var anyItem, anyKey Codec[any]

func init() {
	anyItem = Codec[any]{FromPython: Conv.takeAny, ToPython: func(c Conv, x any, out *value) { dynamic{}.GiveFrom(c, reflect.ValueOf(&x).Elem(), out) }}
	anyKey = Codec[any]{FromPython: Conv.takeAnyKey, ToPython: func(c Conv, x any, out *value) { dynamicKey{}.GiveFrom(c, reflect.ValueOf(&x).Elem(), out) }}
}

// keysOfAny returns the codec for keys of type T if that is any, in which a tuple must be no slice. Otherwise it is nil.
func keysOfAny[T any]() *Codec[T] {
	k, _ := any(&anyKey).(*Codec[T])
	return k
}

// takeAnyContainer reads a sequence or a dict, or else a set whose items are in a value of their own. Nothing is known of what Go
// does with an any, so its changes always come back.
func (c Conv) takeAnyContainer(v, items *value) any {
	if !c.param.Written && !c.param.AlwaysKept {
		written := *c.param
		written.Written = true
		c = c.withParam(&written)
	}
	switch {
	case v.isSequence():
		return takeList(c, v, &anyItem)
	case v.kind == kindDict && hasTextKeys(v.items(), 2):
		return takeMap(c, v, text, &anyItem)
	case v.kind == kindDict:
		return takeMap(c, v, &anyKey, &anyItem)
	case hasTextKeys(items.items(), 1):
		return takeSet(c, v, items, text, true)
	}
	return takeSet(c, v, items, &anyKey, true)
}

// hasTextKeys reports whether each of some entries, which have width values, starts with a str.
func hasTextKeys(items []value, width int) bool {
	for i := 0; i < len(items); i += width {
		if items[i].kind != kindStr {
			return false
		}
	}
	return true
}

// takeAnyKey makes an array of a tuple or of bytes, since a slice is no key.
func (c Conv) takeAnyKey(v *value) any {
	var key reflect.Value
	if v.kind == kindTuple {
		key = reflect.New(reflect.ArrayOf(len(v.items()), reflect.TypeFor[any]())).Elem()
		for i := range v.items() {
			item := c.takeAnyKey(&v.items()[i])
			key.Index(i).Set(reflect.ValueOf(&item).Elem())
		}
		return key.Interface()
	}
	x := c.takeAny(v)
	if data, isBytes := x.([]byte); isBytes {
		return reflect.ValueOf(data).Convert(reflect.ArrayOf(len(data), reflect.TypeFor[byte]())).Interface()
	}
	if key = reflect.ValueOf(x); key.IsValid() && !key.Comparable() {
		c.failType("a key that Go can compare", v)
	}
	return x
}

// takeAnyArray makes of an array what would have given it: a Tensor, a matrix, an image or a slice. Nothing is known of what Go
// does with an any, so that is a copy, whose changes come back.
func (c Conv) takeAnyArray(v *value) any {
	c = c.withParam(unanalysed(c.param))

	r := c.checkTensor(v, "").record
	dt, shape := r.Tensor.DType, r.Shape()
	element := reflection.ElementTypes[dt]
	isPixels := dt == dlpack.DTypeOf[uint8]() || dt == dlpack.DTypeOf[uint16]()
	var offered *offer
	switch {
	case element == nil || !r.Tensor.Device.IsHost() || v.form() == facts.TensorForm && offerOf("*dlpack.Tensor") != nil:
		c.param.AlwaysKept = true // so that Go has a handle of its own on a device's memory
		return c.takeTensor(v)
	case len(shape) == 2 && dt == dlpack.DTypeOf[float64]():
		offered = offerOf("mat.Matrix")
	case isPixels && (len(shape) == 2 || len(shape) == 3 && shape[2] == 4):
		offered = offerOf("image.Image")
	}
	if offered != nil {
		return offered.take(c, v)
	}
	first, n := c.takeSlice(v, elementType{dt, uintptr(element.Align())})
	return nestedSlices(reflect.SliceAt(element, first, n), shape).Interface()
}

// nestedSlices cuts a slice into slices of slices, as many deep as a shape has axes.
func nestedSlices(flat reflect.Value, shape []int) reflect.Value {
	if len(shape) == 0 {
		return flat.Index(0)
	}
	for axis := len(shape) - 1; axis > 0; axis-- {
		count, width := block{shape: shape[:axis]}.size(), shape[axis]
		rows := reflect.MakeSlice(reflect.SliceOf(flat.Type()), count, count)
		for i := range count {
			rows.Index(i).Set(flat.Slice3(i*width, (i+1)*width, (i+1)*width))
		}
		flat = rows
	}
	return flat
}

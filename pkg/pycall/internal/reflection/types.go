package reflection

import (
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

var halfDTypes = map[reflect.Type]dlpack.DType{
	reflect.TypeFor[dlpack.Float16]():  dlpack.DTypeOf[dlpack.Float16](),
	reflect.TypeFor[dlpack.BFloat16](): dlpack.DTypeOf[dlpack.BFloat16](),
}

// kindDTypes has the dtype of each kind, or zero if the kind is no number. Apart from int and uint, a kind has the same
// name as its dtype.
var kindDTypes = func() (all [reflect.UnsafePointer + 1]dlpack.DType) {
	for kind := range all {
		all[kind], _ = dlpack.ParseDType(reflect.Kind(kind).String())
	}
	all[reflect.Int], all[reflect.Uint] = dlpack.DTypeOf[int](), dlpack.DTypeOf[uint]()
	return all
}()

// DTypeOf returns the dtype of a number or a bool, and reports whether t is one.
func DTypeOf(t reflect.Type) (dlpack.DType, bool) {
	if dt, ok := halfDTypes[t]; ok {
		return dt, true
	}
	return kindDTypes[t.Kind()], kindDTypes[t.Kind()].Bits != 0
}

// ElementTypes has the Go type that stands for each dtype.
var ElementTypes = func() map[dlpack.DType]reflect.Type {
	all := map[dlpack.DType]reflect.Type{}
	for _, x := range []any{
		false, int8(0), int16(0), int32(0), 0, uint8(0), uint16(0), uint32(0), uint64(0),
		dlpack.Float16(0), dlpack.BFloat16(0), float32(0), 0.0, complex64(0), 0i,
	} {
		dt, _ := DTypeOf(reflect.TypeOf(x))
		all[dt] = reflect.TypeOf(x)
	}
	return all
}()

// IsScalarType reports whether t is a bool, a number or a string.
func IsScalarType(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// IsInteger reports whether t is a signed or an unsigned integer.
func IsInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uintptr }

// IsError reports whether t, or a pointer to it, is a concrete error type.
func IsError(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[error]())
}

// IsSliceOrMap reports whether a kind is one of those two.
func IsSliceOrMap(kind reflect.Kind) bool { return kind == reflect.Slice || kind == reflect.Map }

// Unnest returns the lengths of nested arrays, and what they finally hold.
func Unnest(t reflect.Type) (shape []int, element reflect.Type) {
	for ; t.Kind() == reflect.Array; t = t.Elem() {
		shape = append(shape, t.Len())
	}
	return shape, t
}

// IsNumbers reports whether t is a number, or nested arrays of them.
func IsNumbers(t reflect.Type) bool {
	_, number := Unnest(t)
	_, is := DTypeOf(number)
	return is && number != reflect.TypeFor[time.Duration]()
}

// IsContainer reports whether Python has a t as a list, a dict or a set, or as a copy of its rows.
func IsContainer(t reflect.Type) bool {
	if t.Kind() != reflect.Slice && t.Kind() != reflect.Array {
		return t.Kind() == reflect.Map
	}
	_, numbers := DTypeOf(t.Elem())
	return !numbers
}

// IsSet reports whether a map type has empty values, and so is a set to Python.
func IsSet(t reflect.Type) bool { return t.Elem() == reflect.TypeFor[struct{}]() }

// MayBePart reports whether Python can have an object that stands for a variable of type t, or for one inside it.
func MayBePart(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map, reflect.Interface:
		return t.Size() > 0
	}
	return false
}

// IsNamed reports whether T has a name, as a type literal does not.
func IsNamed[T any]() bool { return reflect.TypeFor[T]().Name() != "" }

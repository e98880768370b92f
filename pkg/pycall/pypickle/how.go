package pypickle

import (
	"encoding"
	"reflect"
	"slices"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// This file decides how each variable is saved. The survey and the saver must agree on that.

// savedAs says how a variable is saved.
type savedAs int

const (
	asZero savedAs = iota
	asNumber
	asText
	asTime
	asTensor
	asMarshaled
	asParts
)

func howSaved(v reflect.Value) savedAs {
	t := v.Type()
	_, isNumber := reflection.DTypeOf(t)
	switch {
	case isNumber:
		return asNumber
	case t.Kind() == reflect.String:
		return asText
	case t.Kind() != reflect.Array && isAllZero(v):
		return asZero
	case t == timeType:
		return asTime
	case isMatrix(t) && matrices[t].get(v).Size() == 0:
		return asZero // gonum takes a matrix that has been Reset for the zero value
	case reflection.IsTensorType(t) || isMatrix(t):
		return asTensor
	case t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous && t.Field(0).Type == timeType:
		return asParts // the time's own method would lose its zone
	case marshalerOf(v) != nil:
		return asMarshaled
	}
	return asParts
}

// isAllZero tells -0.0 from 0, as reflect's IsZero does not.
func isAllZero(v reflect.Value) bool {
	if v.Kind() != reflect.Struct {
		return v.IsZero()
	}
	return !slices.ContainsFunc(reflection.SpanAt(v).Bytes(), func(b byte) bool { return b != 0 })
}

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var (
	marshalerType = reflect.TypeFor[marshaler]()
	timeType      = reflect.TypeFor[time.Time]()
)

// marshalerOf returns the marshaling methods of a variable, or nil. A struct that embeds a marshaler beside other
// fields has none, since the promoted methods would lose those fields.
func marshalerOf(v reflect.Value) marshaler {
	m, _ := v.Addr().Interface().(marshaler)
	t := v.Type()
	if m == nil || t.Kind() != reflect.Struct || t.NumField() <= 1 {
		return m
	}
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Anonymous && (f.Type.Implements(marshalerType) || reflect.PointerTo(f.Type).Implements(marshalerType)) {
			return nil
		}
	}
	return m
}

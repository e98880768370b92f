package reflection

import (
	"hash/maphash"
	"reflect"
)

var digestSeed = maphash.MakeSeed()

// Digest returns a hash of what Python can see in a variable, at any depth. It tells whether Go has changed that,
// without the copy that a comparison would need.
//
// Python has a struct with unexported fields as Go's own object, so a pointer to one counts only by its address.
func Digest(variable reflect.Value) uint64 { return digests{}.of(variable) }

// digests has those of the pointers, slices and maps that have been met, which may lead back to themselves.
type digests map[Place]uint64

func (known digests) of(v reflect.Value) uint64 {
	switch v.Kind() {
	case reflect.String:
		return maphash.String(digestSeed, v.String())
	case reflect.Interface:
		if v.IsNil() {
			return 0
		}
		return combine(maphash.Comparable(digestSeed, v.Elem().Type()), known.of(v.Elem()))
	case reflect.Pointer:
		if !v.IsNil() && isTransparent(v.Type().Elem()) {
			return known.once(Place{v.Pointer(), 0, v.Type()}, v)
		}
	case reflect.Slice, reflect.Map:
		return known.once(Place{v.Pointer(), v.Len(), v.Type()}, v)
	case reflect.Array:
		return known.ofContents(v)
	case reflect.Struct:
		if hasExportedField(v.Type()) {
			return known.ofContents(v)
		}
	}
	if !v.CanAddr() {
		v = VariableOf(v)
	}
	return maphash.Bytes(digestSeed, SpanAt(v).Bytes())
}

func (known digests) once(at Place, v reflect.Value) uint64 {
	if _, isMet := known[at]; !isMet {
		known[at] = 0
		known[at] = known.ofContents(v)
	}
	return known[at]
}

func (known digests) ofContents(v reflect.Value) (sum uint64) {
	switch {
	case v.Kind() == reflect.Pointer:
		return combine(1, known.of(v.Elem()))
	case v.Kind() == reflect.Map:
		for key, value := range v.Seq2() {
			sum += combine(known.of(key), known.of(value)) // in any order
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				sum = combine(sum, known.of(value))
			}
		}
	case v.Kind() == reflect.Slice && IsNumbers(v.Type().Elem()):
		return maphash.Bytes(digestSeed, SpanOf(v).Bytes())
	default:
		for i := range v.Len() {
			sum = combine(sum, known.of(v.Index(i)))
		}
	}
	return sum
}

func combine(a, b uint64) uint64 { return maphash.Comparable(digestSeed, [2]uint64{a, b}) }

// isTransparent reports whether a type is no struct, or one whose fields are all exported.
func isTransparent(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if !t.Field(i).IsExported() {
			return false
		}
	}
	return true
}

func hasExportedField(t reflect.Type) bool {
	for field := range t.Fields() {
		if field.IsExported() {
			return true
		}
	}
	return false
}

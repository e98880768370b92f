package pycompare

import (
	"hash/maphash"
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

var hashSeed = maphash.MakeSeed()

// Hash returns a hash of the struct behind a pointer. It is the same for any two that are [Equal].
func Hash(pointer any) int64 {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	hashFields(&h, reflect.ValueOf(pointer).Elem())
	return int64(h.Sum64())
}

func hashFields(h *maphash.Hash, v reflect.Value) {
	for i := range v.NumField() {
		if v.Type().Field(i).Name != "_" {
			hashVariable(h, reflection.FieldOf(v, i))
		}
	}
}

// hashVariable leaves out whatever can be equal with different bits, and whatever can be part of a cycle.
func hashVariable(h *maphash.Hash, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		if moment, isTime := v.Interface().(time.Time); isTime {
			maphash.WriteComparable(h, moment.UnixNano())
		} else if _, has := equalMethodOf(v.Addr(), v.Addr()); !has && !reflection.IsView(v.Type()) {
			hashFields(h, v)
		}
	case reflect.Array:
		for i := range v.Len() {
			hashVariable(h, v.Index(i))
		}
	case reflect.Interface:
		if !v.IsNil() {
			hashVariable(h, reflection.VariableOf(v.Elem()))
		}
	case reflect.Pointer:
		if comparesByPointer(v.Type()) {
			maphash.WriteComparable(h, v.Pointer())
		}
	case reflect.Slice, reflect.Map, reflect.Func:
	default:
		if x := v.Interface(); v.Equal(v) { // a NaN has another hash each time
			maphash.WriteComparable(h, x)
		}
	}
}

package pyiter

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
)

// overwrite copies one conversion of an argument into another. It writes in place as far as their shapes agree, since
// the sequence may hold pointers and slices into the argument.
func overwrite(c pycall.Conv, to, from reflect.Value) {
	t := to.Type()
	switch {
	case reflection.IsTensorType(t) && (t != reflection.TensorPointer || !to.IsNil() && !from.IsNil()):
		copy(packedMemoryOf(c, to), packedMemoryOf(c, from))
	case t.Kind() == reflect.Slice && to.Len() == from.Len() && reflection.IsNumbers(t.Elem()):
		reflect.Copy(to, from)
	case t.Kind() == reflect.Slice && to.Len() == from.Len():
		for i := range to.Len() {
			overwrite(c, to.Index(i), from.Index(i))
		}
	case t.Kind() == reflect.Map && !to.IsNil():
		overwriteMap(c, to, from)
	case t.Kind() == reflect.Interface && !to.IsNil() && !from.IsNil() && to.Elem().Type() == from.Elem().Type():
		held := reflection.VariableOf(to.Elem())
		overwrite(c, held, reflection.VariableOf(from.Elem()))
		to.Set(held)
	case t.Kind() == reflect.Pointer && !to.IsNil() && !from.IsNil() && isConverted(t.Elem()):
		overwriteFields(c, to.Elem(), from.Elem())
	default:
		to.Set(from)
	}
}

// isConverted reports whether each conversion makes a value of some type anew, where a Go object would be the same.
func isConverted(t reflect.Type) bool {
	return t.Kind() != reflect.Struct || reflection.IsTensorPackage(t.PkgPath())
}

// overwriteFields is overwrite for what may be a matrix or an image, whose elements are in a slice at some depth.
func overwriteFields(c pycall.Conv, to, from reflect.Value) {
	if to.Kind() != reflect.Struct {
		overwrite(c, to, from)
		return
	}
	for i := range to.NumField() {
		overwriteFields(c, reflection.FieldOf(to, i), reflection.FieldOf(from, i))
	}
}

// overwriteMap is overwrite for maps. It does not remove an entry that both have, since the sequence may be ranging
// over the map.
func overwriteMap(c pycall.Conv, to, from reflect.Value) {
	for key := range to.Seq() {
		if !from.MapIndex(key).IsValid() {
			to.SetMapIndex(key, reflect.Value{})
		}
	}
	for key, x := range from.Seq2() {
		if old := to.MapIndex(key); old.IsValid() {
			old = reflection.VariableOf(old)
			overwrite(c, old, reflection.VariableOf(x))
			x = old
		}
		to.SetMapIndex(key, x)
	}
}

// packedMemoryOf returns the bytes of a tensor or a view that is a copy of an argument. It returns nil for a tensor on
// a device, which is never a copy.
func packedMemoryOf(c pycall.Conv, v reflect.Value) []byte {
	t := arrays.TensorIn(c, v)
	if !t.Device().IsHost() {
		return nil
	}
	return unsafe.Slice((*byte)(strided.FirstOf(t)), t.NBytes())
}

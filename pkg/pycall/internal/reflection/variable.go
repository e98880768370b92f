package reflection

import (
	"bytes"
	"reflect"
	"unsafe"
)

// A Place identifies what a pointer, a slice or a map refers to, so that a walk over a value visits it once.
type Place struct {
	Address uintptr
	Length  int
	Type    reflect.Type
}

// FieldOf returns a field of a variable, as one that can be set even if it is not exported.
func FieldOf(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// VariableOf returns a new variable that holds v.
func VariableOf(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

// IsNil reports whether x is nil, or holds a nil pointer or func.
func IsNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// IsNilContainer reports whether x holds a nil slice or map.
func IsNilContainer(x any) bool {
	v := reflect.ValueOf(x)
	return (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil()
}

// BitsOf returns the memory of *x. Equal bits are the same string, slice or pointer, whatever its type.
func BitsOf[E any](x *E) []byte { return BytesOf(unsafe.Slice(x, 1)) }

// BytesOf returns the memory of a slice's elements, without copying it.
func BytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(T)))
}

// SameBits reports whether two variables have the same bytes.
func SameBits(a, b reflect.Value) bool {
	return bytes.Equal(SpanAt(a).Bytes(), SpanAt(b).Bytes())
}

// MergeChanges applies the edits of a copy to a variable. It sets only the fields in which now differs from before, so
// other changes to the variable survive.
func MergeChanges(to, now, before reflect.Value) {
	switch {
	case SameBits(now, before):
	case to.Kind() == reflect.Struct && !IsView(to.Type()):
		for i := range to.NumField() {
			MergeChanges(FieldOf(to, i), FieldOf(now, i), FieldOf(before, i))
		}
	default:
		to.Set(now)
	}
}

// CloneOf returns a new slice or map with the same items. It is nil if the original is.
func CloneOf(container reflect.Value) reflect.Value {
	if container.Kind() == reflect.Array || container.IsNil() {
		return container
	}
	if container.Kind() == reflect.Slice {
		return reflect.AppendSlice(reflect.MakeSlice(container.Type(), 0, container.Len()), container)
	}
	clone := reflect.MakeMapWithSize(container.Type(), container.Len())
	for key, x := range container.Seq2() {
		clone.SetMapIndex(key, x)
	}
	return clone
}

// MarkShared says that another slice may lie over the same array. Python never shifts or clears the elements of a slice
// that has no room to spare, since the other would be left with the wrong ones.
func MarkShared(slice reflect.Value) {
	if slice.Cap() > slice.Len() {
		slice.SetCap(slice.Len())
	}
}

// MakeIfNil replaces a nil map by an empty one, which can take entries. Python cannot tell the two apart.
func MakeIfNil(variable reflect.Value) {
	if variable.Kind() == reflect.Map && variable.IsNil() {
		variable.Set(reflect.MakeMap(variable.Type()))
	}
}

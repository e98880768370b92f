package pycall

import (
	"bytes"
	"reflect"
	"unsafe"
)

type place struct {
	address uintptr
	length  int
	t       reflect.Type
}

// fieldOf returns a field of a variable, as one that can be set even if it is not exported.
func fieldOf(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// variableOf returns a new variable that holds v.
func variableOf(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

func isNilContainer(x any) bool {
	v := reflect.ValueOf(x)
	return (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil()
}

// bitsOf returns the memory of *x. Equal bits are the same string, slice or pointer, whatever its type.
func bitsOf[E any](x *E) []byte { return bytesOf(unsafe.Slice(x, 1)) }

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(T)))
}

func sameBits(a, b reflect.Value) bool { return bytes.Equal(spanAt(a).bytes(), spanAt(b).bytes()) }

// mergeChanges sets those parts of a variable in which its copy now differs from what it was before.
func mergeChanges(to, now, before reflect.Value) {
	switch {
	case sameBits(now, before):
	case to.Kind() == reflect.Struct && !isView(to.Type()):
		for i := range to.NumField() {
			mergeChanges(fieldOf(to, i), fieldOf(now, i), fieldOf(before, i))
		}
	default:
		to.Set(now)
	}
}

// cloneOf returns a new slice or map with the same items. It is nil if the original is.
func cloneOf(container reflect.Value) reflect.Value {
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

// markShared says that another slice may lie over the same array. Python never shifts or clears the elements of a slice that has
// no room to spare, since the other would be left with the wrong ones.
func markShared(slice reflect.Value) {
	if slice.Cap() > slice.Len() {
		slice.SetCap(slice.Len())
	}
}

// makeIfNil gives a nil map room for entries. To Python it was only empty.
func makeIfNil(variable reflect.Value) {
	if variable.Kind() == reflect.Map && variable.IsNil() {
		variable.Set(reflect.MakeMap(variable.Type()))
	}
}

package pypickle

import (
	"reflect"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// typeName returns the name by which a state refers to a type.
func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return "*" + typeName(t.Elem())
	}
	if t.PkgPath() == "" {
		return t.String()
	}
	return t.PkgPath() + "." + t.Name()
}

// typeNamed returns the type that has a name, or nil.
func typeNamed(name string) reflect.Type { return typesByName()[name] }

// typesByName has the types that a state may name: the module's classes, what an any takes from Python, and what their
// fields lead to.
var typesByName = sync.OnceValue(func() map[string]reflect.Type {
	var known []reflect.Type
	for _, x := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		float32(0), 0.0, complex64(0), 0i,
		[]any{}, map[string]any{}, map[any]any{}, map[any]struct{}{}, map[string]struct{}{},
		time.Time{}, time.Duration(0), (*dlpack.Tensor)(nil),
	} {
		known = append(known, reflect.TypeOf(x), reflect.SliceOf(reflect.TypeOf(x)))
	}
	for pointer := range storables {
		known = append(known, pointer, pointer.Elem())
	}
	for pointer := range pyobject.ClassPointers() {
		known = append(known, pointer, pointer.Elem())
	}
	all, seen := map[string]reflect.Type{}, map[reflect.Type]bool{}
	for _, t := range known {
		nameAll(t, all, seen)
	}
	for _, t := range known {
		all[typeName(t)] = t
	}
	return all
})

// nameAll adds a type and those that it leads to. A name that several types have stands for none.
func nameAll(t reflect.Type, all map[string]reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	if _, isTaken := all[typeName(t)]; isTaken {
		all[typeName(t)] = nil
	} else {
		all[typeName(t)] = t
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		nameAll(t.Elem(), all, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				nameAll(field.Type, all, seen)
			}
		}
	}
}

package pypickle

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// This file opens the states of version 1, which stored pickles may have.

// restoreVersion1 sets the first argument, which is a new struct, from a state of that version.
func restoreVersion1(c pycall.Conv) {
	_, o := pycall.PointerOf[any](c.ForArg(0), c.Arg(0), "a Go object")
	restoreInto(c, reflect.ValueOf(o.Value))
}

// restoreValue takes the name of a storable struct, and a state that was pickled when that had a class. It gives the
// Python value that the struct converts to now.
func restoreValue(c pycall.Conv) {
	t := typeNamed("*" + pyvalue.Strings.Arg(c.Call, 0))
	if storables[t] == nil {
		c.ForArg(0).Fail(core.Errorf(core.ValueError, "this build of the package does not use that type"))
	}
	pointer := reflect.New(t.Elem())
	restoreInto(c, pointer)
	storables[t](c, pointer.Interface())
}

// restoreInto sets a new struct from the second argument, which is a state of version 1.
func restoreInto(c pycall.Conv, pointer reflect.Value) {
	r := restorer{Conv: c.ForArg(1), graph: &graph{restored: map[int]reflect.Value{}}, saved: c.Arg(1).Items()}
	r.restored[0] = reflect.SliceAt(pointer.Type().Elem(), pointer.UnsafePointer(), 1)
	r.restore(pointer.Elem(), r.node(0, pointer.Type()))
	r.fill()
}

// storables has, by the type of a pointer to it, how to give each struct that is pickled but has no class.
var storables = map[reflect.Type]func(c pycall.Conv, pointer any){}

// Storable lets pickles hold a T, which is a struct or a pointer to one, and returns k.
func Storable[T any](k *pycall.Codec[T]) *pycall.Codec[T] {
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Pointer {
		storables[t] = func(c pycall.Conv, pointer any) { k.Return(c.Call, pointer.(T)) }
	} else if t.Kind() == reflect.Struct {
		storables[reflect.PointerTo(t)] = func(c pycall.Conv, pointer any) { k.Return(c.Call, *pointer.(*T)) }
	}
	return k
}

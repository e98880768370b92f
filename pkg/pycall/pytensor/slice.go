package pytensor

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// Slice converts a slice of numbers or bools.
//
//go:noinline
func Slice[S ~[]T, T dlpack.Element]() *pycall.Codec[S] {
	e := strided.ElementTypeOf[T]()
	refuseOtherEnums := pyobject.EnumCheck(reflect.TypeFor[T]())
	k := &pycall.Codec[S]{
		Contents: pyobject.DynamicContents, IsArray: always, IsTensor: true,
		FromPython: func(c pycall.Conv, v *wire.Value) S {
			first, n := arrays.InPlace(c, v, e, c.Param.Written)
			if first == nil {
				if v.Kind == wire.KindObject {
					if s, ok := pyobject.LiveAs[S](c, v); ok {
						return s
					}
				}
				refuseOtherEnums(c, v)
				first, n = arrays.TakeSlice(c, v, e)
			}
			return unsafe.Slice((*T)(first), n)
		},
		ToPython: func(c pycall.Conv, s S, out *wire.Value) {
			arrays.GiveElements(c, arrays.VectorOf(c, unsafe.Pointer(unsafe.SliceData(s)), len(s), e.DType), 0, out)
		},
	}
	k.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		wantsLists := arrays.ArrayForm(c) == facts.ListForm
		if wantsLists && (k.IsTensor || arrays.WantsBytesAsArray(c, reflection.IsNamed[S]())) {
			pyobject.GiveLive(c, at, pyobject.DynamicContents, 0, out)
		} else {
			k.GiveFrom(c, at.Variable, out)
		}
	}
	return k
}

// always is the IsArray of a codec that gives nothing but arrays.
func always(pycall.Conv) bool { return true }

package pytensor

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// FixedArray converts an array of numbers, or of such arrays, which Go passes by value.
func FixedArray[A any]() *pycall.Codec[A] {
	b := strided.BlockOf(reflect.TypeFor[A]())
	_, number := reflection.Unnest(reflect.TypeFor[A]())
	refuseOtherEnums := pyobject.EnumCheck(number)
	elementsAt := func(c pycall.Conv, p *A) strided.Elements {
		return arrays.PackedElements(c, unsafe.Pointer(p), b.DType, b.Shape...)
	}
	return &pycall.Codec[A]{
		Contents: pyobject.DynamicContents, IsArray: always, IsTensor: true,
		FromPython: func(c pycall.Conv, v *wire.Value) (x A) {
			if v.Kind == wire.KindObject {
				if x, ok := pyobject.LiveAs[A](c, v); ok {
					return x
				}
			}
			p := c.Param
			if v.Kind == wire.KindNone && p.Nilable {
				return x
			}
			refuseOtherEnums(c, v)
			arrays.FillBlock(c.WithParam(&facts.Param{Name: p.Name, Mode: p.Mode}), reflection.BitsOf(&x), v, b)
			if p.AlwaysKept && v.Kind == wire.KindTensor {
				core.CountCopy()
			}
			return x
		},
		ToPython: func(c pycall.Conv, x A, out *wire.Value) { arrays.ShareCopy(c, elementsAt(c, &x), 0, out) },
		Share: func(c pycall.Conv, s []A, out []wire.Value) {
			for i := range s {
				arrays.ShareCopy(c, elementsAt(c, &s[i]), 0, &out[i])
			}
		},
		Hold: func(c pycall.Conv, at handles.Location, out *wire.Value) { pyobject.HoldNumbers(c, at, b, out) },
		Store: func(c pycall.Conv, x A, v *wire.Value) bool {
			if len(b.Shape) != 1 && v.Kind != wire.KindTensor {
				return false
			}
			return arrays.StoreNumbers(c, v, b.ElementType, reflection.BitsOf(&x))
		},
	}
}

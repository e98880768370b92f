package pycall

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// FixedArray converts an array of numbers, or of such arrays, which Go passes by value.
func FixedArray[A any]() *Codec[A] {
	b := strided.BlockOf(reflect.TypeFor[A]())
	_, number := reflection.Unnest(reflect.TypeFor[A]())
	refuseOtherEnums := enumCheck(number)
	elementsAt := func(c Conv, p *A) strided.Elements {
		return c.PackedElements(unsafe.Pointer(p), b.DType, b.Shape...)
	}
	return &Codec[A]{
		contents: dynamicContents, isArray: always, IsTensor: true,
		FromPython: func(c Conv, v *wire.Value) (x A) {
			if v.Kind == wire.KindObject {
				if x, ok := liveAs[A](c, v); ok {
					return x
				}
			}
			p := c.Param
			if v.Kind == wire.KindNone && p.Nilable {
				return x
			}
			refuseOtherEnums(c, v)
			c.WithParam(&facts.Param{Name: p.Name, Mode: p.Mode}).fillBlock(reflection.BitsOf(&x), v, b)
			if p.AlwaysKept && v.Kind == wire.KindTensor {
				core.CountCopy()
			}
			return x
		},
		ToPython: func(c Conv, x A, out *wire.Value) { c.ShareCopy(elementsAt(c, &x), 0, out) },
		share:    func(c Conv, p *A, out *wire.Value) { c.ShareCopy(elementsAt(c, p), 0, out) },
		hold:     func(c Conv, at handles.Location, out *wire.Value) { c.holdNumbers(at, b, out) },
		store: func(c Conv, x A, v *wire.Value) bool {
			return (len(b.Shape) == 1 || v.Kind == wire.KindTensor) && c.storeNumbers(v, b.ElementType, reflection.BitsOf(&x))
		},
	}
}

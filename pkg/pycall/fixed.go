package pycall

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// FixedArray converts an array of numbers, or of such arrays, which Go passes by value.
func FixedArray[A any]() *Codec[A] {
	b := blockOf(reflect.TypeFor[A]())
	_, number := reflection.Unnest(reflect.TypeFor[A]())
	refuseOtherEnums := enumCheck(number)
	elementsAt := func(c Conv, p *A) elements { return c.packedElements(unsafe.Pointer(p), b.dtype, b.shape...) }
	return &Codec[A]{
		contents: dynamicContents, isArray: always, isTensor: true,
		FromPython: func(c Conv, v *value) (x A) {
			if v.kind == kindObject {
				if x, ok := liveAs[A](c, v); ok {
					return x
				}
			}
			p := c.param
			if v.kind == kindNone && p.Nilable {
				return x
			}
			refuseOtherEnums(c, v)
			c.withParam(&facts.Param{Name: p.Name, Mode: p.Mode}).fillBlock(reflection.BitsOf(&x), v, b)
			if p.AlwaysKept && v.kind == kindTensor {
				core.CountCopy()
			}
			return x
		},
		ToPython: func(c Conv, x A, out *value) { c.shareCopy(elementsAt(c, &x), 0, out) },
		share:    func(c Conv, p *A, out *value) { c.shareCopy(elementsAt(c, p), 0, out) },
		hold:     func(c Conv, at location, out *value) { c.holdNumbers(at, b, out) },
		store: func(c Conv, x A, v *value) bool {
			return (len(b.shape) == 1 || v.kind == kindTensor) && c.storeNumbers(v, b.elementType, reflection.BitsOf(&x))
		},
	}
}

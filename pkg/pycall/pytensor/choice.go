package pytensor

import (
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Choice picks one of several codecs for each value.
type Choice[X any] struct {
	Want    string // what the parameter takes, for the message about an argument that is not a tensor
	IsImage bool   // a PIL image is then taken by its colours, however it stores them
	// Take picks for an argument. got describes it, for a message.
	Take func(dtype dlpack.DType, shape []int, got fmt.Stringer) (*pycall.Codec[X], error)
	// Give picks for a result that is not nil.
	Give func(x X) *pycall.Codec[X]
}

// Codec returns the conversions. Go objects that can be an X pass too.
func (ch Choice[X]) Codec() *pycall.Codec[X] {
	return &pycall.Codec[X]{
		FromPython: func(c pycall.Conv, v *wire.Value) X {
			if x, ok := withoutTensor[X](c, v); ok {
				return x
			}
			if v.Kind == wire.KindTensor && v.TensorRef().Flags&dlpack.IsCopied != 0 && ch.IsImage {
				if pixels := c.CallHook(wire.HookPixels, v, "", facts.Own); pixels.Kind == wire.KindTensor {
					v = pixels
				}
			}
			r := arrays.CheckTensor(c, v, ch.Want).Ref
			k, err := ch.Take(r.Tensor.DType, r.Shape(), v)
			c.Must(err)
			return k.FromPython(c, v)
		},
		ToPython: func(c pycall.Conv, x X, out *wire.Value) {
			if !reflection.IsNil(x) {
				ch.Give(x).ToPython(c, x, out)
			}
		},
	}
}

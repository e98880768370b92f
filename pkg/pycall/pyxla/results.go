package pyxla

import (
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An xlaCall has the results that XLA is still waiting for.
type xlaCall struct {
	results string // their codes
	outputs []strided.Elements
}

// deliver moves what the function has returned into XLA's outputs, unless an array call has written them.
func (x *xlaCall) deliver(c pycall.Conv) {
	results := []wire.Value{c.Frame.Result}
	if c.Frame.Result.Kind == wire.KindTuple {
		results = c.Frame.Result.Items()
	}
	if len(x.outputs) > 0 && len(x.outputs) != len(results) {
		c.Fail(errPlan)
	}
	for i := range len(x.outputs) {
		switch v, out := &results[i], x.outputs[0]; {
		case x.results[0] == planDropped || v.Kind == wire.KindNone && out.Size() == 0:
			x.advance()
		case v.Kind == wire.KindTensor:
			a := arrays.HostArray(c, v, strided.ElementType{DType: v.TensorRef().Tensor.DType})
			b := a.Elements()
			x.takeResult(c, b.DType, b.Shape())
			if !a.Extent.Contiguous {
				b = arrays.CloneElements(c, b)
			}
			copy(out.PackedBytes(), b.PackedBytes())
		default:
			if v.Kind == wire.KindUint && int64(v.Word) >= 0 {
				v.Kind = wire.KindInt
			}
			arrays.TakeNumber(c, v, out.DType, x.takeResult(c, out.DType, nil).First)
		}
	}
}

// takeResult returns the next output, which must be able to hold a result of some dtype and shape. A result with one
// axis fits an output of any shape that has its size.
func (x *xlaCall) takeResult(c pycall.Conv, dt dlpack.DType, shape []int) strided.Elements {
	if len(x.outputs) == 0 {
		c.Fail(errPlan)
	}
	out, size := x.outputs[0], strided.Elements{Dims: slices.Concat(shape, shape)}.Size()
	if out.DType != dt {
		c.Fail(fmt.Errorf("%w: want a result of %v, got %v", dlpack.ErrDType, out.DType, dt))
	} else if size != out.Size() || size > 0 && len(shape) != 1 && !slices.Equal(shape, out.Shape()) {
		c.Fail(fmt.Errorf("%w: want a result of shape %s, got %s",
			dlpack.ErrShape, message.Tuple(out.Shape()), message.Tuple(shape)))
	}
	x.advance()
	return out
}

// advance goes on to the next result.
func (x *xlaCall) advance() {
	x.results = x.results[1:]
	x.outputs = x.outputs[1:]
}

package pyxla

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyufunc"
)

// A call from XLA becomes an ordinary one. Its one attribute, which _jax_op.py writes, is "ARGUMENTS RESULTS KEY": a letter for each
// input, a letter for each result, and the function. After the results, there is one more output for each written tensor.
const (
	planTensor  = 't'
	planWritten = 'w'
	planDropped = '-' // a result that nobody wants
)

// planConstants has the other letters. Such an input is a string, the text that names an object, or a value's word and count.
var planConstants = map[byte]uint32{
	'n': wire.KindNone, 'b': wire.KindBool, 'i': wire.KindInt, 'u': wire.KindUint, 'f': wire.KindFloat, 'c': wire.KindComplex, 's': wire.KindStr, 'o': wire.KindObject,
}

// An xlaCall has the results that XLA is still waiting for.
type xlaCall struct {
	results string
	outputs []strided.Elements
}

var errPlan = errors.New("XLA's call is not one that jax_op has made for this build of the module")

func init() {
	pycall.RegisterAs(wire.XLAFunction, pycall.Builtin(":xla", "jax_op", callFromXLA))
	pycall.Register(pycall.Builtin(":name", "jax_op", nameForXLA, pycall.PlainParam("argument"), pycall.PlainParam("name")))
}

func callFromXLA(c pycall.Conv) {
	request, err := c.Frame.ReadXLA()
	c.Must(err)
	arguments, rest, _ := strings.Cut(request.Attribute, " ")
	results, key, _ := strings.Cut(rest, " ")
	fn, written := pycall.FunctionNamed(key), strings.Count(arguments, string(planWritten))
	if fn == nil || !fn.IsOperator || len(fn.Params) != len(arguments) ||
		len(request.Inputs) != len(arguments) || len(request.Outputs) != len(results)+written {
		c.Fail(errPlan)
	}
	c.Fn = fn
	c.Frame.Form = facts.TensorForm

	outputs := xlaElements(c, request.Outputs)
	x := &xlaCall{results: results, outputs: outputs[:len(results)]}
	pyufunc.WriteResultsTo(c.Call, func(dtype dlpack.DType, shape []int) strided.Elements { return x.takeResult(c, dtype, shape) })
	setArguments(c.Call, arguments, xlaElements(c, request.Inputs), outputs[len(results):])
	c.Execute()
	x.deliver(c)
}

// setArguments makes values of XLA's inputs, as the plan's letters say. An input that is written is copied to the next
// of the given outputs, which the function then gets.
func setArguments(call *pycall.Call, letters string, inputs, outputs []strided.Elements) {
	args := wire.Allocate[wire.Value](call.Frame, len(inputs))
	call.Frame.Args = uintptr(unsafe.Pointer(unsafe.SliceData(args)))
	for i, input := range inputs {
		switch c := call.ForArg(i); letters[i] {
		case planTensor:
			lendFromXLA(c, input, dlpack.ReadOnly, &args[i])
		case planWritten:
			copy(outputs[0].PackedBytes(), input.PackedBytes())
			core.CountCopy()
			lendFromXLA(c, outputs[0], 0, &args[i])
			outputs = outputs[1:]
		default:
			args[i] = constantOf(c, planConstants[letters[i]], input.PackedBytes())
		}
	}
}

func xlaElements(c pycall.Conv, buffers []wire.XLABuffer) []strided.Elements {
	all := make([]strided.Elements, len(buffers))
	for i, b := range buffers {
		all[i] = arrays.PackedElements(c, b.Data, b.DType, b.Shape...)
	}
	return all
}

// lendFromXLA makes out a tensor that has no owner.
func lendFromXLA(c pycall.Conv, b strided.Elements, flags dlpack.Flags, out *wire.Value) {
	r := arrays.NewTensorRef(c, out)
	r.Tensor, r.Flags = b.Descriptor(), flags
	if c.Param.Mode == facts.Numbers && len(b.Dims) > 0 {
		c.Frame.HasAxes = 1
	}
}

func constantOf(c pycall.Conv, kind uint32, data []byte) wire.Value {
	switch {
	case kind == wire.KindStr:
		return wire.Value{Kind: kind, Word: uint64(uintptr(unsafe.Pointer(unsafe.SliceData(data)))), Count: uint64(len(data))}
	case kind == wire.KindObject:
		return objectFromXLA(c, string(data))
	case len(data) != 16:
		c.Fail(errPlan)
	}
	return wire.Value{Kind: kind, Word: binary.NativeEndian.Uint64(data), Count: binary.NativeEndian.Uint64(data[8:])}
}

// takeResult returns the next output, which must be able to hold such a result. A slice may have any shape of its size.
func (x *xlaCall) takeResult(c pycall.Conv, dt dlpack.DType, shape []int) strided.Elements {
	if len(x.outputs) == 0 {
		c.Fail(errPlan)
	}
	out, size := x.outputs[0], strided.Elements{Dims: slices.Concat(shape, shape)}.Size()
	if out.DType != dt {
		c.Fail(fmt.Errorf("%w: want a result of %v, got %v", dlpack.ErrDType, out.DType, dt))
	} else if size != out.Size() || size > 0 && len(shape) != 1 && !slices.Equal(shape, out.Shape()) {
		c.Fail(fmt.Errorf("%w: want a result of shape %s, got %s", dlpack.ErrShape, message.Tuple(out.Shape()), message.Tuple(shape)))
	}
	x.results, x.outputs = x.results[1:], x.outputs[1:]
	return out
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
			x.results, x.outputs = x.results[1:], x.outputs[1:]
		case v.Kind == wire.KindTensor:
			a := arrays.HostArray(c, v, strided.ElementType{DType: v.TensorRef().Tensor.DType})
			b := a.Elements()
			if x.takeResult(c, b.DType, b.Shape()); !a.Extent.Contiguous {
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

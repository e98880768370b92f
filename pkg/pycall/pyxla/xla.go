package pyxla

import (
	"encoding/binary"
	"errors"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyufunc"
)

// These are a plan's codes for tensors.
const (
	planTensor  = 't'
	planWritten = 'w'
	planDropped = '-' // a result that nobody wants
)

// planConstants has the kind that each other code stands for. Such an input has the bytes of a string, the text that
// names an object, or a value's word and count.
var planConstants = map[byte]uint32{
	'n': wire.KindNone,
	'b': wire.KindBool,
	'i': wire.KindInt,
	'u': wire.KindUint,
	'f': wire.KindFloat,
	'c': wire.KindComplex,
	's': wire.KindStr,
	'o': wire.KindObject,
}

var errPlan = errors.New("XLA's call is not one that jax_op has made for this build of the module")

func init() {
	pycall.RegisterAs(wire.XLAFunction, pycall.Builtin(":xla", "jax_op", callFromXLA))
	argument, name := pycall.PlainParam("argument"), pycall.PlainParam("name")
	pycall.Register(pycall.Builtin(":name", "jax_op", nameForXLA, argument, name))
}

// callFromXLA runs the function that the plan names.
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
	pyufunc.WriteResultsTo(c.Call, func(dtype dlpack.DType, shape []int) strided.Elements {
		return x.takeResult(c, dtype, shape)
	})
	setArguments(c.Call, arguments, xlaElements(c, request.Inputs), outputs[len(results):])
	c.Execute()
	x.deliver(c)
}

// setArguments makes the call's arguments of XLA's inputs, as the plan's codes say. An input that is written is copied
// to the next of the given outputs, which the function then gets.
func setArguments(call *pycall.Call, codes string, inputs, outputs []strided.Elements) {
	args := wire.Allocate[wire.Value](call.Frame, len(inputs))
	call.Frame.Args = uintptr(unsafe.Pointer(unsafe.SliceData(args)))
	for i, input := range inputs {
		switch c := call.ForArg(i); codes[i] {
		case planTensor:
			lendFromXLA(c, input, dlpack.ReadOnly, &args[i])
		case planWritten:
			copy(outputs[0].PackedBytes(), input.PackedBytes())
			core.CountCopy()
			lendFromXLA(c, outputs[0], 0, &args[i])
			outputs = outputs[1:]
		default:
			args[i] = constantOf(c, planConstants[codes[i]], input.PackedBytes())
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

// constantOf returns the argument for an input that is not a tensor.
func constantOf(c pycall.Conv, kind uint32, data []byte) wire.Value {
	switch {
	case kind == wire.KindStr:
		address := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
		return wire.Value{Kind: kind, Word: uint64(address), Count: uint64(len(data))}
	case kind == wire.KindObject:
		return objectFromXLA(c, string(data))
	case len(data) != 16:
		c.Fail(errPlan)
	}
	return wire.Value{Kind: kind, Word: binary.NativeEndian.Uint64(data), Count: binary.NativeEndian.Uint64(data[8:])}
}

package pycall

// #include "xla.h"
import "C"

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
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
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
	'n': kindNone, 'b': kindBool, 'i': kindInt, 'u': kindUint, 'f': kindFloat, 'c': kindComplex, 's': kindStr, 'o': kindObject,
}

var xlaDTypes = [...]dlpack.DType{
	C.DLG_XLA_PRED: dlpack.DTypeOf[bool](),
	C.DLG_XLA_S8:   dlpack.DTypeOf[int8](), C.DLG_XLA_S16: dlpack.DTypeOf[int16](),
	C.DLG_XLA_S32: dlpack.DTypeOf[int32](), C.DLG_XLA_S64: dlpack.DTypeOf[int64](),
	C.DLG_XLA_U8: dlpack.DTypeOf[uint8](), C.DLG_XLA_U16: dlpack.DTypeOf[uint16](),
	C.DLG_XLA_U32: dlpack.DTypeOf[uint32](), C.DLG_XLA_U64: dlpack.DTypeOf[uint64](),
	C.DLG_XLA_F16: dlpack.DTypeOf[dlpack.Float16](), C.DLG_XLA_BF16: dlpack.DTypeOf[dlpack.BFloat16](),
	C.DLG_XLA_F32: dlpack.DTypeOf[float32](), C.DLG_XLA_F64: dlpack.DTypeOf[float64](),
	C.DLG_XLA_C64: dlpack.DTypeOf[complex64](), C.DLG_XLA_C128: dlpack.DTypeOf[complex128](),
}

// An xlaCall has the results that XLA is still waiting for.
type xlaCall struct {
	results string
	outputs []*C.dlg_xla_buffer
}

var errPlan = errors.New("XLA's call is not one that jax_op has made for this build of the module")

func callFromXLA(c Conv) {
	call, x := core.At[C.dlg_xla_call](c.frame.args), new(xlaCall)
	if call.attributes.count != 1 || *call.attributes.kinds != C.DLG_XLA_STRING {
		c.fail(errPlan)
	}
	plan := *call.attributes.strings
	arguments, rest, _ := strings.Cut(C.GoStringN(plan.first, C.int(plan.length)), " ")
	results, key, _ := strings.Cut(rest, " ")
	inputs, outputs := unsafe.Slice(call.inputs.items, call.inputs.count), unsafe.Slice(call.outputs.items, call.outputs.count)
	fn := functions[numbers[key]]
	if fn == nil || fn.Operator == nil || len(fn.Params) != len(arguments) || len(inputs) != len(arguments) ||
		len(outputs) != len(results)+strings.Count(arguments, string(planWritten)) {
		c.fail(errPlan)
	}
	c.fn = fn
	x.results, x.outputs = results, outputs[:len(results)]
	outputs = outputs[len(results):]
	writeResultsTo(c.Call, func(dtype dlpack.DType, shape []int) elements { return x.takeResult(c, dtype, shape) })

	c.frame.form = facts.TensorForm
	args := allocate[value](c.frame, len(inputs))
	c.frame.args = uintptr(unsafe.Pointer(unsafe.SliceData(args)))
	for i, input := range inputs {
		c := c.forArg(i)
		switch b := c.xlaElements(input); arguments[i] {
		case planTensor:
			c.lendFromXLA(b, dlpack.ReadOnly, &args[i])
		case planWritten:
			own := c.xlaElements(outputs[0])
			copy(own.packedBytes(), b.packedBytes())
			core.CountCopy()
			c.lendFromXLA(own, 0, &args[i])
			outputs = outputs[1:]
		default:
			args[i] = c.constant(planConstants[arguments[i]], b.packedBytes())
		}
	}
	c.run()
	x.deliver(c)
}

func (c Conv) xlaElements(b *C.dlg_xla_buffer) elements {
	if uint(b.dtype) >= uint(len(xlaDTypes)) || xlaDTypes[b.dtype].Bits == 0 {
		c.fail(fmt.Errorf("%w: Go has no type for XLA's number %d", dlpack.ErrDType, b.dtype))
	}
	return c.packed(b.data, xlaDTypes[b.dtype], unsafe.Slice((*int)(unsafe.Pointer(b.shape)), b.rank)...)
}

// lendFromXLA makes out a tensor that has no owner.
func (c Conv) lendFromXLA(b elements, flags dlpack.Flags, out *value) {
	r := c.newRecord(out)
	r.Tensor, r.Flags = b.descriptor(), flags
	if c.param.Mode == facts.Numbers && len(b.dims) > 0 {
		c.frame.hasAxes = 1
	}
}

func (c Conv) constant(kind uint32, data []byte) value {
	switch {
	case kind == kindStr:
		return value{kind: kind, word: uint64(uintptr(unsafe.Pointer(unsafe.SliceData(data)))), count: uint64(len(data))}
	case kind == kindObject:
		return c.objectFromXLA(string(data))
	case len(data) != 16:
		c.fail(errPlan)
	}
	return value{kind: kind, word: binary.NativeEndian.Uint64(data), count: binary.NativeEndian.Uint64(data[8:])}
}

// takeResult returns the next output, which must be able to hold such a result. A slice may have any shape of its size.
func (x *xlaCall) takeResult(c Conv, dt dlpack.DType, shape []int) elements {
	if len(x.outputs) == 0 {
		c.fail(errPlan)
	}
	out, size := c.xlaElements(x.outputs[0]), elements{dims: slices.Concat(shape, shape)}.size()
	if out.dtype != dt {
		c.fail(fmt.Errorf("%w: want a result of %v, got %v", dlpack.ErrDType, out.dtype, dt))
	} else if size != out.size() || size > 0 && len(shape) != 1 && !slices.Equal(shape, out.shape()) {
		c.fail(fmt.Errorf("%w: want a result of shape %s, got %s", dlpack.ErrShape, message.Tuple(out.shape()), message.Tuple(shape)))
	}
	x.results, x.outputs = x.results[1:], x.outputs[1:]
	return out
}

// deliver moves what the function has returned into XLA's outputs, unless an array call has written them.
func (x *xlaCall) deliver(c Conv) {
	results := []value{c.frame.result}
	if c.frame.result.kind == kindTuple {
		results = c.frame.result.items()
	}
	if len(x.outputs) > 0 && len(x.outputs) != len(results) {
		c.fail(errPlan)
	}
	for i := range len(x.outputs) {
		switch v, out := &results[i], c.xlaElements(x.outputs[0]); {
		case x.results[0] == planDropped || v.kind == kindNone && out.size() == 0:
			x.results, x.outputs = x.results[1:], x.outputs[1:]
		case v.kind == kindTensor:
			a := c.hostArray(v, elementType{dtype: v.record().Tensor.DType})
			b := a.elements()
			if x.takeResult(c, b.dtype, b.shape()); !a.extent.Contiguous {
				b = c.clone(b)
			}
			copy(out.packedBytes(), b.packedBytes())
		default:
			if v.kind == kindUint && int64(v.word) >= 0 {
				v.kind = kindInt
			}
			c.takeNumber(v, out.dtype, x.takeResult(c, out.dtype, nil).first)
		}
	}
}

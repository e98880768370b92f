package pyufunc

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An Operand is an argument or a result of an array call. A number is one of rank 0.
type Operand struct {
	strided.Elements
	name string // "" for a result
}

// HasArrays reports whether a column, or a tensor with axes, stands for one of the function's values.
func HasArrays(c *pycall.Call) bool { return c.Frame.HasAxes != 0 }

// Input returns argument i of an array call.
//
//go:noinline
func Input[T dlpack.Element](c *pycall.Call, k *pycall.Codec[T], i int) Operand {
	if v := c.Arg(i); v.Kind == wire.KindTensor && v.TensorRef().Tensor.NDim != 0 {
		return arrayInput(c.ForArg(i), c.Arg(i), strided.ElementTypeOf[T]())
	}
	number := strided.Elements{First: unsafe.Pointer(new(k.Arg(c, i))), DType: dlpack.DTypeOf[T]()}
	return Operand{number, c.Fn.Params[i].Name}
}

func arrayInput(c pycall.Conv, v *wire.Value, e strided.ElementType) Operand {
	a := arrays.HostArray(c, v, e)
	b := a.Elements()
	if why := arrays.WhyCopy(c, a, e); why != "" {
		// An axis that repeats one element is copied only once.
		distinct := strided.Elements{First: b.First, Dims: slices.Clone(b.Dims), DType: b.DType}
		for axis, stride := range b.Strides() {
			if stride == 0 {
				distinct.Dims[axis] = 1
			}
		}
		shape := b.Shape()
		b = arrays.PackElements(c, distinct, why).BroadcastTo(shape)
	}
	return Operand{b, c.Param.Name}
}

// Output stands for a result of an array call.
//
//go:noinline
func Output[T dlpack.Element]() Operand {
	return Operand{Elements: strided.Elements{DType: dlpack.DTypeOf[T]()}}
}

// A resultSink returns the memory for the next result of an array call, where the caller has its own.
type resultSink func(dtype dlpack.DType, shape []int) strided.Elements

// WriteResultsTo makes an array call write its results into a sink, and give none.
func WriteResultsTo(c *pycall.Call, sink resultSink) { *pycall.StateOf[resultSink](c) = sink }

// Broadcast makes an array call. The operands are the inputs and then the outputs, and body works on one [Row] of them.
func Broadcast(call *pycall.Call, body func(*Row) error, operands ...Operand) {
	c, sink := call.ForResult(), pycall.FindState[resultSink](call)
	shape, size := commonShape(c, operands)
	var results []strided.Elements
	for k := range operands {
		switch o := &operands[k]; {
		case o.name != "":
			o.Elements = o.BroadcastTo(shape)
		case sink != nil:
			o.Elements = (*sink)(o.DType, shape)
		default:
			first, err := memory.Allocate(size*o.ItemSize(), false) // the loop fills it, or fails
			if err != nil {
				c.Fail(fmt.Errorf("%w: %v", dlpack.ErrNoMemory, err))
			}
			o.Elements = arrays.PackedElements(c, first, o.DType, shape...)
			results = append(results, o.Elements)
		}
	}
	l := newLoop(body, operands, shape, size)
	locate := func(place int) string { return "index " + message.Tuple(unravel(place, shape)) }
	Drive(c, func(d *Driver) { d.run(l) }, locate)
	if len(results) > 1 {
		c.Tuple(len(results))
	}
	for _, b := range results {
		newElements.Return(call, b)
	}
}

// unravel returns the index in shape of the element that has some place in row-major order.
func unravel(place int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		index[axis] = place % n
		place /= n
	}
	return index
}

// newElements gives a result that Broadcast has allocated.
var newElements = pycall.Codec[strided.Elements]{
	ToPython: func(c pycall.Conv, b strided.Elements, out *wire.Value) { arrays.ShareMemory(c, b, 0, out) },
}

// commonShape returns the shape to which all of the operands broadcast, and its size.
func commonShape(c pycall.Conv, operands []Operand) (shape []int, size int) {
	for k, o := range operands {
		for len(shape) < len(o.Shape()) {
			shape = slices.Insert(shape, 0, 1)
		}
		for axis, n := range o.Shape() {
			if common := &shape[len(shape)-len(o.Shape())+axis]; *common == 1 {
				*common = n
			} else if n != 1 && n != *common {
				failBroadcast(c, operands[:k+1])
			}
		}
	}
	if slices.Contains(shape, 0) {
		return shape, 0
	}
	size = 1
	for _, n := range shape {
		if size > math.MaxInt/32/n { // so that their bytes can be counted too
			c.Fail(fmt.Errorf("%w: shape %s has too many elements", dlpack.ErrNoMemory, message.Tuple(shape)))
		}
		size *= n
	}
	return shape, size
}

func failBroadcast(c pycall.Conv, operands []Operand) {
	var shapes string
	for _, o := range operands {
		if len(o.Dims) > 0 {
			shapes += fmt.Sprintf(" '%s' %s", o.name, message.Tuple(o.Shape()))
		}
	}
	c.Fail(fmt.Errorf("%w: these do not broadcast together:%s", dlpack.ErrShape, shapes))
}

// mergeAxes returns the fewest axes that visit the operands' elements in the same order as shape does, and each
// operand's steps along them in bytes. Fewer axes make longer rows.
func mergeAxes(shape []int, operands []Operand) (fewer []int, steps [][]int) {
	fewer, steps = []int{1}, make([][]int, len(operands))
	for k := range steps {
		steps[k] = make([]int, 1, 1+len(shape))
	}
	for axis, n := range shape {
		if n == 1 {
			continue
		}
		last := len(fewer) - 1
		continues := true // in every operand, one step along the last axis is n steps along this one
		for k, o := range operands {
			continues = continues && steps[k][last] == n*o.Strides()[axis]*o.ItemSize()
		}
		if !continues && fewer[last] != 1 {
			fewer = append(fewer, 1)
			last++
		}
		fewer[last] *= n
		for k, o := range operands {
			steps[k] = append(steps[k][:last], o.Strides()[axis]*o.ItemSize())
		}
	}
	return fewer, steps
}

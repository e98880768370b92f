package pycall

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// These serve the runtime package. Their keys are no Python names, so they meet no user's function.
func init() {
	self := []Param{{Name: "self", Mode: Plain}}
	tensor := []Param{{Name: "self", Mode: Own}}
	numbers := []Param{{Name: "code", Mode: Plain}, {Name: "bits", Mode: Plain}, {Name: "lanes", Mode: Plain}}
	iterators := Receiver[*iterator]("an iterator")
	Register(
		&Function{Key: ":describe", Params: []Param{{Name: "key", Mode: Plain}}, Run: describe},
		&Function{Key: ":next", Label: "next()", Params: append(self, Param{Name: "like", Mode: Python}), Like: "like",
			Run: func(c *Call) { iterators.Arg(c, 0).next(c) }},
		&Function{Key: ":close", Label: "close()", Params: self, Run: func(c *Call) { iterators.Arg(c, 0).stop() }},
		&Function{Key: ":identity", Label: "==", Params: self, Run: identity},
		&Function{Key: ":dtype", Label: "dtype", Params: numbers,
			Run: func(c *Call) { text.Return(c, dtypeArg(c, 0).String()) }},
		&Function{Key: ":tolist", Label: "Tensor.tolist()", Params: tensor, Run: toList},
		&Function{Key: ":bytes", Label: "pickling a Tensor", Params: tensor, Run: toBytes},
		&Function{Key: ":restore", Label: "unpickling a Tensor", Variadic: true, Run: fromBytes, Params: append(numbers,
			Param{Name: "flags", Mode: Plain}, Param{Name: "data", Mode: Lend}, Param{Name: "shape", Mode: Plain})},
	)
}

func dtypeArg(c *Call, first int) dlpack.DType {
	return dlpack.DType{
		Code: Number[dlpack.TypeCode]().Arg(c, first), Bits: Number[uint8]().Arg(c, first+1), Lanes: Number[uint16]().Arg(c, first+2)}
}

// identity gives the address of an object's Go value, or else of its holder.
func identity(c *Call) {
	c.param = &c.fn.Params[0]
	if c.arg(0).kind != kindObject {
		c.failType("a Go object", c.arg(0))
	}
	address := uintptr(c.arg(0).word)
	if v := reflect.ValueOf(c.object(c.arg(0)).value); v.Kind() == reflect.Pointer {
		address = v.Pointer()
	}
	Number[uint64]().Return(c, uint64(address))
}

// hostTensor opens the first argument, which is a Tensor that Go is about to read.
func hostTensor(c *Call) *dlpack.Tensor {
	t, err := c.arg(0).record().Open()
	c.must(err)
	Closing(c, t)
	if !t.Device().IsHost() {
		c.fail(core.Errorf(core.Refusal, "the tensor is on %v; from_dlpack(x, device='cpu') copies it to the host", t.Device()))
	}
	return t
}

func toList(c *Call) {
	c.param = &c.fn.Params[0]
	a := c.tensor(c.arg(0), "a Tensor")
	c.param = nil
	t := hostTensor(c)
	if !isNumber(t.DType()) {
		c.fail(fmt.Errorf("%w: Python has no number for %v; convert it in a framework first", dlpack.ErrDType, t.DType()))
	}
	// Reserving the values first turns a huge broadcast into a MemoryError.
	leaves := a.record.Shape()
	if empty := slices.Index(leaves, 0); empty >= 0 {
		leaves = leaves[:empty]
	}
	_, err := dlpack.Zeros(dlpack.DType{Code: dlpack.Uint, Bits: 8, Lanes: uint16(unsafe.Sizeof(value{}))}, leaves...)
	c.must(err)
	packed, err := a.block().clone()
	c.must(err)
	offset := 0
	var fill func(shape []int, out *value)
	fill = func(shape []int, out *value) {
		if len(shape) == 0 {
			*out = numberValue(packed.dtype, unsafe.Add(packed.first, offset))
			offset += packed.itemSize()
			return
		}
		items := c.frame.sequence(out, kindList, shape[0])
		for i := range items {
			fill(shape[1:], &items[i])
		}
	}
	fill(packed.shape(), &c.frame.result)
}

// toBytes gives the elements, in row-major order, as a vector of bytes.
func toBytes(c *Call) {
	c.param = &c.fn.Params[0]
	a := c.tensor(c.arg(0), "a Tensor")
	c.param = nil
	t := hostTensor(c)
	if a.extent.Contiguous {
		c.lend(a)
	} else {
		c.copied("the tensor is not contiguous")
		var err error
		t, err = t.Clone()
		c.must(err)
		Closing(c, t)
	}
	first := unsafe.Pointer(core.At[byte](t.Data() + uintptr(t.ByteOffset())))
	c.shareBlock(c.vector(first, t.NBytes(), elementOf[uint8]()), 0, c.next)
}

// fromBytes is the inverse of toBytes. It shares the bytes, unless they are read-only and the tensor is not.
func fromBytes(c *Call) {
	dt, flags := dtypeArg(c, 0), Number[dlpack.Flags]().Arg(c, 3)&(dlpack.ReadOnly|dlpack.SubBytePadded)
	c.param = &c.fn.Params[4]
	e := elementOf[uint8]()
	data := c.hostArray(c.arg(4), e)
	shape := Slice[[]int]().Arg(c, 5)
	c.param = nil
	if !data.extent.Contiguous {
		c.fail(fmt.Errorf("%w: the data is not contiguous", dlpack.ErrMalformed))
	}
	b := data.block()
	if data.readOnly() && flags&dlpack.ReadOnly == 0 {
		var err error
		b, err = b.clone()
		c.must(err)
		core.CountCopy()
	} else {
		c.lend(data)
	}
	t, err := dlpack.WrapBytes(b.packedBytes(), dlpack.Layout{DType: dt, Shape: shape, Flags: flags})
	if err != nil || t.NBytes() != data.extent.Size {
		c.fail(fmt.Errorf("%w: %d bytes are not a %v tensor of shape %s", dlpack.ErrMalformed, data.extent.Size, dt, tuple(shape)))
	}
	c.giveTensor(t, c.next)
}

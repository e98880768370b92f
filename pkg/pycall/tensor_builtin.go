package pycall

import (
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
)

// These serve the methods of Python's Tensor, which every wheel has.
func init() {
	self := facts.Param{Name: "self", Mode: facts.Own}
	code, bits, lanes := PlainParam("code"), PlainParam("bits"), PlainParam("lanes")
	restore := Builtin(":restore", "unpickling a Tensor", fromBytes,
		code, bits, lanes, PlainParam("flags"), facts.Param{Name: "data", Mode: facts.Lend}, PlainParam("shape"))
	restore.Variadic = true
	Register(
		Builtin(":dtype", "dtype", nameDType, code, bits, lanes),
		Builtin(":tolist", "Tensor.tolist()", toList, self),
		Builtin(":bytes", "pickling a Tensor", toBytes, self),
		restore,
	)
}

func nameDType(c Conv) { Strings.Return(c.Call, dtypeArg(c.Call, 0).String()) }

func dtypeArg(c *Call, first int) dlpack.DType {
	return dlpack.DType{
		Code: Number[dlpack.TypeCode]().Arg(c, first), Bits: Number[uint8]().Arg(c, first+1), Lanes: Number[uint16]().Arg(c, first+2)}
}

// hostTensor opens the first argument, which is a Tensor that Go is about to read.
func hostTensor(c Conv) (array, *dlpack.Tensor) {
	a := c.CheckTensor(c.Arg(0), "a Tensor")
	t, err := a.Record.Open()
	c.Must(err)
	Closing(c.Call, t)
	c.wantHost(t.Device())
	return a, t
}

func toList(c Conv) { c.giveList(c.CheckTensor(c.Arg(0), "a Tensor"), &c.Frame.Result) }

// toBytes gives the elements, in row-major order, as a vector of bytes.
func toBytes(c Conv) {
	a, t := hostTensor(c)
	if a.Extent.Contiguous {
		c.lend(a)
	} else {
		c.Copied("the tensor is not contiguous")
		var err error
		t, err = t.Clone()
		c.Must(err)
		Closing(c.Call, t)
	}
	first := strided.FirstOf(t)
	c.ShareMemory(c.vectorOf(first, t.NBytes(), strided.ElementTypeOf[uint8]().DType), 0, c.Next)
}

// fromBytes is the inverse of toBytes. It shares the bytes, unless they are read-only and the tensor is not.
func fromBytes(c Conv) {
	dt, flags := dtypeArg(c.Call, 0), Number[dlpack.Flags]().Arg(c.Call, 3)&(dlpack.ReadOnly|dlpack.SubBytePadded)
	e := strided.ElementTypeOf[uint8]()
	data := c.ForArg(4).HostArray(c.Arg(4), e)
	shape := Slice[[]int]().Arg(c.Call, 5)
	if !data.Extent.Contiguous {
		c.Fail(fmt.Errorf("%w: the data is not contiguous", dlpack.ErrMalformed))
	}
	b := data.Elements()
	if data.ReadOnly() && flags&dlpack.ReadOnly == 0 {
		b = c.CloneElements(b)
		core.CountCopy()
	} else {
		c.lend(data)
	}
	t, err := dlpack.WrapBytes(b.PackedBytes(), dlpack.Layout{DType: dt, Shape: shape, Flags: flags})
	if err != nil || t.NBytes() != data.Extent.Size {
		c.Fail(fmt.Errorf("%w: %d bytes are not a %v tensor of shape %s", dlpack.ErrMalformed, data.Extent.Size, dt, message.Tuple(shape)))
	}
	c.giveTensor(t, c.Next)
}

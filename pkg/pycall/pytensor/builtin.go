package pytensor

import (
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// These serve the methods of Python's Tensor, which every wheel has.
func init() {
	self := facts.Param{Name: "self", Mode: facts.Own}
	code := pycall.PlainParam("code")
	bits := pycall.PlainParam("bits")
	lanes := pycall.PlainParam("lanes")
	data := facts.Param{Name: "data", Mode: facts.Lend}
	restore := pycall.Builtin(":restore", "unpickling a Tensor", fromBytes,
		code, bits, lanes, pycall.PlainParam("flags"), data, pycall.PlainParam("shape"))
	restore.Variadic = true
	pycall.Register(
		pycall.Builtin(":dtype", "dtype", nameDType, code, bits, lanes),
		pycall.Builtin(":tolist", "Tensor.tolist()", toList, self),
		pycall.Builtin(":bytes", "pickling a Tensor", toBytes, self),
		restore,
	)
}

// nameDType gives the name of a dtype.
func nameDType(c pycall.Conv) { pyvalue.Strings.Return(c.Call, dtypeArg(c.Call, 0).String()) }

// dtypeArg reads a dtype from three arguments, starting at first.
func dtypeArg(c *pycall.Call, first int) dlpack.DType {
	return dlpack.DType{
		Code:  pyvalue.Number[dlpack.TypeCode]().Arg(c, first),
		Bits:  pyvalue.Number[uint8]().Arg(c, first+1),
		Lanes: pyvalue.Number[uint16]().Arg(c, first+2),
	}
}

// hostTensor opens the first argument, which is a Tensor that Go is about to read.
func hostTensor(c pycall.Conv) (arrays.Array, *dlpack.Tensor) {
	a := arrays.CheckTensor(c, c.Arg(0), "a Tensor")
	t, err := a.Ref.Open()
	c.Must(err)
	pycall.Closing(c.Call, t)
	arrays.WantHost(c, t.Device())
	return a, t
}

// toList gives the elements as nested lists.
func toList(c pycall.Conv) {
	arrays.GiveList(c, arrays.CheckTensor(c, c.Arg(0), "a Tensor"), &c.Frame.Result)
}

// toBytes gives the elements, in row-major order, as a vector of bytes.
func toBytes(c pycall.Conv) {
	a, t := hostTensor(c)
	if a.Extent.Contiguous {
		arrays.Lend(c, a)
	} else {
		c.Copied("the tensor is not contiguous")
		var err error
		t, err = t.Clone()
		c.Must(err)
		pycall.Closing(c.Call, t)
	}
	first := strided.FirstOf(t)
	arrays.ShareMemory(c, arrays.VectorOf(c, first, t.NBytes(), strided.ElementTypeOf[uint8]().DType), 0, c.Next)
}

// fromBytes is the inverse of toBytes. It shares the bytes, unless they are read-only and the tensor is not.
func fromBytes(c pycall.Conv) {
	dt := dtypeArg(c.Call, 0)
	flags := pyvalue.Number[dlpack.Flags]().Arg(c.Call, 3) & (dlpack.ReadOnly | dlpack.SubBytePadded)
	e := strided.ElementTypeOf[uint8]()
	data := arrays.HostArray(c.ForArg(4), c.Arg(4), e)
	shape := Slice[[]int]().Arg(c.Call, 5)
	if !data.Extent.Contiguous {
		c.Fail(fmt.Errorf("%w: the data is not contiguous", dlpack.ErrMalformed))
	}
	b := data.Elements()
	if data.ReadOnly() && flags&dlpack.ReadOnly == 0 {
		b = arrays.CloneElements(c, b)
		core.CountCopy()
	} else {
		arrays.Lend(c, data)
	}
	t, err := dlpack.WrapBytes(b.PackedBytes(), dlpack.Layout{DType: dt, Shape: shape, Flags: flags})
	if err != nil || t.NBytes() != data.Extent.Size {
		c.Fail(fmt.Errorf("%w: %d bytes are not a %v tensor of shape %s",
			dlpack.ErrMalformed, data.Extent.Size, dt, message.Tuple(shape)))
	}
	arrays.GiveTensor(c, t, c.Next)
}

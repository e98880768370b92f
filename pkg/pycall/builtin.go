package pycall

import (
	"fmt"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// builtin returns a function that serves the runtime package. Its key starts with a colon, so that it meets no
// function of the user's. Each package registers its own, so a wheel has only those of the features that it links.
func builtin(key, label string, run func(Conv), params ...facts.Param) *Function {
	return &Function{
		Function: facts.Function{Key: key, Label: label, Returns: facts.Returns{Form: facts.TensorForm}},
		Params:   params,
		Run:      func(c *Call) { run(c.forResult()) },
	}
}

// plainParam returns a built-in's parameter for numbers, strings, Go objects, and containers of those.
func plainParam(name string) facts.Param { return facts.Param{Name: name, Mode: facts.Plain} }

// pythonParam returns a built-in's parameter for any Python object, as it is.
func pythonParam(name string) facts.Param { return facts.Param{Name: name, Mode: facts.Python} }

func init() {
	registerAs(describeFunction, builtin(":describe", "", describe, plainParam("key")))
	Register(
		builtin(":cancellation", "to_thread()", newCancellation),
		builtin(":obey", "to_thread()", obey, plainParam("self")),
		builtin(":cancel", "to_thread()", cancelCalls, plainParam("self")),
		builtin(":setenv", "os.environ", setVariable, plainParam("name"), plainParam("value")),
		builtin(":exit", "exiting", prepareExit),
	)
}

func dtypeArg(c *Call, first int) dlpack.DType {
	return dlpack.DType{
		Code: Number[dlpack.TypeCode]().Arg(c, first), Bits: Number[uint8]().Arg(c, first+1), Lanes: Number[uint16]().Arg(c, first+2)}
}

// identity gives the address of an object's Go value, or else its handle.
func identity(c Conv) {
	c = c.forArg(0)
	if c.arg(0).kind != kindObject {
		c.failType("a Go object", c.arg(0))
	}
	address := uintptr(c.arg(0).word)
	o := c.object(c.arg(0))
	if o.part != nil && o.part.mirror != nil {
		address = o.part.identity // which all the mirrors of one entry have
	} else if v := reflect.ValueOf(o.Value); v.Kind() == reflect.Pointer {
		address = v.Pointer()
	}
	Number[uint64]().Return(c.Call, uint64(address))
}

// hashOf gives what identity first did, since a part may move while it is the key of a dict.
func hashOf(c Conv) {
	if v := c.arg(0); v.kind == kindObject && c.lookUp(v).part != nil {
		Number[uint64]().Return(c.Call, uint64(c.lookUp(v).part.identity))
	} else {
		identity(c)
	}
}

// hostTensor opens the first argument, which is a Tensor that Go is about to read.
func hostTensor(c Conv) (array, *dlpack.Tensor) {
	a := c.tensor(c.arg(0), "a Tensor")
	t, err := a.record.Open()
	c.must(err)
	Closing(c.Call, t)
	c.wantHost(t.Device())
	return a, t
}

func toList(c Conv) { c.giveList(c.tensor(c.arg(0), "a Tensor"), &c.frame.result) }

// toBytes gives the elements, in row-major order, as a vector of bytes.
func toBytes(c Conv) {
	a, t := hostTensor(c)
	if a.extent.Contiguous {
		c.lend(a)
	} else {
		c.copied("the tensor is not contiguous")
		var err error
		t, err = t.Clone()
		c.must(err)
		Closing(c.Call, t)
	}
	first := firstOf(t)
	c.share(c.vector(first, t.NBytes(), elementTypeOf[uint8]().dtype), 0, c.next)
}

// fromBytes is the inverse of toBytes. It shares the bytes, unless they are read-only and the tensor is not.
func fromBytes(c Conv) {
	dt, flags := dtypeArg(c.Call, 0), Number[dlpack.Flags]().Arg(c.Call, 3)&(dlpack.ReadOnly|dlpack.SubBytePadded)
	e := elementTypeOf[uint8]()
	data := c.forArg(4).hostArray(c.arg(4), e)
	shape := Slice[[]int]().Arg(c.Call, 5)
	if !data.extent.Contiguous {
		c.fail(fmt.Errorf("%w: the data is not contiguous", dlpack.ErrMalformed))
	}
	b := data.elements()
	if data.readOnly() && flags&dlpack.ReadOnly == 0 {
		b = c.clone(b)
		core.CountCopy()
	} else {
		c.lend(data)
	}
	t, err := dlpack.WrapBytes(b.packedBytes(), dlpack.Layout{DType: dt, Shape: shape, Flags: flags})
	if err != nil || t.NBytes() != data.extent.Size {
		c.fail(fmt.Errorf("%w: %d bytes are not a %v tensor of shape %s", dlpack.ErrMalformed, data.extent.Size, dt, message.Tuple(shape)))
	}
	c.giveTensor(t, c.next)
}

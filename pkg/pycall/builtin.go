package pycall

import (
	"fmt"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// These serve the runtime package. Their keys are no Python names, so they meet no user's function.
func init() {
	register := func(key, label string, run func(Conv), params ...facts.Param) *Function {
		fn := &Function{Function: facts.Function{Key: key, Label: label, Returns: facts.Returns{Form: facts.TensorForm}}, Params: params}
		fn.Run = func(c *Call) { run(c.forResult()) }
		Register(fn)
		return fn
	}
	plain := func(name string) facts.Param { return facts.Param{Name: name, Mode: facts.Plain} }
	self, tensor := plain("self"), facts.Param{Name: "self", Mode: facts.Own}
	code, bits, lanes := plain("code"), plain("bits"), plain("lanes")

	register(":describe", "", describe, plain("key"))
	register(":xla", "jax_op", callFromXLA) // whose number C knows too
	register(":operator", "", describeOperator, facts.Param{Name: "function", Mode: facts.Python})
	register(":name", "jax_op", nameForXLA, plain("argument"), plain("name"))
	register(":cancellation", "to_thread()", newCancellation)
	register(":obey", "to_thread()", obey, self)
	register(":cancel", "to_thread()", cancelCalls, self)
	register(":next", "next()", func(c Conv) { iterators.Arg(c.Call, 0).next(c) }, self)
	register(":poll", "anext()", pollIterator, self)
	register(":prepare", "anext()", whenPrepared, self, facts.Param{Name: "wake", Mode: facts.Python})
	register(":restart", "iter()", restart, self)
	register(":close", "close()", func(c Conv) { iterators.Arg(c.Call, 0).close(c) }, self)
	register(":exit", "exiting", prepareExit)
	register(":setenv", "os.environ", setVariable, plain("name"), plain("value"))
	register(":identity", "==", identity, self).takesBroken = true
	register(":hash", "hash()", hashOf, self).takesBroken = true
	register(":implements", "isinstance()", implements, self, plain("interface")).takesBroken = true
	register(":inherit", "a fork", inherit, facts.Param{Name: "self", Mode: facts.Python}).onlyHandles = true
	register(":search", "collecting", beginSearch, plain("earlier"))
	probe := register(":probe", "collecting", probeSearch, self, facts.Param{Name: "objects", Mode: facts.Python})
	probe.Variadic, probe.onlyHandles = true, true
	register(":lend", "collecting", lendSearch, self, plain("lends"))
	register(":release", "collecting", releaseSearch, self)
	register(":graph", "pickling", newGraph)
	register(":unpickle", "unpickling", restore, self, plain("state"), plain("graph"))
	register(":unpickle version 1", "unpickling", restoreVersion1, self, plain("state"))
	register(":unpickle value", "unpickling", restoreValue, plain("type"), plain("state")).Returns = facts.Returns{}
	register(":as error", "reading an error", errorOfClass, self, plain("class"))
	register(":arrow", "exporting to Arrow", exportArrow, self, plain("form"), plain("first"), plain("second"))
	register(":dtype", "dtype", func(c Conv) { text.Return(c.Call, dtypeArg(c.Call, 0).String()) }, code, bits, lanes)
	register(":tolist", "Tensor.tolist()", toList, tensor)
	register(":bytes", "pickling a Tensor", toBytes, tensor)
	register(":restore", "unpickling a Tensor", fromBytes,
		code, bits, lanes, plain("flags"), facts.Param{Name: "data", Mode: facts.Lend}, plain("shape")).Variadic = true

	// What a view gives is related to it, and so is what it is given.
	read := facts.Param{Name: "self", Mode: facts.Plain, Access: facts.Access{Mode: facts.Reads | facts.Returned}}
	written := facts.Param{
		Name:   "self",
		Mode:   facts.Plain,
		Usage:  facts.Usage{Written: true},
		Access: facts.Access{Mode: facts.Reads | facts.Returned | facts.Stored},
	}
	keys := facts.Param{Name: "key", Mode: facts.Items, Access: facts.Access{Mode: facts.Reads}}
	items := facts.Param{Name: "value", Mode: facts.Items, Access: facts.Access{Mode: facts.Reads | facts.Stored}}
	index, start, stop, step := plain("index"), plain("start"), plain("stop"), plain("step")
	registerView := func(key string, run func(Conv), params ...facts.Param) {
		fn := register(key, "a view", run, params...)
		fn.IsDirectAccess, fn.Settings.Edits = true, params[0].Written
	}
	registerView(":length", liveLength, read)
	registerView(":item", liveItem, read, index)
	registerView(":slice", liveSlice, read, start, stop, step)
	registerView(":array", liveArray, read)
	registerView(":set item", liveSetItem, written, index, items)
	registerView(":set slice", liveSetSlice, written, start, stop, step, items)
	registerView(":pop", livePop, written, index)
	registerView(":select", liveSelect, written, plain("length"), plain("indexes"))
	registerView(":contains", liveContains, read, keys)
	registerView(":look up", liveLookUp, read, keys)
	registerView(":keys", liveKeys, read)
	registerView(":entries", liveEntries, read)
	registerView(":store", liveStore, written, keys, items)
	registerView(":remove", liveRemove, written, keys)
	registerView(":remove any", liveRemoveAny, written)
	registerView(":clear", liveClear, written)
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

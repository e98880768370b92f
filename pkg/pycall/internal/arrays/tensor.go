package arrays

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

func TakeTensor(c pycall.Conv, v *wire.Value) *dlpack.Tensor {
	if v.Kind == wire.KindNone && (c.Param.AlwaysKept || c.Param.Nilable) {
		return nil
	}
	a := CheckTensor(c, v, "a tensor")
	if a.ReadOnly() {
		a.Ref.Flags |= dlpack.ReadOnly
	}
	if c.ForXLA() && a.Ref.Owner.Kind == core.OwnerNone {
		return packTensor(c, a, "Go could retain it, and XLA only lends it")
	}
	t, err := a.Ref.Open()
	c.Must(err)
	pycall.Closing(c.Call, t)
	if !t.Device().IsHost() {
		return takeDeviceTensor(c, a, t)
	}

	p, why := c.Param, whyReorder(c, a, false)
	if p.Kept || p.Copy {
		why = "the function keeps it without Retain"
	}
	if why == "" {
		return t
	}
	if t.DType().ItemSize(t.Flags()) == 0 || t.Size() == 0 {
		// Elements that share bytes are copied, but not written back.
		c.Copied(why)
		t, err = t.Clone()
		c.Must(err)
		return t
	}
	return packTensor(c, a, why)
}

func packTensor(c pycall.Conv, a Array, why string) *dlpack.Tensor {
	b := Pack(c, a, why, c.Param.Written, c.Param.Order == 'F')
	t, err := dlpack.WrapBytes(unsafe.Slice((*byte)(b.First), b.Size()*b.ItemSize()), dlpack.Layout{
		DType: b.DType, Shape: b.Shape(), Strides: b.Strides(), Flags: a.Ref.Flags &^ dlpack.IsCopied})
	c.Must(err)
	return t
}

// takeDeviceTensor returns a handle that is ready on the call's stream. The tensor's own stream waits
// for that one afterwards, so that it sees what the function has queued.
func takeDeviceTensor(c pycall.Conv, a Array, t *dlpack.Tensor) *dlpack.Tensor {
	order := c.Param.Order
	if order == 'C' && !a.Extent.Contiguous || order == 'F' && !isColumnMajor(a.Ref) {
		c.Fail(core.Errorf(core.ValueError, "want a contiguous tensor in %c order, got strides %s on %v; pass a copy",
			order, message.Tuple(t.Strides()), t.Device()))
	}
	device, own := t.Device(), t.Stream()
	if work := workStream(c, device, own); work != own {
		if err := dlpack.Order(device, own, work); err != nil {
			c.Fail(&core.Fault{Class: core.Refusal, Err: err})
		}
		c.DeferWriteBack(func() { c.Must(dlpack.Order(device, work, own)) })
		t = t.WithStream(work)
		pycall.Closing(c.Call, t)
	}
	if c.Param.Copy {
		c.Copied("the function asks for one")
		clone, err := t.Clone()
		c.Must(err)
		pycall.Closing(c.Call, clone)
		t = clone
	}
	if c.Param.AlwaysKept {
		return t.Retain() // device memory is never collected, so Go must close it
	}
	return t
}

func isColumnMajor(r *core.TensorRef) bool {
	reversed := core.TensorRef{Tensor: r.Tensor}
	reversed.SetDims(strided.Elements{Dims: r.Dims()}.Reversed().Dims)
	extent, _ := reversed.Tensor.Check(r.Flags)
	return extent.Contiguous
}

// workStream returns the one stream on which the call's tensors of a device are ready: a framework's
// current stream if an argument names one, and otherwise that of the first tensor.
func workStream(c pycall.Conv, device dlpack.Device, first dlpack.Stream) dlpack.Stream {
	streams := pycall.StateOf[map[dlpack.Device]dlpack.Stream](c.Call)
	if work, ok := (*streams)[device]; ok {
		return work
	}
	work := first
	for t := range wire.Tensors(c.Args()...) {
		if t.Current != 0 && t.Tensor.Device == device {
			work, _ = t.Stream()
			break
		}
	}
	if work == dlpack.NoSync {
		work = dlpack.Stream{}
	}
	if *streams == nil {
		*streams = map[dlpack.Device]dlpack.Stream{}
	}
	(*streams)[device] = work
	c.DeferWriteBack(func() { holdArguments(c, device, work) })
	return work
}

// holdArguments keeps the call's tensors of a device until its stream has passed the work that the
// function queued. An allocator that does not follow that stream, as XLA's, would reuse them at once.
func holdArguments(c pycall.Conv, device dlpack.Device, work dlpack.Stream) {
	var held []*dlpack.Tensor
	for r := range wire.Tensors(c.Args()...) {
		if r.Tensor.Device != device || r.Owner.Kind != core.OwnerShared {
			continue
		}
		// An argument that cannot be opened was refused before the function ran.
		if t, err := r.Open(); err == nil {
			pycall.Closing(c.Call, t)
			held = append(held, t)
		}
	}
	c.Must(dlpack.Hold(device, work, held...))
}

// TensorIn returns the tensor that a variable is, or that it lies over if it is a view.
func TensorIn(c pycall.Conv, v reflect.Value) *dlpack.Tensor {
	if t, ok := v.Interface().(*dlpack.Tensor); ok {
		return t
	}
	t := v.Interface().(reflection.AnyView).Tensor()
	pycall.Closing(c.Call, t)
	return t
}

func PackedBits(t *dlpack.Tensor) []byte {
	clone, err := t.Clone()
	if err != nil {
		failures.AbortCall(err)
	}
	defer clone.Close()
	return unsafe.Slice(core.At[byte](clone.Data()), clone.NBytes())
}

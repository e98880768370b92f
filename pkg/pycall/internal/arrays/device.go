package arrays

import (
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file takes tensors that are on a device, and orders the streams that work on them.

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

package arrays

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// TakeTensor returns an argument as a handle that is closed when the call ends, or as a copy if Go keeps it or wants
// another order.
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

	why := whyReorder(c, a, false)
	if c.Param.Kept || c.Param.Copy {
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
		DType: b.DType, Shape: b.Shape(), Strides: b.Strides(), Flags: a.Ref.Flags &^ dlpack.IsCopied,
	})
	c.Must(err)
	return t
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

// PackedBits returns a copy of a host tensor's elements, in row-major order.
func PackedBits(t *dlpack.Tensor) []byte {
	clone, err := t.Clone()
	if err != nil {
		failures.AbortCall(err)
	}
	defer clone.Close()
	return unsafe.Slice(core.At[byte](clone.Data()), clone.NBytes())
}

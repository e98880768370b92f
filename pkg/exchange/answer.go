package exchange

// #include "state.h"
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlcuda"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

//export dlg_go_answer
func dlg_go_answer(op *C.dlg_op) {
	in := (*core.TensorRef)(unsafe.Pointer(op.in))
	var err error
	if op.code == C.DLG_OP_CHECK {
		_, err = in.Tensor.Check(in.Flags)
	} else {
		err = answer(op, in)
	}
	if err != nil {
		op.error_class = C.CString(string(cmp.Or(core.ClassOf(err), core.RuntimeError)))
		op.error = C.CString(err.Error())
	}
}

func answer(op *C.dlg_op, in *core.TensorRef) (err error) {
	returned := false
	defer func() {
		// A back end is the user's code. The value of a panic may be nil.
		if value := recover(); !returned {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	err = perform(op, in)
	returned = true
	return err
}

func perform(op *C.dlg_op, in *core.TensorRef) (err error) {
	var t *dlpack.Tensor
	switch op.code {
	case C.DLG_OP_STREAM:
		return (*request)(op.request).nameStream()
	case C.DLG_OP_LOCATE:
		return locate(&in.Tensor, C.GoString(op.dtype))
	case C.DLG_OP_ALLOCATE:
		t, err = allocate(in)
	case C.DLG_OP_PREPARE:
		t, err = (*request)(op.request).apply(in)
	}
	if err == nil {
		out := (*core.TensorRef)(unsafe.Pointer(op.out))
		out.Describe(t, unsafe.Slice((*int)(unsafe.Pointer(op.dims)), C.DLG_DIMS))
		out.Own(t)
	}
	return err
}

// locate completes a __cuda_array_interface__ with its dtype, and its device, which it does not name.
func locate(d *dlpack.Descriptor, dtype string) (err error) {
	d.DType, err = dlpack.ParseDType(dtype)
	// Without a driver there is no device that the answer could be wrong about.
	if err == nil && d.Data != 0 && dlcuda.Available() == nil {
		d.Device, err = dlcuda.DeviceOf(d.Data)
	}
	return err
}

func allocate(prototype *core.TensorRef) (*dlpack.Tensor, error) {
	d := &prototype.Tensor
	if d.Shape == nil && d.NDim != 0 {
		_, err := d.Check(0)
		return nil, err
	}
	switch d.Device.Type {
	case dlpack.CPU:
		return dlpack.Zeros(d.DType, prototype.Shape()...)
	case dlpack.CUDA:
		return dlcuda.Make(int(d.Device.ID), d.DType, dlpack.Stream{}, prototype.Shape()...)
	}
	return nil, fmt.Errorf("%w: cannot allocate on %v", dlpack.ErrDevice, d.Device)
}

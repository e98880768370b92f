package exchange

// #include "exchange.h"
import "C"

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlcuda"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

//go:embed python/[a-z]*.py
var python embed.FS

func init() {
	// This line must come first in a module, and only there.
	future := []byte("from __future__ import annotations\n")
	source := bytes.Clone(future)
	names, _ := fs.Glob(python, "python/*.py")
	for _, name := range names {
		text, _ := python.ReadFile(name) // embedded, so it cannot fail
		source = append(source, bytes.Replace(text, future, nil, 1)...)
	}
	C.dlg_exchange.python_source = C.CString(string(source))
}

//export dlg_go_answer
func dlg_go_answer(op *C.dlg_op) {
	in := (*core.Record)(unsafe.Pointer(op.in))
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

func answer(op *C.dlg_op, in *core.Record) (err error) {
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

func perform(op *C.dlg_op, in *core.Record) (err error) {
	var t *dlpack.Tensor
	switch op.code {
	case C.DLG_OP_STREAM:
		return (*request)(unsafe.Pointer(op.request)).nameStream()
	case C.DLG_OP_LOCATE:
		return locate(&in.Tensor)
	case C.DLG_OP_ALLOCATE:
		t, err = allocate(in)
	case C.DLG_OP_PREPARE:
		var copied bool
		if t, copied, err = (*request)(unsafe.Pointer(op.request)).apply(in); copied {
			op.copied = 1
		}
	}
	if err == nil {
		out := (*core.Record)(unsafe.Pointer(op.out))
		out.Describe(t, unsafe.Slice((*int)(unsafe.Pointer(op.dims)), C.DLG_DIMS))
		out.Claim(t)
	}
	return err
}

// locate finds the device of a __cuda_array_interface__, which names none.
func locate(d *dlpack.Descriptor) (err error) {
	// Without a driver there is no device that the answer could be wrong about.
	if d.Data != 0 && dlcuda.Available() == nil {
		d.Device, err = dlcuda.DeviceOf(d.Data)
	}
	return err
}

func allocate(prototype *core.Record) (*dlpack.Tensor, error) {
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

// This compiles only while the two layouts agree.
var _ = [1]struct{}{}[unsafe.Sizeof(request{})^C.sizeof_dlg_request]

const (
	copyNever  = C.DLG_COPY_NEVER
	copyAlways = C.DLG_COPY_ALWAYS
)

package wire

// #include "xla.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

var xlaDTypes = [...]dlpack.DType{
	C.DLG_XLA_PRED: dlpack.DTypeOf[bool](),
	C.DLG_XLA_S8:   dlpack.DTypeOf[int8](),
	C.DLG_XLA_S16:  dlpack.DTypeOf[int16](),
	C.DLG_XLA_S32:  dlpack.DTypeOf[int32](),
	C.DLG_XLA_S64:  dlpack.DTypeOf[int64](),
	C.DLG_XLA_U8:   dlpack.DTypeOf[uint8](),
	C.DLG_XLA_U16:  dlpack.DTypeOf[uint16](),
	C.DLG_XLA_U32:  dlpack.DTypeOf[uint32](),
	C.DLG_XLA_U64:  dlpack.DTypeOf[uint64](),
	C.DLG_XLA_F16:  dlpack.DTypeOf[dlpack.Float16](),
	C.DLG_XLA_BF16: dlpack.DTypeOf[dlpack.BFloat16](),
	C.DLG_XLA_F32:  dlpack.DTypeOf[float32](),
	C.DLG_XLA_F64:  dlpack.DTypeOf[float64](),
	C.DLG_XLA_C64:  dlpack.DTypeOf[complex64](),
	C.DLG_XLA_C128: dlpack.DTypeOf[complex128](),
}

// An xlaRequest is a call as XLA makes it.
type xlaRequest struct {
	Attribute       string // "" unless it has exactly one, which is a string
	Inputs, Outputs []XLABuffer
}

// An XLABuffer is an array in row-major order, which XLA owns.
type XLABuffer struct {
	Data  unsafe.Pointer
	DType dlpack.DType
	Shape []int
}

// ReadXLA returns the call that a frame of XLAFunction has in place of arguments.
func (f *Frame) ReadXLA() (r xlaRequest, err error) {
	call := core.At[C.dlg_xla_call](f.Args)
	if call.attributes.count == 1 && *call.attributes.kinds == C.DLG_XLA_STRING {
		text := *call.attributes.strings
		r.Attribute = C.GoStringN(text.first, C.int(text.length))
	}
	r.Inputs, err = xlaBuffers(unsafe.Slice(call.inputs.items, call.inputs.count))
	if err == nil {
		r.Outputs, err = xlaBuffers(unsafe.Slice(call.outputs.items, call.outputs.count))
	}
	return r, err
}

func xlaBuffers(theirs []*C.dlg_xla_buffer) ([]XLABuffer, error) {
	ours := make([]XLABuffer, len(theirs))
	for i, b := range theirs {
		if uint(b.dtype) >= uint(len(xlaDTypes)) || xlaDTypes[b.dtype].Bits == 0 {
			return nil, fmt.Errorf("%w: Go has no type for XLA's number %d", dlpack.ErrDType, b.dtype)
		}
		ours[i] = XLABuffer{b.data, xlaDTypes[b.dtype], unsafe.Slice((*int)(unsafe.Pointer(b.shape)), b.rank)}
	}
	return ours, nil
}

package exchange

// #include "state.h"
import "C"

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// formats gives the dtype of each format of the buffer protocol. Below DLG_NUMPY_TYPES, the index is
// NumPy's number for the type. Where several have one dtype, an export takes the first.
var formats = [C.DLG_FORMATS]struct {
	text string
	code dlpack.TypeCode
	size uint8
}{
	{"?", dlpack.Bool, 1},
	{"b", dlpack.Int, 1}, {"B", dlpack.Uint, 1},
	{"h", dlpack.Int, 2}, {"H", dlpack.Uint, 2},
	{"i", dlpack.Int, 4}, {"I", dlpack.Uint, 4},
	{"l", dlpack.Int, C.sizeof_long}, {"L", dlpack.Uint, C.sizeof_long},
	{"q", dlpack.Int, 8}, {"Q", dlpack.Uint, 8},
	{"f", dlpack.Float, 4}, {"d", dlpack.Float, 8},
	14: {"Zf", dlpack.Complex, 8}, {"Zd", dlpack.Complex, 16},
	23: {"e", dlpack.Float, 2},

	C.DLG_NUMPY_TYPES: {"c", dlpack.Uint, 1},
	{"n", dlpack.Int, 8}, {"N", dlpack.Uint, 8},
	{"l", dlpack.Int, 4}, {"L", dlpack.Uint, 4}, // after a byte-order prefix
}

func init() {
	for i, f := range formats {
		entry := &C.dlg_formats[i]
		entry.dtype = C.dlg_dtype{code: C.uint8_t(f.code), bits: C.uint8_t(8 * f.size), lanes: 1}
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&entry.text)), len(entry.text)), f.text)
	}
}

package pycall

// #include "pycall.h"
import "C"

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A description is what C needs to know of a function in order to call it.
type description struct {
	number        int
	label         string
	isVariadic    bool
	isConstructor bool
	params        []paramDescription
	field         *fieldDescription // that it only reads, or nil
}

// A paramDescription says how C is to read one argument.
type paramDescription struct {
	name, where string
	mode        facts.Mode
	isWritten   bool
	isOptional  bool
	packedClass int     // of the structs in a list that C may copy into one block, or 0
	packedSize  uintptr // of each of those
}

// A fieldDescription says where the structs of a class have a number.
type fieldDescription struct {
	class  int
	offset uintptr
	dtype  dlpack.DType
}

// giveDescription makes the frame's result the address of a dlg_description, which lies in the arena.
func (f *frame) giveDescription(d description) {
	params := allocate[C.dlg_parameter_description](f, len(d.params))
	for i, p := range d.params {
		params[i] = C.dlg_parameter_description{
			name:     f.cString(p.name),
			where:    f.cString(p.where),
			mode:     C.int(p.mode),
			written:  cBool(p.isWritten),
			optional: cBool(p.isOptional),
			packing:  C.dlg_packing{class: C.uint32_t(p.packedClass), size: C.uint32_t(p.packedSize)},
		}
	}
	out := &allocate[C.dlg_description](f, 1)[0]
	*out = C.dlg_description{
		number:         C.uint32_t(d.number),
		label:          f.cString(d.label),
		variadic:       cBool(d.isVariadic),
		is_constructor: cBool(d.isConstructor),
		count:          C.int(len(params)),
		parameters:     unsafe.SliceData(params),
	}
	if d.field != nil {
		out.field.class = C.uint32_t(d.field.class)
		out.field.offset = C.uint32_t(d.field.offset)
		out.field_dtype = *(*C.dlg_dtype)(unsafe.Pointer(&d.field.dtype))
	}
	f.result = value{kind: kindUint, word: uint64(uintptr(unsafe.Pointer(out)))}
}

// cString returns a copy of s in the arena, with a zero after it.
func (f *frame) cString(s string) *C.char {
	text := allocate[byte](f, len(s)+1)
	copy(text, s)
	return (*C.char)(unsafe.Pointer(&text[0]))
}

func cBool(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

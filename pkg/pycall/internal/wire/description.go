package wire

// #include "wire.h"
import "C"

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Description is what C needs to know of a function in order to call it.
type Description struct {
	Number        int
	Label         string
	IsVariadic    bool
	IsConstructor bool
	ShortUpTo     int
	Params        []ParamDescription
	Field         *FieldDescription // that it only reads, or nil
}

// A ParamDescription says how C is to read one argument.
type ParamDescription struct {
	Name, Where string
	Mode        facts.Mode
	IsWritten   bool
	IsOptional  bool
	IsCount     bool
	TakesColumn bool
	PackedClass int     // of the structs in a list that C may copy into one block, or 0
	PackedSize  uintptr // of each of those
}

// A FieldDescription says where the structs of a class have a number.
type FieldDescription struct {
	Class  int
	Offset uintptr
	DType  dlpack.DType
}

// GiveDescription makes the frame's result the address of a dlg_description, which lies in the arena.
func (f *Frame) GiveDescription(d Description) {
	params := Allocate[C.dlg_parameter_description](f, len(d.Params))
	for i, p := range d.Params {
		params[i] = C.dlg_parameter_description{
			name:         f.cString(p.Name),
			where:        f.cString(p.Where),
			mode:         C.int(p.Mode),
			written:      cBool(p.IsWritten),
			optional:     cBool(p.IsOptional),
			is_count:     cBool(p.IsCount),
			takes_column: cBool(p.TakesColumn),
			packing:      C.dlg_packing{class: C.uint32_t(p.PackedClass), size: C.uint32_t(p.PackedSize)},
		}
	}
	out := &Allocate[C.dlg_description](f, 1)[0]
	*out = C.dlg_description{
		number:         C.uint32_t(d.Number),
		label:          f.cString(d.Label),
		variadic:       cBool(d.IsVariadic),
		is_constructor: cBool(d.IsConstructor),
		short_up_to:    C.uint32_t(d.ShortUpTo),
		count:          C.int(len(params)),
		parameters:     unsafe.SliceData(params),
	}
	if d.Field != nil {
		out.field.class = C.uint32_t(d.Field.Class)
		out.field.offset = C.uint32_t(d.Field.Offset)
		out.field_dtype = *(*C.dlg_dtype)(unsafe.Pointer(&d.Field.DType))
	}
	f.Result = Value{Kind: KindUint, Word: uint64(uintptr(unsafe.Pointer(out)))}
}

// cString returns a copy of s in the arena, with a zero after it.
func (f *Frame) cString(s string) *C.char {
	text := Allocate[byte](f, len(s)+1)
	copy(text, s)
	return (*C.char)(unsafe.Pointer(&text[0]))
}

func cBool(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

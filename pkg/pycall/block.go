package pycall

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// An elementType is a dlpack.Element, as a value.
type elementType struct {
	dtype dlpack.DType
	align uintptr
}

func elementTypeOf[T dlpack.Element]() elementType {
	return elementType{dlpack.DTypeOf[T](), unsafe.Alignof(*new(T))}
}

// A block is a number, or nested arrays of them.
type block struct {
	elementType
	shape []int
}

func blockOf(t reflect.Type) block {
	shape, number := reflection.Unnest(t)
	dtype, _ := reflection.DTypeOf(number)
	return block{elementType{dtype, uintptr(number.Align())}, shape}
}

func (b block) size() int { return elements{dims: slices.Concat(b.shape, b.shape)}.size() }

func (b block) bytes() int { return b.size() * int(b.dtype.Bits) / 8 }

func (b block) typeName() string {
	if len(b.shape) == 0 {
		return b.dtype.String()
	}
	return b.dtype.String() + message.Tuple(b.shape)
}

// A field is one of a struct of numbers.
type field struct {
	block
	name   string
	offset int
}

// fieldsOf returns those of a struct, with the fields of a struct inside it in its place.
func fieldsOf(t reflect.Type, offset int) (all []field) {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f, at := t.Field(i), offset+int(t.Field(i).Offset); f.Type.Kind() == reflect.Struct {
			all = append(all, fieldsOf(f.Type, at)...)
		} else {
			all = append(all, field{block: blockOf(f.Type), offset: at})
		}
	}
	return all
}

// A layout describes the element of a slice that holds only numbers.
type layout struct {
	row    block // what it is in a tensor; no dtype if its fields differ in that
	fields []field
	size   int
	align  uintptr
}

func layoutOf(t reflect.Type, names []string) layout {
	l := layout{row: blockOf(t), size: int(t.Size()), align: uintptr(t.Align())}
	for i, f := range fieldsOf(t, 0) {
		f.name = names[i]
		if l.fields = append(l.fields, f); i == 0 {
			l.row = block{f.elementType, []int{0}}
		} else if f.dtype != l.row.dtype {
			l.row.dtype = dlpack.DType{}
		}
		l.row.shape[0] += f.size()
	}
	return l
}

func (l layout) shape() string {
	return "(n, " + strings.TrimRight(message.Tuple(l.row.shape)[1:], ",)") + ")"
}

func (l layout) describe() string {
	var all []string
	for _, f := range l.fields {
		all = append(all, f.name+": "+f.typeName())
	}
	return "{" + strings.Join(all, ", ") + "}"
}

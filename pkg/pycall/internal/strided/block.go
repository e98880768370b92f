package strided

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// An ElementType is a dlpack.Element, as a value.
type ElementType struct {
	DType dlpack.DType
	Align uintptr
}

// ElementTypeOf returns the ElementType of T.
func ElementTypeOf[T dlpack.Element]() ElementType {
	return ElementType{dlpack.DTypeOf[T](), unsafe.Alignof(*new(T))}
}

// A Block is a number, or nested arrays of them.
type Block struct {
	ElementType
	Shape []int
}

// BlockOf describes a number type, or nested arrays of one.
func BlockOf(t reflect.Type) Block {
	shape, number := reflection.Unnest(t)
	dtype, _ := reflection.DTypeOf(number)
	return Block{ElementType{dtype, uintptr(number.Align())}, shape}
}

// Size returns how many numbers the block has.
func (b Block) Size() int { return product(b.Shape) }

// NBytes returns the size of the block in bytes.
func (b Block) NBytes() int { return b.Size() * int(b.DType.Bits) / 8 }

// TypeName returns the dtype, followed by the shape if there is one, for messages.
func (b Block) TypeName() string {
	if len(b.Shape) == 0 {
		return b.DType.String()
	}
	return b.DType.String() + message.Tuple(b.Shape)
}

// A Field is a field of a struct that holds only numbers.
type Field struct {
	Block
	Name   string
	Offset int
}

// fieldsOf returns the fields of a struct, in which each nested struct is replaced by its own fields.
func fieldsOf(t reflect.Type, offset int) (all []Field) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for i := range t.NumField() {
		f := t.Field(i)
		at := offset + int(f.Offset)
		if f.Type.Kind() == reflect.Struct {
			all = append(all, fieldsOf(f.Type, at)...)
		} else {
			all = append(all, Field{Block: BlockOf(f.Type), Offset: at})
		}
	}
	return all
}

// A Layout describes the element of a slice that holds only numbers.
type Layout struct {
	Row    Block // the element as a row of a tensor; its dtype is zero if the fields have different ones
	Fields []Field
	Size   int
	Align  uintptr
}

// LayoutOf describes an element type. If that is a struct, names has Python's name for each of its flattened fields.
func LayoutOf(t reflect.Type, names []string) Layout {
	l := Layout{Row: BlockOf(t), Size: int(t.Size()), Align: uintptr(t.Align())}
	for i, f := range fieldsOf(t, 0) {
		f.Name = names[i]
		l.Fields = append(l.Fields, f)
		if i == 0 {
			l.Row = Block{f.ElementType, []int{0}}
		} else if f.DType != l.Row.DType {
			l.Row.DType = dlpack.DType{}
		}
		l.Row.Shape[0] += f.Size()
	}
	return l
}

// Shape returns the shape of a tensor of such rows, such as "(n, 3)", for messages.
func (l Layout) Shape() string {
	return "(n, " + strings.TrimRight(message.Tuple(l.Row.Shape)[1:], ",)") + ")"
}

// Describe lists the fields with their types, for messages.
func (l Layout) Describe() string {
	var all []string
	for _, f := range l.Fields {
		all = append(all, f.Name+": "+f.TypeName())
	}
	return "{" + strings.Join(all, ", ") + "}"
}

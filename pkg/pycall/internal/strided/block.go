package strided

import (
	"reflect"
	"slices"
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

func ElementTypeOf[T dlpack.Element]() ElementType {
	return ElementType{dlpack.DTypeOf[T](), unsafe.Alignof(*new(T))}
}

// A Block is a number, or nested arrays of them.
type Block struct {
	ElementType
	Shape []int
}

func BlockOf(t reflect.Type) Block {
	shape, number := reflection.Unnest(t)
	dtype, _ := reflection.DTypeOf(number)
	return Block{ElementType{dtype, uintptr(number.Align())}, shape}
}

func (b Block) Size() int { return Elements{Dims: slices.Concat(b.Shape, b.Shape)}.Size() }

func (b Block) NBytes() int { return b.Size() * int(b.DType.Bits) / 8 }

func (b Block) TypeName() string {
	if len(b.Shape) == 0 {
		return b.DType.String()
	}
	return b.DType.String() + message.Tuple(b.Shape)
}

// A Field is one of a struct of numbers.
type Field struct {
	Block
	Name   string
	Offset int
}

// fieldsOf returns those of a struct, with the fields of a struct inside it in its place.
func fieldsOf(t reflect.Type, offset int) (all []Field) {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f, at := t.Field(i), offset+int(t.Field(i).Offset); f.Type.Kind() == reflect.Struct {
			all = append(all, fieldsOf(f.Type, at)...)
		} else {
			all = append(all, Field{Block: BlockOf(f.Type), Offset: at})
		}
	}
	return all
}

// A Layout describes the element of a slice that holds only numbers.
type Layout struct {
	Row    Block // what it is in a tensor; no dtype if its fields differ in that
	Fields []Field
	Size   int
	Align  uintptr
}

func LayoutOf(t reflect.Type, names []string) Layout {
	l := Layout{Row: BlockOf(t), Size: int(t.Size()), Align: uintptr(t.Align())}
	for i, f := range fieldsOf(t, 0) {
		f.Name = names[i]
		if l.Fields = append(l.Fields, f); i == 0 {
			l.Row = Block{f.ElementType, []int{0}}
		} else if f.DType != l.Row.DType {
			l.Row.DType = dlpack.DType{}
		}
		l.Row.Shape[0] += f.Size()
	}
	return l
}

func (l Layout) Shape() string {
	return "(n, " + strings.TrimRight(message.Tuple(l.Row.Shape)[1:], ",)") + ")"
}

func (l Layout) Describe() string {
	var all []string
	for _, f := range l.Fields {
		all = append(all, f.Name+": "+f.TypeName())
	}
	return "{" + strings.Join(all, ", ") + "}"
}

package reflection

import (
	"reflect"
	"slices"
	"unsafe"
)

// PageSize is the unit in which indexes group memory by address. Searching a span then costs in proportion to its size,
// as copying it does.
const PageSize = 512

// A Span is the memory of variables of one type that follow each other.
type Span struct {
	First unsafe.Pointer
	Type  reflect.Type
	Count int
}

// SpanOf returns the elements of a slice.
func SpanOf(slice reflect.Value) Span {
	return Span{slice.UnsafePointer(), slice.Type().Elem(), slice.Len()}
}

// SpanAt returns one variable.
func SpanAt(variable reflect.Value) Span {
	return Span{unsafe.Pointer(variable.UnsafeAddr()), variable.Type(), 1}
}

// AddressOf returns the address of a variable.
func AddressOf(variable reflect.Value) uintptr { return variable.UnsafeAddr() }

// Low returns the address of the first byte.
func (s Span) Low() uintptr { return uintptr(s.First) }

// High returns the address just past the last byte.
func (s Span) High() uintptr { return s.Low() + uintptr(s.Count)*s.Type.Size() }

// Holds reports whether an address lies in the span.
func (s Span) Holds(address uintptr) bool { return s.Low() <= address && address < s.High() }

// Variable returns the variable with index i.
func (s Span) Variable(i int) reflect.Value {
	return reflect.NewAt(s.Type, unsafe.Add(s.First, uintptr(i)*s.Type.Size())).Elem()
}

// Bytes returns the span's memory, without copying it.
func (s Span) Bytes() []byte { return unsafe.Slice((*byte)(s.First), s.High()-s.Low()) }

// IsAlike reports whether variables of two types can be taken for each other: they are the same, or numbers of one
// dtype.
func IsAlike(a, b reflect.Type) bool {
	if a == b {
		return true
	}
	ours, isNumber := DTypeOf(a)
	theirs, _ := DTypeOf(b)
	return isNumber && ours == theirs
}

// Locate returns where another span lies in s. If the two are alike, it starts at the variable with that index.
// Otherwise it lies inside that variable, and the insets lead to it.
func (s Span) Locate(inner Span) (index int, way []Inset, found bool) {
	if inner.Low() < s.Low() || inner.High() > s.High() {
		return 0, nil, false
	}
	offset, size := inner.Low()-s.Low(), s.Type.Size()
	index = int(offset / size)
	if IsAlike(s.Type, inner.Type) {
		return index, nil, offset%size == 0
	}
	way, found = insetsTo(s.Type, offset%size, inner.Type, inner.Count)
	return index, way, found
}

// An Inset is one step from a variable to one inside it: a field's index, or an array element's.
type Inset struct {
	Index   int
	IsField bool
}

// insetsTo returns the way from a variable of one type to n variables of another, which start offset bytes into it. It
// fails if no such variables lie there.
func insetsTo(outer reflect.Type, offset uintptr, inner reflect.Type, n int) (way []Inset, found bool) {
	if IsAlike(outer, inner) && offset == 0 && n == 1 {
		return nil, true
	}
	switch outer.Kind() {
	case reflect.Struct:
		for i := range outer.NumField() {
			if f := outer.Field(i); offset-f.Offset < f.Type.Size() {
				way, found = insetsTo(f.Type, offset-f.Offset, inner, n)
				return slices.Insert(way, 0, Inset{i, true}), found
			}
		}
	case reflect.Array:
		size := outer.Elem().Size()
		if offset >= outer.Size() {
			return nil, false
		}
		index := int(offset / size)
		if IsAlike(outer.Elem(), inner) && offset%size == 0 {
			return []Inset{{index, false}}, index+n <= outer.Len()
		}
		way, found = insetsTo(outer.Elem(), offset%size, inner, n)
		return slices.Insert(way, 0, Inset{index, false}), found
	}
	return nil, false
}

package pycall

import (
	"reflect"
	"slices"
	"unsafe"
)

// pageSize is the step in which memory is filed by address. Searching a span then costs in proportion to its size, as copying it does.
const pageSize = 512

// A span is the memory of variables of one type that follow each other.
type span struct {
	first unsafe.Pointer
	t     reflect.Type
	count int
}

// spanOf returns the elements of a slice.
func spanOf(slice reflect.Value) span {
	return span{slice.UnsafePointer(), slice.Type().Elem(), slice.Len()}
}

// spanAt returns one variable.
func spanAt(variable reflect.Value) span {
	return span{unsafe.Pointer(variable.UnsafeAddr()), variable.Type(), 1}
}

func addressOf(variable reflect.Value) uintptr { return variable.UnsafeAddr() }

func (s span) low() uintptr  { return uintptr(s.first) }
func (s span) high() uintptr { return s.low() + uintptr(s.count)*s.t.Size() }

func (s span) holds(address uintptr) bool { return s.low() <= address && address < s.high() }

func (s span) variable(i int) reflect.Value {
	return reflect.NewAt(s.t, unsafe.Add(s.first, uintptr(i)*s.t.Size())).Elem()
}

func (s span) bytes() []byte { return unsafe.Slice((*byte)(s.first), s.high()-s.low()) }

// isAlike reports whether variables of two types can be taken for each other: they are the same, or numbers of one dtype.
func isAlike(a, b reflect.Type) bool {
	if a == b {
		return true
	}
	ours, isNumber := dtypeOf(a)
	theirs, _ := dtypeOf(b)
	return isNumber && ours == theirs
}

// locate returns where another span lies in s: from the variable with some index on, or inside that.
func (s span) locate(inner span) (index int, way []inset, found bool) {
	if inner.low() < s.low() || inner.high() > s.high() {
		return 0, nil, false
	}
	offset, size := inner.low()-s.low(), s.t.Size()
	index = int(offset / size)
	if isAlike(s.t, inner.t) {
		return index, nil, offset%size == 0
	}
	way, found = insetsTo(s.t, offset%size, inner.t, inner.count)
	return index, way, found
}

// An inset is one step from a variable to one inside it: a field's index, or an array element's.
type inset struct {
	index   int
	isField bool
}

// insetsTo returns the way from a variable of one type to n variables of another, which start offset bytes into it. It
// fails if no such variables lie there.
func insetsTo(outer reflect.Type, offset uintptr, inner reflect.Type, n int) (way []inset, found bool) {
	if isAlike(outer, inner) && offset == 0 && n == 1 {
		return nil, true
	}
	switch outer.Kind() {
	case reflect.Struct:
		for i := range outer.NumField() {
			if f := outer.Field(i); offset-f.Offset < f.Type.Size() {
				way, found = insetsTo(f.Type, offset-f.Offset, inner, n)
				return slices.Insert(way, 0, inset{i, true}), found
			}
		}
	case reflect.Array:
		size := outer.Elem().Size()
		if offset >= outer.Size() {
			return nil, false
		}
		index := int(offset / size)
		if isAlike(outer.Elem(), inner) && offset%size == 0 {
			return []inset{{index, false}}, index+n <= outer.Len()
		}
		way, found = insetsTo(outer.Elem(), offset%size, inner, n)
		return slices.Insert(way, 0, inset{index, false}), found
	}
	return nil, false
}

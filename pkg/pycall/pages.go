package pycall

import (
	"iter"
	"reflect"
	"slices"
)

// pages finds things by their addresses. Searching a range costs in proportion to its size, as copying it does.
type pages[T comparable] map[uintptr][]T

const pageSize = 512

// add files x under each page of the bytes [low, high).
func (ps pages[T]) add(low, high uintptr, x T) {
	for page := low / pageSize; page*pageSize < high; page++ {
		ps[page] = append(ps[page], x)
	}
}

// remove undoes an add of one byte.
func (ps pages[T]) remove(address uintptr, x T) {
	page := address / pageSize
	filed := ps[page]
	if len(filed) == 1 {
		delete(ps, page)
		return
	}
	at := slices.Index(filed, x)
	ps[page] = slices.Delete(filed, at, at+1)
}

// at returns what is filed under the page of an address.
func (ps pages[T]) at(address uintptr) []T { return ps[address/pageSize] }

// near yields what is filed under the pages of the bytes [low, high), once for each.
func (ps pages[T]) near(low, high uintptr) iter.Seq[T] {
	return func(yield func(T) bool) {
		for page := low / pageSize; page*pageSize < high && len(ps) > 0; page++ {
			for _, x := range ps[page] {
				if !yield(x) {
					return
				}
			}
		}
	}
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

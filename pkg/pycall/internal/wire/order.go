package wire

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// SortByKey orders the items of a dict, so that it is the same on every run.
func SortByKey(items []Value) {
	pairs := unsafe.Slice((*[2]Value)(unsafe.Pointer(unsafe.SliceData(items))), len(items)/2)
	slices.SortFunc(pairs, func(a, b [2]Value) int { return CompareKeys(&a[0], &b[0]) })
}

// CompareKeys orders two results that are keys of one dict or items of one set.
func CompareKeys(a, b *Value) int {
	switch {
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Kind == KindStr || a.Kind == KindBytes:
		return bytes.Compare(a.Bytes(), b.Bytes())
	case a.Kind == KindTuple || a.Kind == KindDict:
		// An array, the parts of a time, which start with its instant, or the description of an error.
		return slices.CompareFunc(a.Items(), b.Items(), func(x, y Value) int { return CompareKeys(&x, &y) })
	case a.Kind == KindInt:
		return cmp.Compare(int64(a.Word), int64(b.Word))
	case a.Kind == KindFloat:
		return cmp.Compare(*(*float64)(unsafe.Pointer(&a.Word)), *(*float64)(unsafe.Pointer(&b.Word)))
	}
	return cmp.Compare(a.Word, b.Word)
}

package pycall

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// sortByKey orders the items of a dict, so that it is the same on every run.
func sortByKey(items []value) {
	pairs := unsafe.Slice((*[2]value)(unsafe.Pointer(unsafe.SliceData(items))), len(items)/2)
	slices.SortFunc(pairs, func(a, b [2]value) int { return compareKeys(&a[0], &b[0]) })
}

func compareKeys(a, b *value) int {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == kindStr || a.kind == kindBytes:
		return bytes.Compare(a.bytes(), b.bytes())
	case a.kind == kindTuple: // an array, or the parts of a time, which start with its instant
		return slices.CompareFunc(a.items(), b.items(), func(x, y value) int { return compareKeys(&x, &y) })
	case a.kind == kindInt:
		return cmp.Compare(int64(a.word), int64(b.word))
	case a.kind == kindFloat:
		return cmp.Compare(*(*float64)(unsafe.Pointer(&a.word)), *(*float64)(unsafe.Pointer(&b.word)))
	}
	return cmp.Compare(a.word, b.word)
}

package pycall

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A window is the elements of a tensor. Its span goes from the lowest to the highest, and so has the gaps in it too.
type window struct {
	span
	start          int // the first element's index in the span
	shape, strides []int
}

// windowOf returns that of a tensor, if its span could be a slice's.
func windowOf(t *dlpack.Tensor) (w window, ok bool) {
	element := elementTypes[t.DType()]
	if element == nil || t.Size() == 0 || uintptr(firstOf(t))%uintptr(element.Align()) != 0 {
		return w, false
	}
	w = window{span: span{t: element, count: 1}, shape: t.Shape(), strides: t.Strides()}
	for axis, n := range w.shape {
		reach := w.strides[axis] * (n - 1)
		w.start += max(-reach, 0)
		w.count += max(reach, -reach)
	}
	w.first = unsafe.Add(firstOf(t), -w.start*int(element.Size()))
	return w, true
}

// sharedWindows returns the windows that reach into one of some spans, or have an element in common with another, and those that
// overlap these. The rest can be copied without their gaps, as two columns of a wide table should be.
func sharedWindows(spans []span, windows []window) (shared []window) {
	if len(windows) == 0 {
		return nil
	}
	all := slices.Clone(windows)
	for _, s := range spans {
		all = append(all, window{span: s})
	}
	slices.SortFunc(all, func(a, b window) int { return cmp.Compare(a.low(), b.low()) })
	for len(all) > 0 {
		n, high := 1, all[0].high()
		for ; n < len(all) && all[n].low() < high; n++ {
			high = max(high, all[n].high())
		}
		if group := all[:n]; n > 1 && !areApart(group, high) {
			shared = append(shared, slices.DeleteFunc(group, window.isPlainSpan)...)
		}
		all = all[n:]
	}
	return shared
}

func (w window) isPlainSpan() bool { return w.strides == nil }

// areApart reports whether some windows, which are in order and end at high, only lie in each other's gaps.
func areApart(group []window, high uintptr) bool {
	low, size := group[0].low(), group[0].t.Size()
	for _, w := range group {
		if w.isPlainSpan() || w.t.Size() != size || (w.low()-low)%size != 0 {
			return false
		}
	}
	taken := make([]byte, (high-low)/size/8+1)
	for _, w := range group {
		if !claim(taken, int((w.low()-low)/size)+w.start, w.shape, w.strides) {
			return false
		}
	}
	return true
}

// claim sets the bit of each element from some index on, and fails at one that is set already.
func claim(taken []byte, index int, shape, strides []int) bool {
	if len(shape) == 0 {
		bit := byte(1) << (index % 8)
		taken[index/8] ^= bit
		return taken[index/8]&bit != 0
	}
	for i := range shape[0] {
		if !claim(taken, index+i*strides[0], shape[1:], strides[1:]) {
			return false
		}
	}
	return true
}

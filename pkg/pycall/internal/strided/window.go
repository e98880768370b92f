package strided

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// A Window is the elements of a tensor. Its span goes from the lowest to the highest, and so has the gaps in it too.
type Window struct {
	reflection.Span
	Start          int // the first element's index in the span
	shape, Strides []int
}

// WindowOf returns the window of a tensor. It fails if no Go slice could have that span.
func WindowOf(t *dlpack.Tensor) (w Window, ok bool) {
	element := reflection.ElementTypes[t.DType()]
	if element == nil || t.Size() == 0 || uintptr(FirstOf(t))%uintptr(element.Align()) != 0 {
		return w, false
	}
	w = Window{Span: reflection.Span{Type: element, Count: 1}, shape: t.Shape(), Strides: t.Strides()}
	for axis, n := range w.shape {
		reach := w.Strides[axis] * (n - 1)
		w.Start += max(-reach, 0)
		w.Count += max(reach, -reach)
	}
	w.First = unsafe.Add(FirstOf(t), -w.Start*int(element.Size()))
	return w, true
}

// SharedWindows returns the windows that reach into one of some spans, or have an element in common with another, and
// those that overlap these. The rest can be copied without their gaps, as two columns of a wide table should be.
func SharedWindows(spans []reflection.Span, windows []Window) (shared []Window) {
	if len(windows) == 0 {
		return nil
	}
	all := slices.Clone(windows)
	for _, s := range spans {
		all = append(all, Window{Span: s})
	}
	slices.SortFunc(all, func(a, b Window) int { return cmp.Compare(a.Low(), b.Low()) })
	for len(all) > 0 {
		n, high := 1, all[0].High()
		for ; n < len(all) && all[n].Low() < high; n++ {
			high = max(high, all[n].High())
		}
		if group := all[:n]; n > 1 && !areApart(group, high) {
			shared = append(shared, slices.DeleteFunc(group, Window.isPlainSpan)...)
		}
		all = all[n:]
	}
	return shared
}

// isPlainSpan reports whether the window stands for one of the spans, and not for a tensor.
func (w Window) isPlainSpan() bool { return w.Strides == nil }

// areApart reports whether some windows, which are in order and end at high, only lie in each other's gaps.
func areApart(group []Window, high uintptr) bool {
	low, size := group[0].Low(), group[0].Type.Size()
	for _, w := range group {
		if w.isPlainSpan() || w.Type.Size() != size || (w.Low()-low)%size != 0 {
			return false
		}
	}
	taken := make([]byte, (high-low)/size/8+1)
	for _, w := range group {
		if !claim(taken, int((w.Low()-low)/size)+w.Start, w.shape, w.Strides) {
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

package dlpack

import (
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// derive returns a view with v's life and new dims, whose first element is offset elements from v's.
func (v View[T]) derive(offset int, dims []int) View[T] {
	rank := len(dims) / 2
	if slices.Contains(dims[:rank], 0) {
		v.first = nil
	} else {
		v.first = advance(v.first, offset)
	}
	v.dims, v.tag = unsafe.SliceData(dims), v.tag&^(epochStep-1)|rankTag(rank)
	return v
}

// withAxis returns v with the length and stride of one axis replaced.
func (v View[T]) withAxis(axis, offset, n, stride int) View[T] {
	shape, strides := v.layout()
	dims := slices.Concat(shape, strides)
	dims[axis], dims[len(shape)+axis] = n, stride
	return v.derive(offset, dims)
}

// Slice returns the part of v from start up to stop along an axis.
func (v View[T]) Slice(axis, start, stop int) View[T] {
	n, stride := v.Dim(axis), v.Stride(axis)
	if start < 0 || start > stop || stop > n {
		panic(errorf(ErrShape, "slice %d:%d is out of range for axis %d of length %d", start, stop, axis, n))
	}
	return v.withAxis(axis, start*stride, stop-start, stride)
}

// Step returns every step-th element along an axis. A negative step starts from the end.
func (v View[T]) Step(axis, step int) View[T] {
	n, stride := v.Dim(axis), v.Stride(axis)
	if step == 0 {
		panic(errorf(ErrShape, "the step on axis %d is zero", axis))
	}
	if n == 0 {
		return v
	}
	offset := 0
	if step < 0 {
		offset = (n - 1) * stride
	}
	count := 1 + abs((n-1)/step)
	if count > 1 { // otherwise the stride is unused, and the product might overflow
		stride *= step
	}
	return v.withAxis(axis, offset, count, stride)
}

// Index returns the elements at position i along an axis, without that axis.
func (v View[T]) Index(axis, i int) View[T] {
	shape, strides := v.layout()
	if n := shape[checkAxis(axis, len(shape))]; i < 0 || i >= n {
		panic(errorf(ErrShape, "index %d is out of range for axis %d of length %d", i, axis, n))
	}
	return v.derive(i*strides[axis], slices.Concat(shape[:axis], shape[axis+1:], strides[:axis], strides[axis+1:]))
}

// Transpose returns the view whose axis i is axis axes[i] of v. Without axes it reverses them.
func (v View[T]) Transpose(axes ...int) View[T] {
	shape, strides := v.layout()
	rank := len(shape)
	dims := make([]int, 2*rank)
	var seen uint64
	for i := range rank {
		from := rank - 1 - i
		if len(axes) > 0 {
			if len(axes) != rank || uint(axes[i]) >= uint(rank) || seen>>axes[i]&1 != 0 {
				break
			}
			from = axes[i]
		}
		seen |= 1 << from
		dims[i], dims[rank+i] = shape[from], strides[from]
	}
	if seen != 1<<rank-1 || len(axes) > rank {
		panic(errorf(ErrShape, "axes %s are not a permutation of the %d axes", message.Tuple(axes), rank))
	}
	return v.derive(0, dims)
}

// Reshape returns the same elements, in row-major order, under another shape. One extent may be -1,
// to be worked out from the rest. Reshape never copies: it panics with [ErrLayout] if no strides
// give the new shape.
func (v View[T]) Reshape(shape ...int) View[T] {
	oldShape, oldStrides := v.layout()
	dims := make([]int, 2*len(shape))
	newShape, newStrides := dims[:len(shape)], dims[len(shape):]
	copy(newShape, shape)
	size := product(oldShape)
	if !resolveShape(newShape, size, 8*sizeOf[T]()) {
		panic(errorf(ErrShape, "cannot reshape %s to %s", message.Tuple(oldShape), message.Tuple(shape)))
	}
	if size == 0 {
		fillRowMajor(newStrides, newShape)
	} else if !restride(newShape, newStrides, oldShape, oldStrides) {
		panic(errorf(ErrLayout, "cannot reshape %s with strides %s to %s without a copy; Clone it first",
			message.Tuple(oldShape), message.Tuple(oldStrides), message.Tuple(shape)))
	}
	return v.derive(0, dims)
}

// resolveShape fills in a -1 and reports whether shape then holds size elements of width bits.
func resolveShape(shape []int, size, width int) bool {
	free := slices.Index(shape, -1)
	if free >= 0 {
		shape[free] = 1
	}
	known, _, err := sizeFor(shape, width)
	if err != nil || free < 0 {
		return err == nil && known == size
	}
	if known == 0 || size%known != 0 {
		return false
	}
	shape[free] = size / known
	return true
}

// restride finds strides under which shape visits the elements of a non-empty layout in order. It
// works outwards, cutting each new axis from a run of old axes that are evenly spaced.
func restride(shape, strides, oldShape, oldStrides []int) bool {
	old := len(oldShape) - 1
	left, stride := 1, 1 // how many elements the current run has left, and how far apart they are
	for axis := len(shape) - 1; axis >= 0; axis-- {
		n := shape[axis]
		for ; left%n != 0; old-- {
			switch {
			case oldShape[old] == 1:
			case left == 1:
				left, stride = oldShape[old], oldStrides[old]
			case oldStrides[old] == left*stride:
				left *= oldShape[old]
			default:
				return false
			}
		}
		strides[axis] = stride
		left, stride = left/n, stride*n
	}
	return true
}

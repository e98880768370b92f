package dlpack

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// A Layout says how to read a block of memory as a tensor.
type Layout struct {
	DType      DType
	Device     Device // the zero value means Host
	Shape      []int
	Strides    []int  // in elements; nil means row-major
	ByteOffset uint64 // from the start of the block to the first element
	Flags      Flags
}

// describe validates l over the length bytes at data. The result points into l's slices.
func (l *Layout) describe(data uintptr, length int) (Descriptor, Extent, error) {
	if err := checkShape(l.Shape); err != nil {
		return Descriptor{}, Extent{}, err
	}
	if l.Strides != nil && len(l.Strides) != len(l.Shape) {
		return Descriptor{}, Extent{}, errorf(ErrShape, "strides %s and shape %s differ in rank",
			message.Tuple(l.Strides), message.Tuple(l.Shape))
	}
	if length < 0 || data+uintptr(length) < data {
		return Descriptor{}, Extent{}, errorf(ErrShape, "no buffer at %#x can have length %d", data, length)
	}
	d := Descriptor{
		Data: data, Device: l.Device, NDim: int32(len(l.Shape)), DType: l.DType,
		Shape: int64s(l.Shape), Strides: int64s(l.Strides), ByteOffset: l.ByteOffset,
	}
	if d.Device == (Device{}) {
		d.Device = Host
	}
	if length == 0 && !slices.Contains(l.Shape, 0) {
		return Descriptor{}, Extent{}, errorf(ErrShape, "shape %s does not fit an empty buffer", message.Tuple(l.Shape))
	}
	extent, err := d.Check(l.Flags)
	if err != nil {
		return Descriptor{}, Extent{}, err
	}
	if offset := int(l.ByteOffset); extent.Size > 0 && (offset+extent.Low < 0 || extent.High > length-offset) {
		return Descriptor{}, Extent{}, errorf(ErrShape, "shape %s of %v spans bytes %d to %d, outside a buffer of %d",
			message.Tuple(l.Shape), l.DType, offset+extent.Low, l.ByteOffset+uint64(extent.High), length)
	}
	return d, extent, nil
}

// checkShape validates a shape that the caller chose, as opposed to one that came in a descriptor.
func checkShape(shape []int) error {
	if len(shape) > MaxRank {
		return errorf(ErrShape, "rank %d is above the limit of %d", len(shape), MaxRank)
	}
	for _, n := range shape {
		if n < 0 {
			return errorf(ErrShape, "shape %s has a negative extent", message.Tuple(shape))
		}
	}
	return nil
}

// product returns the size of a validated shape.
func product(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

func fillRowMajor(strides, shape []int) {
	stride := 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= max(shape[axis], 1)
	}
}

// rowMajorDims returns shape followed by its row-major strides.
func rowMajorDims(shape []int) []int {
	dims := make([]int, 2*len(shape))
	fillRowMajor(dims[copy(dims, shape):], shape)
	return dims
}

// measure returns the Extent of a validated shape and strides, with Low and High in elements.
func measure(shape, strides []int) Extent {
	e := Extent{Size: 1, High: 1, Contiguous: true}
	for axis := len(shape) - 1; axis >= 0; axis-- {
		n, stride := shape[axis], strides[axis]
		if n == 0 {
			return Extent{Contiguous: true}
		}
		if n > 1 && stride != e.Size {
			e.Contiguous = false
		}
		e.Low += min(stride, 0) * (n - 1)
		e.High += max(stride, 0) * (n - 1)
		e.Size *= n
	}
	return e
}

func abs(n int) int { return max(n, -n) }

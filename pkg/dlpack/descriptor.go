package dlpack

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// MaxRank is the largest number of axes that a tensor may have.
const MaxRank = 64

// Flags qualify a tensor.
type Flags uint64

const (
	ReadOnly      Flags = 1 << iota // the memory must not be written
	IsCopied                        // the producer made a copy, which nobody else sees
	SubBytePadded                   // elements are padded to whole bytes instead of packed
)

// firstPage bounds the host addresses that can only be a null pointer plus an offset.
const firstPage = 4096

// A Descriptor has the memory layout of the C struct DLTensor. It owns nothing, and Data does not
// keep Go memory alive.
type Descriptor struct {
	Data       uintptr
	Device     Device
	NDim       int32
	DType      DType
	Shape      *int64
	Strides    *int64 // in elements; nil means row-major
	ByteOffset uint64
}

// An Extent is what a shape and its strides amount to.
type Extent struct {
	Size       int  // the number of elements
	Low, High  int  // they lie in the bytes [Low, High), counted from the first element
	Contiguous bool // they are in row-major order without gaps, or there are none
}

// CheckVersion refuses a major version whose structs this package cannot read.
func CheckVersion(major, minor uint32) error {
	if major != 1 {
		return errorf(ErrMalformed, "unsupported DLPack version %d.%d; want major version 1", major, minor)
	}
	return nil
}

// Check validates d and measures it. After it succeeds, no size, offset or address computed from d
// overflows. Unknown device types and type codes pass. Errors wrap [ErrMalformed].
func (d *Descriptor) Check(flags Flags) (Extent, error) {
	// A short packed vector of plain numbers is far from every limit.
	if dt := d.DType; d.NDim == 1 && d.Shape != nil && d.Strides != nil && *d.Strides == 1 &&
		uint64(*d.Shape-1) < 1<<32 && dt.Code <= Float && dt.Lanes == 1 && dt.Bits >= 8 && dt.Bits%8 == 0 &&
		d.Device.Type > 0 && d.ByteOffset == 0 && uint64(d.Data-firstPage) < 1<<62 {
		return Extent{Size: int(*d.Shape), High: int(*d.Shape) * int(dt.Bits/8), Contiguous: true}, nil
	}
	return d.check(flags)
}

func (d *Descriptor) check(flags Flags) (Extent, error) {
	if uint32(d.NDim) > MaxRank || d.Shape == nil && d.NDim != 0 || !d.DType.wellFormed() || d.Device.Type <= 0 {
		return Extent{}, d.headerError()
	}
	shape, strides := ints(d.Shape, int(d.NDim)), ints(d.Strides, int(d.NDim))

	// Counts are in elements. A nonzero "lost" word records bits that did not fit.
	size := uint64(1)
	var below, above, sizeLost, spanLost uint64
	empty, contiguous := false, true
	for axis := len(shape) - 1; axis >= 0; axis-- {
		n := shape[axis]
		if n <= 1 {
			if n < 0 {
				return Extent{}, d.extentError(axis)
			}
			empty = empty || n == 0
			continue
		}
		stride := int(size)
		if axis < len(strides) && strides[axis] != stride {
			stride, contiguous = strides[axis], false
		}
		hi, reach := bits.Mul64(uint64(abs(stride)), uint64(n-1))
		if stride < 0 {
			below += reach
		} else {
			above += reach
		}
		spanLost |= hi | (reach|below|above)>>63
		hi, size = bits.Mul64(size, uint64(n))
		sizeLost |= hi | size>>63
	}

	width := uint64(d.DType.width(flags))
	if _, lost := bytesFor(size, width); sizeLost|lost != 0 {
		return Extent{}, d.sizeError()
	}
	if empty {
		return Extent{Contiguous: true}, nil
	}
	high, lost := bytesFor(above+1, width)
	var low uint64
	if below != 0 {
		var lowLost uint64
		low, lowLost = bytesFor(below, width)
		lost |= lowLost | (low+high)>>63
	}
	if spanLost|lost != 0 {
		return Extent{}, d.spanError()
	}
	if !d.reaches(low, high) {
		return Extent{}, d.addressError(int(size), low)
	}
	return Extent{Size: int(size), Low: -int(low), High: int(high), Contiguous: contiguous}, nil
}

// bytesFor returns the bytes that hold n elements of width bits. lost is nonzero if they overflow an int.
func bytesFor(n, width uint64) (bytes, lost uint64) {
	hi, lo := bits.Mul64(n, width)
	lo, carry := bits.Add64(lo, 7, 0)
	hi += carry
	return hi<<61 | lo>>3, hi >> 2
}

// reaches reports whether there can be memory from low bytes before the first element to high after it.
func (d *Descriptor) reaches(low, high uint64) bool {
	data, floor := uint64(d.Data), uint64(1)
	if d.Device.IsHost() {
		floor = firstPage
	} else if !d.Device.Type.IsAddressable() {
		return data != 0 && (d.ByteOffset|(d.ByteOffset+high))>>63 == 0
	}
	first := data + d.ByteOffset
	return data >= floor && d.ByteOffset <= math.MaxInt64 && first >= data && first >= low+floor && first+high > first
}

func (d *Descriptor) headerError() error {
	switch {
	case d.NDim < 0:
		return malformed("negative rank %d", d.NDim)
	case d.NDim > MaxRank:
		return malformed("rank %d is above the limit of %d", d.NDim, MaxRank)
	case d.Shape == nil && d.NDim != 0:
		return malformed("null shape at rank %d", d.NDim)
	case d.Device.Type <= 0:
		return malformed("device type %d is not positive", int(d.Device.Type))
	}
	return malformed("%s", d.DType.defect())
}

//go:noinline
func (d *Descriptor) extentError(axis int) error {
	return malformed("negative extent %d on axis %d", d.shape()[axis], axis)
}

func (d *Descriptor) sizeError() error {
	return malformed("the size of shape %s of %v overflows", message.Tuple(d.shape()), d.DType)
}

func (d *Descriptor) spanError() error {
	return malformed("the span of shape %s with strides %s overflows",
		message.Tuple(d.shape()), message.Tuple(ints(d.Strides, int(d.NDim))))
}

func (d *Descriptor) addressError(size int, low uint64) error {
	switch first := uint64(d.Data) + d.ByteOffset; {
	case d.Data == 0:
		return malformed("null data with %d elements", size)
	case d.Device.IsHost() && d.Data < firstPage:
		return malformed("data at %#x is in the first page, so it is null data plus an offset", d.Data)
	case first >= uint64(d.Data) && first < low+firstPage:
		return malformed("the span reaches %d bytes below address %#x, into or past the first page", low, first)
	}
	return malformed("the address of data %#x with byte offset %d and shape %s overflows",
		d.Data, d.ByteOffset, message.Tuple(d.shape()))
}

func (d *Descriptor) shape() []int { return ints(d.Shape, int(d.NDim)) }

// readDims fills dims with the shape and then the strides of a checked descriptor.
func (d *Descriptor) readDims(dims []int) {
	rank := copy(dims, d.shape())
	if d.Strides == nil {
		fillRowMajor(dims[rank:], dims[:rank])
	} else {
		copy(dims[rank:], ints(d.Strides, rank))
	}
}

// first returns the first element of a checked host descriptor that has one.
func (d *Descriptor) first() unsafe.Pointer { return pointerAt(d.Data + uintptr(d.ByteOffset)) }

package dlimage

import (
	"encoding/binary"
	"image"
	"image/color"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Go's 16-bit images store their channels big-endian, so none can share a view's memory.

// Gray16 returns a copy of a view of shape (H, W), with any strides.
func Gray16(v dlpack.View[uint16]) (*image.Gray16, error) {
	if v.Rank() != 2 {
		return nil, notGray(v.Shape())
	}
	pix, err := bigEndian(v, 1)
	if err != nil {
		return nil, err
	}
	return &image.Gray16{Pix: pix, Stride: 2 * v.Dim(1), Rect: image.Rect(0, 0, v.Dim(1), v.Dim(0))}, nil
}

// Expand16 is [Expand] for 16-bit channels.
func Expand16(v dlpack.View[uint16]) (*image.NRGBA64, error) {
	v, err := expandable(v)
	if err != nil {
		return nil, err
	}
	pix, err := bigEndian(v, 4)
	if err != nil {
		return nil, err
	}
	return &image.NRGBA64{Pix: pix, Stride: 8 * v.Dim(1), Rect: image.Rect(0, 0, v.Dim(1), v.Dim(0))}, nil
}

// bigEndian returns the pixels of v with that many channels each, filled in as [Expand] does.
func bigEndian(v dlpack.View[uint16], channels int) ([]uint8, error) {
	out, err := zeros(v.Dim(0), v.Dim(1), 2*channels)
	if err != nil || v.Size() == 0 {
		return nil, err
	}
	given, step := 3, 0
	if v.Rank() == 3 {
		given, step = v.Dim(2), v.Stride(2)
	}
	data, offset := v.Strided()
	pix := out.Data()
	width := v.Dim(1)
	down, across := v.Stride(0), v.Stride(1)
	for y := range v.Dim(0) {
		for x := range width {
			for channel := range channels {
				value := uint16(0xffff)
				if channel < given {
					value = data[offset+y*down+x*across+channel*step]
				}
				binary.BigEndian.PutUint16(pix, value)
				pix = pix[2:]
			}
		}
	}
	return out.Data(), nil
}

// Is16Bit reports whether m's colour model has more than 8 bits in a channel, so that [FromImage]
// would lose what [FromImage16] keeps. A palette counts as 16-bit if one of its colours needs more than 8 bits.
func Is16Bit(m image.Image) bool {
	if m == nil {
		return false
	}
	switch model := m.ColorModel().(type) {
	case nil:
		return false
	case color.Palette:
		return slices.ContainsFunc(model, needs16Bits)
	default:
		// The second is for a model that has only alpha.
		return needs16Bits(model.Convert(color.NRGBA64{0x1234, 0x5678, 0x9abc, 0xffff})) ||
			straight16(model.Convert(color.Alpha16{0x1234})).A%0x101 != 0
	}
}

func needs16Bits(c color.Color) bool {
	switch c.(type) {
	case nil, color.RGBA, color.YCbCr, color.NYCbCrA, color.CMYK:
		return false // their low bytes come from the conversion
	}
	p := straight16(c)
	return p.R%0x101 != 0 || p.G%0x101 != 0 || p.B%0x101 != 0 || p.A%0x101 != 0
}

// FromImage16 is [FromImage] with 16-bit channels. It always copies.
func FromImage16(m image.Image) dlpack.MutView[uint16] {
	if m == nil {
		return dlpack.Make[uint16](0, 0)
	}
	bounds := m.Bounds()
	height, width := max(bounds.Dy(), 0), max(bounds.Dx(), 0)
	switch m := m.(type) {
	case *image.Gray16:
		return fromBigEndian(m.Pix, m.Stride, height, width)
	case *image.NRGBA64:
		return fromBigEndian(m.Pix, m.Stride, height, width, 4)
	case *image.RGBA64:
		v := fromBigEndian(m.Pix, m.Stride, height, width, 4)
		for data := v.Data(); len(data) > 0; data = data[4:] {
			if data[3] != 0xffff {
				p := straight16(color.RGBA64{data[0], data[1], data[2], data[3]})
				data[0] = p.R
				data[1] = p.G
				data[2] = p.B
			}
		}
		return v
	}
	shape := []int{height, width, 4}
	if isGray(m) {
		shape = shape[:2]
	}
	v := dlpack.Make[uint16](shape...)
	data := v.Data()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if len(shape) == 2 {
				data[0], data = color.Gray16Model.Convert(m.At(x, y)).(color.Gray16).Y, data[1:]
			} else {
				p := straight16(m.At(x, y))
				data = data[copy(data, []uint16{p.R, p.G, p.B, p.A}):]
			}
		}
	}
	return v
}

func fromBigEndian(pix []uint8, stride int, shape ...int) dlpack.MutView[uint16] {
	v := dlpack.Make[uint16](shape...)
	if v.Size() == 0 {
		return v
	}
	data, n := v.Data(), v.Size()/shape[0]
	for y := range shape[0] {
		from, to := pix[y*stride:], data[y*n:][:n]
		for i := range to {
			to[i] = binary.BigEndian.Uint16(from[2*i:])
		}
	}
	return v
}

// straight16 is [straight] with 16-bit channels.
func straight16(c color.Color) color.NRGBA64 {
	switch c.(type) {
	case nil:
		return color.NRGBA64{}
	case color.NRGBA, color.NYCbCrA:
		p := straight(c)
		return color.NRGBA64{uint16(p.R) * 0x101, uint16(p.G) * 0x101, uint16(p.B) * 0x101, uint16(p.A) * 0x101}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

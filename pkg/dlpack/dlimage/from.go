package dlimage

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// FromImage returns the pixels within m's bounds: (H, W) if its colour model is grey, and otherwise
// (H, W, 4) with straight alpha. It shares the memory of an *image.Gray or *image.NRGBA, and
// converts any other image, keeping the high byte of 16-bit channels: see [Is16Bit]. A nil m has
// shape (0, 0).
func FromImage(m image.Image) dlpack.MutView[uint8] {
	if m == nil {
		return dlpack.Make[uint8](0, 0)
	}
	bounds := m.Bounds()
	height, width := max(bounds.Dy(), 0), max(bounds.Dx(), 0)
	switch m := m.(type) {
	case *image.Gray:
		return over(m.Pix, []int{height, width}, []int{m.Stride, 1})
	case *image.NRGBA:
		return over(m.Pix, []int{height, width, 4}, []int{m.Stride, 4, 1})
	}
	if isGray(m) {
		v := dlpack.Make[uint8](height, width)
		draw.Draw(&image.Gray{Pix: v.Data(), Stride: width, Rect: bounds}, bounds, m, bounds.Min, draw.Src)
		return v
	}
	v := dlpack.Make[uint8](height, width, 4)
	switch m.(type) {
	case *image.RGBA, *image.YCbCr, *image.CMYK:
		// These have fast ways into RGBA, and no precision to lose on the way.
		draw.Draw(&image.RGBA{Pix: v.Data(), Stride: 4 * width, Rect: bounds}, bounds, m, bounds.Min, draw.Src)
		unpremultiply(v.Data())
	default:
		convert(v.Data(), m)
	}
	return v
}

func isGray(m image.Image) bool {
	model := m.ColorModel()
	return model == color.GrayModel || model == color.Gray16Model
}

func unpremultiply(pix []uint8) {
	for ; len(pix) >= 4; pix = pix[4:] {
		if pix[3] != 0xff {
			store(pix, straight(color.RGBA{pix[0], pix[1], pix[2], pix[3]}))
		}
	}
}

func convert(pix []uint8, m image.Image) {
	bounds := m.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			store(pix, straight(m.At(x, y)))
			pix = pix[4:]
		}
	}
}

// straight avoids premultiplying a colour that is straight already, which would lose it where alpha
// is low.
func straight(c color.Color) color.NRGBA {
	switch c := c.(type) {
	case color.NRGBA64:
		return color.NRGBA{uint8(c.R >> 8), uint8(c.G >> 8), uint8(c.B >> 8), uint8(c.A >> 8)}
	case color.NYCbCrA:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return color.NRGBA{r, g, b, c.A}
	}
	return color.NRGBAModel.Convert(c).(color.NRGBA)
}

func store(pix []uint8, c color.NRGBA) { *(*[4]uint8)(pix) = [4]uint8{c.R, c.G, c.B, c.A} }

// over panics on pixels that contradict their own bounds, as the image itself would on reading them.
func over(pix []uint8, shape, strides []int) dlpack.MutView[uint8] {
	v, err := dlpack.FromStrided(pix, 0, shape, strides)
	if err != nil {
		panic(err)
	}
	return v
}

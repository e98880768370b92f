package pycall

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// Images whose pixels are not laid out as a tensor's cross as converted copies.

// pixelsToCopy returns the elements of an array that is about to be converted, and counts that copy.
func pixelsToCopy[T channel](c *Call, a array, why string) dlpack.MutView[T] {
	b := a.block()
	if a.value.flags |= flagUnchanged; b.first != nil {
		c.copied(why)
	}
	if a.record.First()&(elementOf[T]().align-1) != 0 && b.first != nil {
		var err error
		b, err = b.clone()
		c.must(err)
	}
	return borrowView[T](nil, b.first, b.dims)
}

// takeImage8 returns a copy with four channels.
func takeImage8(c *Call, a array, premultiplied bool) (m image.Image) {
	straight, err := dlimage.Expand(pixelsToCopy[uint8](c, a, "the Go image has other channels").View())
	c.must(err)
	if m = straight; premultiplied {
		m = dlimage.Premultiply(straight)
	}
	returnPixels(c, a, m, dlimage.FromImage)
	return m
}

// takeImage16 returns a copy that is an X.
func takeImage16[X any](c *Call, a array) image.Image {
	channels := c.channels(a)
	v := withoutChannel(pixelsToCopy[uint16](c, a, "Go stores 16-bit pixels big-endian")).View()
	takesColour := holds[X, *image.NRGBA64]() || holds[X, *image.RGBA64]()
	if !takesColour || channels == 1 && holds[X, *image.Gray16]() {
		gray, err := dlimage.Gray16(v)
		c.must(err)
		returnPixels(c, a, gray, dlimage.FromImage16)
		if !holds[X, *image.Gray16]() {
			return (*image.Alpha16)(gray)
		}
		return gray
	}
	straight, err := dlimage.Expand16(v)
	c.must(err)
	var m draw.Image = straight
	if !holds[X, *image.NRGBA64]() {
		m = image.NewRGBA64(straight.Rect)
		draw.Draw(m, straight.Rect, straight, image.Point{}, draw.Src)
	}
	returnPixels(c, a, m, dlimage.FromImage16)
	return m
}

// returnPixels sees that what the function changes in m, a converted copy of a, is converted back. The
// other pixels stay as they are, since premultiplying has rounded them.
func returnPixels[T channel](c *Call, a array, m image.Image, pixels func(image.Image) dlpack.MutView[T]) {
	if !c.param.Written || a.extent.Size == 0 {
		return
	}
	bounds, before := m.Bounds(), pixels(m).Clone().Data()
	packed, err := a.block().clone()
	c.must(err)
	c.noteCopied(a, a.block(), packed)
	c.afterwards(func() {
		if m.Bounds() != bounds {
			c.fail(fmt.Errorf("%w: the function changed its bounds from %v to %v", dlpack.ErrShape, bounds, m.Bounds()))
		}
		view := pixels(m)
		if !view.IsContiguous() {
			view = view.Clone()
		}
		if slices.Equal(view.Data(), before) {
			return
		}
		now, channels := borrowView[T](nil, packed.first, packed.dims).Clone().Data(), c.channels(a)
		eachChange(view.Data(), before, bounds, func(i int, pixel []T) {
			if !fits(pixel, channels) {
				c.fail(core.Errorf(core.ValueError,
					"the function wrote the colour %v, which %d channel(s) cannot hold; pass shape (H, W, 4)", pixel, channels))
			}
			copy(now[i*channels:][:channels], pixel)
		})
		c.storeBack(a, a.block(), bytesOf(now), packed.packedBytes())
	})
}

// fits reports whether that many channels can hold a pixel: three if it is opaque, and one if also grey.
func fits[T channel](p []T, channels int) bool {
	return channels == len(p) || p[3] == ^T(0) && (channels == 3 || p[0] == p[1] && p[1] == p[2])
}

// eachChange visits the pixels that differ between two packed images that are not empty, by row-major number.
func eachChange[T channel](now, before []T, bounds image.Rectangle, visit func(i int, pixel []T)) {
	count := bounds.Dx() * bounds.Dy()
	channels := len(now) / count
	for i := range count {
		if pixel := now[i*channels:][:channels]; !slices.Equal(pixel, before[i*channels:][:channels]) {
			visit(i, pixel)
		}
	}
}

// giveConverted gives a copy of m's pixels. What a callback writes to them goes back to m.
func giveConverted[T channel](c *Call, m image.Image, pixels func(image.Image) dlpack.MutView[T], out *value) {
	v, e := pixels(m), elementOf[T]()
	if v.Size() == 0 {
		giveView(c, v.View(), e, 0, out)
		return
	}
	c.copied(fmt.Sprintf("the elements of a %T are not laid out as a tensor", m))
	if canvas, ok := m.(draw.Image); ok && c.rare != nil && c.rare.writable {
		bounds, before := m.Bounds(), v.Clone().Data()
		c.afterwards(func() {
			eachChange(v.Data(), before, bounds, func(i int, pixel []T) {
				canvas.Set(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx(), colorOf(pixel))
			})
		})
	}
	c.shareCopy(viewBlock(v.View(), e.dtype, allocate[int](c.frame, 2*v.Rank())), out)
}

func colorOf[T channel](p []T) color.Color {
	switch is8 := ^T(0) == 0xff; {
	case len(p) == 1 && is8:
		return color.Gray{Y: uint8(p[0])}
	case len(p) == 1:
		return color.Gray16{Y: uint16(p[0])}
	case is8:
		return color.NRGBA{R: uint8(p[0]), G: uint8(p[1]), B: uint8(p[2]), A: uint8(p[3])}
	}
	return color.NRGBA64{R: uint16(p[0]), G: uint16(p[1]), B: uint16(p[2]), A: uint16(p[3])}
}

package pycall

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// Image converts an image.Image, a draw.Image, or a pointer to an image.Gray, NRGBA or RGBA.
func Image[X image.Image]() *Codec[X] {
	e := elementOf[uint8]()
	_, takesGray := image.Image((*image.Gray)(nil)).(X)
	_, takesNRGBA := image.Image((*image.NRGBA)(nil)).(X)
	isInterface := takesGray && takesNRGBA
	shared := Adapter[X, uint8]{
		Wrap: func(v dlpack.MutView[uint8], written bool) (x X, err error) {
			// A loop over all of Pix is common, and would reach the pixels between the rows of a crop.
			if !v.IsContiguous() && (written || !isInterface) {
				return x, dlpack.ErrLayout
			}
			var m image.Image
			if v.Rank() == 3 && v.Dim(2) == 4 && takesNRGBA {
				m, err = dlimage.NRGBA(v)
			} else {
				m, err = dlimage.Gray(withoutChannel(v))
			}
			x, _ = m.(X)
			return x, err
		},
		Unwrap: func(x X) (dlpack.MutView[uint8], bool) {
			switch image.Image(x).(type) {
			case *image.Gray, *image.NRGBA:
				return dlimage.FromImage(x), true
			}
			return dlimage.FromImage(x), false
		},
		Watch: func(x X, v dlpack.MutView[uint8]) func() dlpack.MutView[uint8] {
			return func() dlpack.MutView[uint8] {
				now := dlimage.FromImage(x)
				if now.Rank() == v.Rank() || now.Size() == 0 {
					return now
				}
				if !now.IsContiguous() {
					now = now.Clone()
				}
				return now.Reshape(now.Dim(0), now.Dim(1), 1)
			}
		},
	}.Codec()

	return &Codec[X]{give: shared.give, take: func(c *Call, v *value) X {
		if v.kind != kindTensor {
			return shared.take(c, v)
		}
		a := c.hostArray(v, e)
		channels := 0
		if shape := a.record.Shape(); len(shape) == 2 {
			channels = 1
		} else if len(shape) == 3 {
			channels = shape[2]
		}
		switch {
		case channels != 1 && channels != 3 && channels != 4:
			c.fail(fmt.Errorf("%w: want an image of shape (H, W), (H, W, 3) or (H, W, 4), got shape %s",
				dlpack.ErrShape, tuple(a.record.Shape())))
		case channels == 1 && takesGray, channels == 4 && takesNRGBA, takesGray && !takesNRGBA:
			return shared.take(c, v)
		}
		return c.convertImage(a, !takesNRGBA).(X)
	}}
}

func withoutChannel(v dlpack.MutView[uint8]) dlpack.MutView[uint8] {
	if v.Rank() == 3 && v.Dim(2) == 1 {
		return v.Index(2, 0)
	}
	return v
}

// convertImage returns a copy with four channels. Pixels that the function changes are converted back.
func (c *Call) convertImage(a array, premultiplied bool) image.Image {
	c.copied("the Go image has other channels")
	b := a.block()
	straight, err := dlimage.Expand(borrowView[uint8](nil, b.first, b.dims).View())
	c.must(err)
	var m draw.Image = straight
	pix := &straight.Pix
	if premultiplied {
		rgba := dlimage.Premultiply(straight)
		m, pix = rgba, &rgba.Pix
	}
	if !c.param.Written || b.first == nil {
		return m
	}

	bounds, before := m.Bounds(), slices.Clone(*pix)
	c.afterwards(func() {
		if m.Bounds() != bounds || len(*pix) != len(before) {
			c.fail(fmt.Errorf("%w: the function changed its bounds from %v to %v", dlpack.ErrShape, bounds, m.Bounds()))
		}
		if bytes.Equal(*pix, before) {
			return
		}
		packed, err := b.clone()
		c.must(err)
		now := slices.Clone(packed.packedBytes())
		channels := len(now) / (len(before) / 4)
		for i := range len(before) / 4 {
			if !bytes.Equal((*pix)[4*i:][:4], before[4*i:][:4]) {
				c.storePixel(now[i*channels:][:channels], m.At(i%bounds.Dx(), i/bounds.Dx()))
			}
		}
		c.storeBack(a, b, now, packed.packedBytes())
	})
	return m
}

func (c *Call) storePixel(to []byte, pixel color.Color) {
	p := color.NRGBAModel.Convert(pixel).(color.NRGBA)
	if len(to) < 4 && p.A != 0xff || len(to) == 1 && (p.R != p.G || p.G != p.B) {
		c.fail(core.Errorf(core.ValueError,
			"the function wrote the colour %v, which %d channel(s) cannot hold; pass shape (H, W, 4)", p, len(to)))
	}
	copy(to, []byte{p.R, p.G, p.B, p.A})
}

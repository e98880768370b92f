package pyimage

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"iter"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pytensor"
)

// A channel is one colour of a pixel.
type channel interface{ uint8 | uint16 }

// converted returns the codec for images whose pixels are not laid out as a tensor's. Only pixels that have changed
// are converted back, since premultiplying rounds them.
func converted[X image.Image, T channel](why string, from func(dlpack.View[T]) (X, error),
	pixels func(image.Image) dlpack.MutView[T]) *pycall.Codec[X] {
	packed := func(x X) dlpack.MutView[T] {
		var m image.Image = x
		if alpha, ok := m.(*image.Alpha16); ok && !canBe[X, *image.Gray16]() {
			m = (*image.Gray16)(alpha) // one channel, as it is taken
		}
		v := pixels(m)
		if !v.IsContiguous() {
			v = v.Clone()
		}
		return v
	}
	return pytensor.Conversion[X, T]{
		Why: why, From: from, To: packed, Store: store[X, T],
		Watch: func(x X, v dlpack.View[T]) func() ([]T, error) {
			bounds := x.Bounds()
			before := packed(x).Clone().Data()
			return func() ([]T, error) {
				if x.Bounds() != bounds {
					return nil, fmt.Errorf("%w: the function changed its bounds from %v to %v",
						dlpack.ErrShape, bounds, x.Bounds())
				}
				return withChanges(v, packed(x).Data(), before, bounds)
			}
		},
	}.Codec()
}

// from8 returns a copy of 8-bit pixels with four channels, premultiplied if X needs that.
func from8[X any](v dlpack.View[uint8]) (x X, err error) {
	straight, err := dlimage.Expand(v)
	x, isStraight := any(straight).(X)
	if err == nil && !isStraight {
		x = any(dlimage.Premultiply(straight)).(X)
	}
	return x, err
}

// from16 returns a copy of 16-bit pixels: with one channel if X needs or the array has that, and otherwise with four.
func from16[X any](v dlpack.View[uint16]) (x X, err error) {
	if v.Rank() == 3 && v.Dim(2) == 1 {
		v = v.Index(2, 0)
	}
	if !canBe[X, *image.NRGBA64]() && !canBe[X, *image.RGBA64]() || v.Rank() == 2 && canBe[X, *image.Gray16]() {
		gray, err := dlimage.Gray16(v)
		if x, ok := any(gray).(X); ok {
			return x, err
		}
		return any((*image.Alpha16)(gray)).(X), err
	}
	straight, err := dlimage.Expand16(v)
	x, isStraight := any(straight).(X)
	if err == nil && !isStraight {
		m := image.NewRGBA64(straight.Rect)
		draw.Draw(m, straight.Rect, straight, image.Point{}, draw.Src)
		x = any(m).(X)
	}
	return x, err
}

// withChanges returns the elements of v with the pixels that differ between two packed images, or nil if none does.
func withChanges[T channel](v dlpack.View[T], now, before []T, bounds image.Rectangle) ([]T, error) {
	if slices.Equal(now, before) {
		return nil, nil
	}
	elements := v.Clone().Data()
	channels := v.Size() / (bounds.Dx() * bounds.Dy())
	for i, p := range changes(now, before, bounds) {
		// Three channels can hold a pixel that is opaque, and one if it is also grey.
		if channels != len(p) && (p[3] != ^T(0) || channels == 1 && (p[0] != p[1] || p[1] != p[2])) {
			return nil, core.Errorf(core.ValueError,
				"the function wrote the colour %v, which %d channel(s) cannot hold; pass shape (H, W, 4)", p, channels)
		}
		copy(elements[i*channels:][:channels], p)
	}
	return elements, nil
}

// changes yields the pixels that differ between two packed images that are not empty, by row-major number.
func changes[T channel](now, before []T, bounds image.Rectangle) iter.Seq2[int, []T] {
	count := bounds.Dx() * bounds.Dy()
	channels := len(now) / count
	return func(yield func(int, []T) bool) {
		for i := range count {
			if p := now[i*channels:][:channels]; !slices.Equal(p, before[i*channels:][:channels]) && !yield(i, p) {
				return
			}
		}
	}
}

// store sets the pixels of x that a callable has changed in a packed copy, if x can be written.
func store[X image.Image, T channel](x X, now, before []T) {
	if canvas, ok := any(x).(draw.Image); ok {
		bounds := x.Bounds()
		for i, p := range changes(now, before, bounds) {
			canvas.Set(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx(), colorOf(p))
		}
	}
}

// colorOf returns the colour of a pixel that has one channel or four.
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

// Package dlimage converts between dlpack views and the standard library's images.
//
// A grey image has shape (H, W) and a colour image (H, W, 4), in the order red, green, blue, alpha.
// Alpha in a view is always straight, never premultiplied. An image that shares a view's memory
// cannot tell when the view's tensor is closed, so it must not be used after that.
package dlimage

import (
	"fmt"
	"image"
	"image/draw"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Gray returns an image over a view of shape (H, W), without copying. There may be gaps between
// rows but not within them; other strides are a [dlpack.ErrLayout].
func Gray(v dlpack.MutView[uint8]) (*image.Gray, error) {
	if v.Rank() != 2 {
		return nil, notGray(v.Shape())
	}
	pix, stride, err := pixels(v, 1)
	if err != nil {
		return nil, err
	}
	return &image.Gray{Pix: pix, Stride: stride, Rect: image.Rect(0, 0, v.Dim(1), v.Dim(0))}, nil
}

func notGray(shape []int) error {
	return fmt.Errorf("%w: want a grey image of shape (H, W), got %v", dlpack.ErrShape, shape)
}

// NRGBA is [Gray] for a view of shape (H, W, 4).
func NRGBA(v dlpack.MutView[uint8]) (*image.NRGBA, error) {
	if v.Rank() != 3 || v.Dim(2) != 4 {
		return nil, fmt.Errorf("%w: want an RGBA image of shape (H, W, 4), got %v", dlpack.ErrShape, v.Shape())
	}
	pix, stride, err := pixels(v, 4)
	if err != nil {
		return nil, err
	}
	return &image.NRGBA{Pix: pix, Stride: stride, Rect: image.Rect(0, 0, v.Dim(1), v.Dim(0))}, nil
}

func pixels(v dlpack.MutView[uint8], channels int) (pix []uint8, stride int, err error) {
	height, width := v.Dim(0), v.Dim(1)
	stride = width * channels
	if !v.IsContiguous() {
		hasGapsInRows := channels > 1 && v.Stride(2) != 1 || width > 1 && v.Stride(1) != channels
		if hasGapsInRows || height > 1 && v.Stride(0) < stride {
			return nil, 0, fmt.Errorf("%w: an image needs whole rows in rising order, got %v", dlpack.ErrLayout, v)
		}
		stride = v.Stride(0)
	}
	pix, _ = v.Strided()
	return pix, stride, nil
}

// Expand returns a copy of a view of shape (H, W), (H, W, 1), (H, W, 3) or (H, W, 4), with any
// strides. Grey fills all three colours, and a missing alpha is opaque.
func Expand(v dlpack.View[uint8]) (*image.NRGBA, error) {
	v, err := expandable(v)
	if err != nil {
		return nil, err
	}
	out, err := zeros(v.Dim(0), v.Dim(1), 4)
	if err != nil {
		return nil, err
	}
	switch {
	case v.Size() == 0:
	case v.Rank() == 2:
		addAlpha(out.Data(), v, 0)
	case v.Dim(2) == 3:
		addAlpha(out.Data(), v, v.Stride(2))
	default:
		out.CopyFrom(v)
	}
	return NRGBA(out)
}

// expandable returns v with shape (H, W), (H, W, 3) or (H, W, 4).
func expandable[T uint8 | uint16](v dlpack.View[T]) (dlpack.View[T], error) {
	if v.Rank() == 3 && v.Dim(2) == 1 {
		v = v.Index(2, 0)
	}
	if v.Rank() != 2 && (v.Rank() != 3 || v.Dim(2) != 3 && v.Dim(2) != 4) {
		return v, fmt.Errorf("%w: want an image of shape (H, W), (H, W, 1), (H, W, 3) or (H, W, 4), got %v",
			dlpack.ErrShape, v.Shape())
	}
	return v, nil
}

// zeros is Make with an error for a panic, because a broadcast view can be larger than memory.
func zeros(shape ...int) (dlpack.MutView[uint8], error) {
	t, err := dlpack.Zeros(dlpack.DTypeOf[uint8](), shape...)
	if err != nil {
		return dlpack.MutView[uint8]{}, err
	}
	return dlpack.MutViewOf[uint8](t)
}

// addAlpha fills pix with opaque pixels from v, whose colours lie step apart.
func addAlpha(pix []uint8, v dlpack.View[uint8], step int) {
	data, offset := v.Strided()
	width := v.Dim(1)
	down, across := v.Stride(0), v.Stride(1)
	for y := range v.Dim(0) {
		for x := range width {
			at := offset + y*down + x*across
			*(*[4]uint8)(pix) = [4]uint8{data[at], data[at+step], data[at+2*step], 0xff}
			pix = pix[4:]
		}
	}
}

// Premultiply returns a copy of m with its colours multiplied by alpha.
func Premultiply(m *image.NRGBA) *image.RGBA {
	out := image.NewRGBA(m.Rect)
	draw.Draw(out, out.Rect, m, m.Rect.Min, draw.Src)
	return out
}

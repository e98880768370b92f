package pycall

import (
	"fmt"
	"image"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A channel is one colour of a pixel.
type channel interface{ uint8 | uint16 }

// Image converts an image.Image, a draw.Image, or a pointer to an image.Gray, NRGBA, RGBA, Gray16,
// Alpha16, NRGBA64 or RGBA64.
func Image[X image.Image]() *Codec[X] {
	shared := sharedImage[X]()
	takesGray, takesNRGBA := holds[X, *image.Gray](), holds[X, *image.NRGBA]()
	isInterface := takesGray && takesNRGBA
	takes8 := takesGray || takesNRGBA || holds[X, *image.RGBA]()
	want := "uint16"
	if isInterface {
		want = "uint8 or uint16"
	} else if takes8 {
		want = "uint8"
	}
	wantTensor := "a tensor of " + want
	return &Codec[X]{
		take: func(c *Call, v *value) X {
			if v.kind == kindNone && c.param.Adopted {
				return *new(X)
			}
			if x, ok := objectAs[X](c, v); ok {
				return x
			}
			switch dtype := c.tensor(v, wantTensor).record.Tensor.DType; {
			case dtype == dlpack.DTypeOf[uint16]() && (isInterface || !takes8):
				return takeImage16[X](c, c.hostArray(v, elementOf[uint16]())).(X)
			case dtype != dlpack.DTypeOf[uint8]() || !takes8:
				c.fail(core.Errorf(core.TypeError, "want %s, got %v; scale the pixels to that range, then convert them", want, v))
			}
			a := c.hostArray(v, elementOf[uint8]())
			if channels := c.channels(a); takesGray && (channels == 1 || !takesNRGBA) || takesNRGBA && channels == 4 {
				return shared.take(c, v)
			}
			return takeImage8(c, a, !takesNRGBA).(X)
		},
		give: func(c *Call, x X, out *value) {
			if isNil(x) {
				return
			}
			m := image.Image(x)
			switch concrete := m.(type) {
			case *image.Gray, *image.NRGBA:
				shared.give(c, x, out)
				return
			case *image.Alpha16:
				if !isInterface {
					m = (*image.Gray16)(concrete) // one channel, as it is taken
				}
			}
			if dlimage.Is16Bit(m) {
				giveConverted(c, m, dlimage.FromImage16, out)
			} else {
				giveConverted(c, m, dlimage.FromImage, out)
			}
		},
	}
}

// DeepImage converts a pointer to an image of 16 bits. It is an object of the class with that number, and a
// parameter also takes a tensor.
func DeepImage[X image.Image](class int) *Codec[X] {
	tensor := Image[X]()
	return &Codec[X]{
		take: func(c *Call, v *value) (x X) {
			if v.kind == kindNone {
				return x
			}
			return tensor.take(c, v)
		},
		give: func(c *Call, x X, out *value) { c.giveValue(x, class, out) },
	}
}

// holds reports whether a variable of type X can hold an M.
func holds[X, M any]() bool {
	_, ok := any(*new(M)).(X)
	return ok
}

// sharedImage converts the two images that can lie over a tensor's memory, *image.Gray and *image.NRGBA.
func sharedImage[X image.Image]() *Codec[X] {
	takesNRGBA := holds[X, *image.NRGBA]()
	isInterface := takesNRGBA && holds[X, *image.Gray]()
	return Adapter[X, uint8]{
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
		Unwrap: func(x X) (dlpack.MutView[uint8], bool) { return dlimage.FromImage(x), true },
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
}

func withoutChannel[T channel](v dlpack.MutView[T]) dlpack.MutView[T] {
	if v.Rank() == 3 && v.Dim(2) == 1 {
		return v.Index(2, 0)
	}
	return v
}

// channels checks that an array has the shape of an image.
func (c *Call) channels(a array) int {
	shape := a.record.Shape()
	if len(shape) == 2 {
		return 1
	}
	if len(shape) != 3 || shape[2] != 1 && shape[2] != 3 && shape[2] != 4 {
		c.fail(fmt.Errorf("%w: want an image of shape (H, W), (H, W, 3) or (H, W, 4), got shape %s",
			dlpack.ErrShape, tuple(shape)))
	}
	return shape[2]
}

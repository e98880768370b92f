// Package pyimage has the codecs for the standard library's images. Only modules that use images link it. It has no
// state.
//
// An image is shared if its pixels can lie over a tensor's memory, and is otherwise converted, which copies them.
package pyimage

import (
	"fmt"
	"image"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pypickle"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pytensor"
)

// Image converts an image.Image, a draw.Image, or a pointer to an image.Gray, NRGBA, RGBA, Gray16,
// Alpha16, NRGBA64 or RGBA64.
func Image[X image.Image]() *pycall.Codec[X] {
	shared := sharedImage[X]()
	converted8 := converted("the Go image has other channels", from8[X], dlimage.FromImage)
	converted16 := converted("Go stores 16-bit pixels big-endian", from16[X], dlimage.FromImage16)
	takesGray, takesNRGBA := canBe[X, *image.Gray](), canBe[X, *image.NRGBA]()
	isInterface := takesGray && takesNRGBA
	takes8 := takesGray || takesNRGBA || canBe[X, *image.RGBA]()
	want := "uint16"
	if isInterface {
		want = "uint8 or uint16"
	} else if takes8 {
		want = "uint8"
	}
	return pypickle.Storable(pytensor.Choice[X]{
		Want: "a tensor of " + want, IsImage: true,
		Take: func(dtype dlpack.DType, shape []int, got fmt.Stringer) (*pycall.Codec[X], error) {
			switch channels, err := channelsOf(shape); {
			case dtype == dlpack.DTypeOf[uint16]() && (isInterface || !takes8):
				return converted16, err
			case dtype != dlpack.DTypeOf[uint8]() || !takes8:
				return nil, core.Errorf(core.TypeError,
					"want %s, got %v; scale the pixels to that range, then convert them", want, got)
			case takesGray && (channels == 1 || !takesNRGBA) || takesNRGBA && channels == 4:
				return shared, err
			default:
				return converted8, err
			}
		},
		Give: func(x X) *pycall.Codec[X] {
			switch any(x).(type) {
			case *image.Gray, *image.NRGBA:
				return shared
			}
			if dlimage.Is16Bit(x) {
				return converted16
			}
			return converted8
		},
	}.Codec())
}

// channelsOf returns how many channels an image of the given shape has, or an error if no image has that shape.
func channelsOf(shape []int) (int, error) {
	if len(shape) == 2 {
		return 1, nil
	}
	if len(shape) != 3 || shape[2] != 1 && shape[2] != 3 && shape[2] != 4 {
		return 0, fmt.Errorf("%w: want an image of shape (H, W), (H, W, 3) or (H, W, 4), got shape %s",
			dlpack.ErrShape, message.Tuple(shape))
	}
	return shape[2], nil
}

// canBe reports whether a variable of type X can hold an M.
func canBe[X, M any]() bool {
	_, ok := any(*new(M)).(X)
	return ok
}

// sharedImage converts the two images that can lie over a tensor's memory, *image.Gray and *image.NRGBA.
func sharedImage[X image.Image]() *pycall.Codec[X] {
	takesNRGBA := canBe[X, *image.NRGBA]()
	isInterface := takesNRGBA && canBe[X, *image.Gray]()
	return pytensor.Adapter[X, uint8]{
		Wrap: func(v dlpack.MutView[uint8], written bool) (x X, err error) {
			// A loop over all of Pix is common, and would reach the pixels between the rows of a crop.
			if !v.IsContiguous() && (written || !isInterface) {
				return x, dlpack.ErrLayout
			}
			var m image.Image
			if v.Rank() == 3 && v.Dim(2) == 4 && takesNRGBA {
				m, err = dlimage.NRGBA(v)
			} else if v.Rank() == 3 && v.Dim(2) == 1 {
				m, err = dlimage.Gray(v.Index(2, 0))
			} else {
				m, err = dlimage.Gray(v)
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

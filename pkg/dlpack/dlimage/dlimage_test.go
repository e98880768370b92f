package dlimage_test

import (
	"fmt"
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func counting(shape ...int) dlpack.MutView[uint8] {
	v := dlpack.Make[uint8](shape...)
	for i := range v.Data() {
		v.Data()[i] = uint8(i)
	}
	return v
}

func TestGraySharesMemoryBothWays(t *testing.T) {
	v := counting(3, 5).Slice(1, 1, 4)
	m := must(dlimage.Gray(v))
	assert.Equal(t, image.Rect(0, 0, 3, 3), m.Bounds())
	m.SetGray(2, 1, color.Gray{Y: 99})
	assert.Equal(t, uint8(99), v.At(1, 2))

	part := dlimage.FromImage(m.SubImage(image.Rect(1, 1, 3, 3)))
	assert.Equal(t, []uint8{7, 99, 12, 13}, part.Clone().Data())
	assert.Same(t, v.Slice(0, 1, 2).Slice(1, 1, 2).Pointer(), part.Pointer())
}

func TestNRGBASharesMemoryBothWays(t *testing.T) {
	v := counting(3, 3, 4).Step(0, 2)
	m := must(dlimage.NRGBA(v))
	assert.Equal(t, image.Rect(0, 0, 3, 2), m.Bounds())
	assert.Equal(t, color.NRGBA{R: 28, G: 29, B: 30, A: 31}, m.At(1, 1))

	part := dlimage.FromImage(m.SubImage(image.Rect(2, 0, 3, 2)))
	assert.Equal(t, []int{2, 1, 4}, part.Shape())
	part.Set(99, 1, 0, 3)
	assert.Equal(t, uint8(99), v.At(1, 2, 3))
}

func TestRefusals(t *testing.T) {
	for _, v := range []dlpack.MutView[uint8]{counting(), counting(4), counting(2, 2, 2), counting(1, 2, 2, 4)} {
		_, err := dlimage.Gray(v)
		assert.ErrorIs(t, err, dlpack.ErrShape)
		_, err = dlimage.NRGBA(v)
		assert.ErrorIs(t, err, dlpack.ErrShape)
		_, err = dlimage.Expand(v.View())
		assert.ErrorIs(t, err, dlpack.ErrShape)
	}
	for axis := range 3 {
		_, err := dlimage.NRGBA(counting(2, 2, 4).Step(axis, -1))
		assert.ErrorIs(t, err, dlpack.ErrLayout)
	}
	_, err := dlimage.Gray(counting(2, 2).Transpose())
	assert.ErrorIs(t, err, dlpack.ErrLayout)

	huge := must(dlpack.FromStrided([]uint8{1}, 0, []int{1 << 25, 1 << 25}, []int{0, 0}))
	_, err = dlimage.Expand(huge.View())
	assert.ErrorIs(t, err, dlpack.ErrNoMemory)
}

func TestExpand(t *testing.T) {
	for name, c := range map[string]struct {
		v    dlpack.MutView[uint8]
		want []uint8
	}{
		"grey":           {counting(1, 2).Step(1, -1), []uint8{1, 1, 1, 255, 0, 0, 0, 255}},
		"one channel":    {counting(2, 1, 1), []uint8{0, 0, 0, 255, 1, 1, 1, 255}},
		"BGR":            {counting(1, 2, 3).Step(2, -1), []uint8{2, 1, 0, 255, 5, 4, 3, 255}},
		"channels first": {counting(4, 2, 1).Transpose(1, 2, 0), []uint8{0, 2, 4, 6, 1, 3, 5, 7}},
		"empty":          {counting(0, 2, 3), nil},
	} {
		m := must(dlimage.Expand(c.v.View()))
		assert.Equal(t, c.want, m.Pix, name)
		assert.Equal(t, image.Rect(0, 0, c.v.Dim(1), c.v.Dim(0)), m.Rect, name)
	}
}

func TestFromImageConverts(t *testing.T) {
	at := image.Rect(5, 7, 6, 8)
	faint := color.NRGBA{R: 200, G: 100, B: 50}
	for _, c := range []struct {
		m    image.Image
		want []uint8
	}{
		{&image.RGBA{Pix: []uint8{51, 17, 0, 51}, Stride: 4, Rect: at}, []uint8{255, 85, 0, 51}},
		{&image.NRGBA64{Pix: []uint8{200, 1, 100, 2, 50, 3, 0, 4}, Stride: 8, Rect: at}, []uint8{200, 100, 50, 0}},
		{image.NewPaletted(at, color.Palette{faint}), []uint8{200, 100, 50, 0}},
		{&image.CMYK{Pix: []uint8{255, 0, 0, 0}, Stride: 4, Rect: at}, []uint8{0, 255, 255, 255}},
		{image.NewYCbCr(at, image.YCbCrSubsampleRatio420), []uint8{0, 135, 0, 255}},
		{image.NewNYCbCrA(at, image.YCbCrSubsampleRatio444), []uint8{0, 135, 0, 0}},
	} {
		v := dlimage.FromImage(c.m)
		assert.Equal(t, []int{1, 1, 4}, v.Shape(), "%T", c.m)
		assert.Equal(t, c.want, v.Data(), "%T", c.m)
	}
	deep := dlimage.FromImage(&image.Gray16{Pix: []uint8{0x12, 0xff}, Stride: 2, Rect: at})
	assert.Equal(t, uint8(0x12), deep.At(0, 0))
	assert.Equal(t, []int{0, 0}, dlimage.FromImage(nil).Shape())
	assert.Equal(t, []int{0, 0, 4}, dlimage.FromImage(&image.NRGBA{}).Shape())
}

func TestPremultiply(t *testing.T) {
	straight := &image.NRGBA{Pix: []uint8{255, 85, 0, 51}, Stride: 4, Rect: image.Rect(5, 7, 6, 8)}
	assert.Equal(t, color.RGBA{R: 51, G: 17, A: 51}, dlimage.Premultiply(straight).At(5, 7))
}

func ExampleFromImage() {
	m := image.NewGray(image.Rect(0, 0, 3, 2))
	dlimage.FromImage(m).Index(1, 0).Fill(255) // the first column
	fmt.Println(m.Pix)
	// Output: [255 0 0 255 0 0]
}

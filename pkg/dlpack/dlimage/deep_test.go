package dlimage_test

import (
	"image"
	"image/color"
	"image/color/palette"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlimage"
)

func thousands(shape ...int) dlpack.MutView[uint16] {
	v := dlpack.Make[uint16](shape...)
	for i := range v.Data() {
		v.Data()[i] = uint16(1000 * i)
	}
	return v
}

func TestGray16BothWays(t *testing.T) {
	m := must(dlimage.Gray16(thousands(3, 2).Transpose().Step(1, -1).View()))
	assert.Equal(t, image.Rect(0, 0, 3, 2), m.Rect)
	assert.Equal(t, color.Gray16{Y: 5000}, m.At(0, 1))
	part := m.SubImage(image.Rect(1, 0, 3, 2))
	for _, m := range []image.Image{part, struct{ image.Image }{part}} {
		v := dlimage.FromImage16(m)
		assert.Equal(t, []int{2, 2}, v.Shape())
		assert.Equal(t, []uint16{2000, 0, 3000, 1000}, v.Data())
	}
}

func TestExpand16(t *testing.T) {
	for name, c := range map[string]struct {
		v    dlpack.MutView[uint16]
		want []uint16
	}{
		"one channel": {thousands(2, 1, 1), []uint16{0, 0, 0, 65535, 1000, 1000, 1000, 65535}},
		"BGR":         {thousands(1, 1, 3).Step(2, -1), []uint16{2000, 1000, 0, 65535}},
		"channels first": {
			thousands(4, 2, 1).Transpose(1, 2, 0), []uint16{0, 2000, 4000, 6000, 1000, 3000, 5000, 7000},
		},
		"empty": {thousands(0, 2, 3), []uint16{}},
	} {
		m := must(dlimage.Expand16(c.v.View()))
		for _, m := range []image.Image{m, struct{ image.Image }{m}} {
			assert.Equal(t, c.want, dlimage.FromImage16(m).Data(), name)
		}
	}
}

func TestRefusals16(t *testing.T) {
	_, err := dlimage.Gray16(thousands(2, 2, 3).View())
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = dlimage.Expand16(thousands(2, 2, 2).View())
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = dlimage.Gray16(must(dlpack.FromStrided([]uint16{1}, 0, []int{1 << 25, 1 << 25}, []int{0, 0})).View())
	assert.ErrorIs(t, err, dlpack.ErrNoMemory)
}

type modelled struct {
	image.Image
	model color.Model
}

func (m modelled) ColorModel() color.Model { return m.model }

func TestIs16Bit(t *testing.T) {
	for i, model := range []color.Model{
		color.Gray16Model, color.Alpha16Model, color.RGBA64Model, color.NRGBA64Model,
		color.ModelFunc(func(c color.Color) color.Color { return c }),
		color.Palette{color.Black, color.Gray16{Y: 1000}},
	} {
		assert.True(t, dlimage.Is16Bit(modelled{model: model}), i)
	}
	for i, model := range []color.Model{
		color.GrayModel, color.AlphaModel, color.RGBAModel, color.NRGBAModel, color.CMYKModel, color.YCbCrModel,
		color.NYCbCrAModel, color.Palette(palette.WebSafe), color.Palette{}, nil,
		color.Palette{color.Transparent, color.White, color.RGBA{R: 50, A: 128}, color.NRGBA{R: 50, A: 3}},
	} {
		assert.False(t, dlimage.Is16Bit(modelled{model: model}), i)
	}
	assert.False(t, dlimage.Is16Bit(nil))
}

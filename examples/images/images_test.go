package images

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestBlurSpreadsAPoint(t *testing.T) {
	img := dlpack.Make[uint8](9, 9)
	img.Set(255, 4, 4)

	out, err := Blur(img.View(), 1)
	require.NoError(t, err)
	// 255 exp(-x²/2) / 2π
	assert.Equal(t, []uint8{0, 0, 5, 25, 41, 25, 5, 0, 0}, out.Index(0, 4).Data())
	assert.Equal(t, out.Data(), out.Transpose().Clone().Data())
}

func TestBlurReadsAnyStrides(t *testing.T) {
	img := dlpack.Make[uint8](3, 7, 5)
	for i := range img.Data() {
		img.Data()[i] = uint8(i * 37)
	}
	mirrored := img.Transpose(1, 2, 0).Step(1, -1)

	got, err := Blur(mirrored.View(), 1.5)
	require.NoError(t, err)
	want, err := Blur(mirrored.Clone().View(), 1.5)
	require.NoError(t, err)
	assert.Equal(t, want.Data(), got.Data())
}

func TestBlurRefusesBadArguments(t *testing.T) {
	_, err := Blur(dlpack.Make[uint8](4).View(), 1)
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = Blur(dlpack.Make[uint8](4, 4).View(), 0)
	assert.ErrorIs(t, err, ErrSigma)
}

func TestPNGRoundTrip(t *testing.T) {
	img := &image.Gray{Pix: []uint8{1, 2, 3, 4, 5, 6}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	file, err := EncodePNG(img)
	require.NoError(t, err)
	decoded, err := Decode(file)
	require.NoError(t, err)
	assert.Equal(t, img, decoded)
}

package pyimage

import (
	"image"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestAChangedPixelMustFitTheArraysChannels(t *testing.T) {
	bounds := image.Rect(0, 0, 2, 1)
	before := []uint8{0, 0, 0, 255, 0, 0, 0, 255}
	for name, test := range map[string]struct {
		channels     int
		second, want []uint8 // want is nil if the pixel is refused
	}{
		"grey in one":          {1, []uint8{9, 9, 9, 255}, []uint8{0, 9}},
		"red in one":           {1, []uint8{9, 0, 0, 255}, nil},
		"red in three":         {3, []uint8{9, 0, 0, 255}, []uint8{0, 0, 0, 9, 0, 0}},
		"translucent in three": {3, []uint8{9, 0, 0, 128}, nil},
	} {
		array := dlpack.Make[uint8](1, 2, test.channels).View()
		got, err := withChanges(array, slices.Concat(before[:4], test.second), before, bounds)
		assert.Equal(t, test.want, got, name)
		assert.Equal(t, test.want == nil, err != nil, name)
	}
}

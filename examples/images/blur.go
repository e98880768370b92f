package images

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// ErrSigma means that a blur's width is out of range.
var ErrSigma = errors.New("sigma must be above 0 and at most 1000")

// Blur returns a Gaussian blur of an image of shape (H, W) or (H, W, C), with any strides.
// Each channel is blurred on its own, and pixels beyond the edge repeat the nearest one.
func Blur(img dlpack.View[uint8], sigma float64) (dlpack.MutView[uint8], error) {
	if img.Rank() != 2 && img.Rank() != 3 {
		return dlpack.MutView[uint8]{}, fmt.Errorf("%w: want (H, W) or (H, W, C), got %v", dlpack.ErrShape, img.Shape())
	}
	if !(sigma > 0 && sigma <= 1000) {
		return dlpack.MutView[uint8]{}, fmt.Errorf("%w, got %g", ErrSigma, sigma)
	}
	out := dlpack.Make[uint8](img.Shape()...)
	if img.Rank() == 2 {
		img = img.Reshape(img.Dim(0), img.Dim(1), 1)
	}
	kernel := gaussian(sigma)

	// Waiting for every goroutine is what lets them read the caller's memory in place.
	var wg sync.WaitGroup
	height, bands := img.Dim(0), runtime.GOMAXPROCS(0)
	for band := range bands {
		wg.Go(func() {
			row := make([]float32, img.Dim(1)*img.Dim(2))
			for y := band * height / bands; y < (band+1)*height/bands; y++ {
				blurDown(row, img, y, kernel)
				blurAcross(out.Index(0, y).Data(), row, img.Dim(2), kernel)
			}
		})
	}
	wg.Wait()
	return out, nil
}

// gaussian returns weights that sum to 1 and reach four standard deviations each way.
func gaussian(sigma float64) []float32 {
	radius := int(4*sigma + 0.5)
	kernel := make([]float32, 2*radius+1)
	var sum float32
	for i := range kernel {
		z := float64(i-radius) / sigma
		kernel[i] = float32(math.Exp(-z * z / 2))
		sum += kernel[i]
	}
	for i := range kernel {
		kernel[i] /= sum
	}
	return kernel
}

// blurDown stores in row the weighted sum of the rows of img around y.
func blurDown(row []float32, img dlpack.View[uint8], y int, kernel []float32) {
	// Indexing the memory directly is much faster than calling At for each element.
	data, offset := img.Strided()
	height, strideY := img.Dim(0), img.Stride(0)
	width, strideX := img.Dim(1), img.Stride(1)
	channels, strideC := img.Dim(2), img.Stride(2)

	clear(row)
	for k, weight := range kernel {
		start := offset + clamp(y+k-len(kernel)/2, height)*strideY
		for x := range width {
			for c := range channels {
				row[x*channels+c] += weight * float32(data[start+x*strideX+c*strideC])
			}
		}
	}
}

// blurAcross stores in out the weighted sums along row, rounded.
func blurAcross(out []uint8, row []float32, channels int, kernel []float32) {
	for i := range out {
		x, c := i/channels, i%channels
		width := len(row) / channels
		var sum float32
		for k, weight := range kernel {
			sum += weight * row[clamp(x+k-len(kernel)/2, width)*channels+c]
		}
		out[i] = uint8(sum + 0.5)
	}
}

func clamp(i, length int) int { return min(max(i, 0), length-1) }

package loader

import (
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // lets image.Decode read JPEG
	_ "image/png"  // and PNG
	"math/rand/v2"
	"os"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// ErrTooSmall means that an image is smaller than the crop.
var ErrTooSmall = errors.New("the image is smaller than the crop")

// augment fills out, of shape (3, crop, crop), with a random square of an image, perhaps mirrored.
func augment(out dlpack.MutView[float32], path string, random *rand.Rand) error {
	img, err := decode(path)
	if err != nil {
		return err
	}
	crop, size := out.Dim(1), img.Bounds().Size()
	if size.X < crop || size.Y < crop {
		return fmt.Errorf("%s: %w", path, ErrTooSmall)
	}
	corner := img.Bounds().Min.Add(image.Pt(random.IntN(size.X-crop+1), random.IntN(size.Y-crop+1)))
	square := image.NewRGBA(image.Rect(0, 0, crop, crop))
	draw.Draw(square, square.Rect, img, corner, draw.Src)

	mirror := random.IntN(2) == 1
	for channel, plane := range out.Rows() {
		values := plane.Data()
		for y := range crop {
			for x := range crop {
				from := x
				if mirror {
					from = crop - 1 - x
				}
				values[y*crop+x] = float32(square.Pix[square.PixOffset(from, y)+channel]) / 255
			}
		}
	}
	return nil
}

func decode(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	img, _, err := image.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

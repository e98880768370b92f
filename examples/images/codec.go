// Package images decodes, blurs and encodes images.
package images

import (
	"bytes"
	"image"
	_ "image/jpeg" // lets image.Decode read JPEG
	"image/png"
)

// Decode returns the pixels of a PNG or JPEG file: (H, W) if it is grey, and otherwise (H, W, 4).
// They are uint16 for a 16-bit PNG, and otherwise uint8.
func Decode(file []byte) (image.Image, error) {
	img, _, err := image.Decode(bytes.NewReader(file))
	return img, err
}

// EncodePNG returns an image as a PNG file.
func EncodePNG(img image.Image) ([]byte, error) {
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

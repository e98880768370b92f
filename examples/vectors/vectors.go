// Package vectors adds slices with the processor's vector instructions.
package vectors

import "errors"

// ErrLength means that the slices differ in length.
var ErrLength = errors.New("lengths differ")

// Add stores a + b in out.
func Add(a, b, out []float32) error {
	if len(a) != len(out) || len(b) != len(out) {
		return ErrLength
	}
	for i := addVectors(a, b, out); i < len(out); i++ {
		out[i] = a[i] + b[i]
	}
	return nil
}

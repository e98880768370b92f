package dlpack

import "github.com/dlpackgo/dlpackgo/pkg/internal/half"

// A Float16 holds the bits of an IEEE 754 half-precision number. Go's operators act on the bits:
// convert with [Float16.Float32] or [ToFloat32] to compute.
type Float16 uint16

// A BFloat16 holds the upper 16 bits of a float32. Go's operators act on the bits: convert with
// [BFloat16.Float32] or [ToFloat32] to compute.
type BFloat16 uint16

// NewFloat16 rounds f to the nearest Float16, ties to even. A NaN stays a NaN.
func NewFloat16(f float32) Float16 { return Float16(half.NarrowFloat16(f)) }

// Float32 returns the value of h, exactly.
func (h Float16) Float32() float32 { return half.WidenFloat16(uint16(h)) }

// NewBFloat16 rounds f to the nearest BFloat16, ties to even. A NaN stays a NaN.
func NewBFloat16(f float32) BFloat16 { return BFloat16(half.NarrowBFloat16(f)) }

// Float32 returns the value of b, exactly.
func (b BFloat16) Float32() float32 { return half.WidenBFloat16(uint16(b)) }

// Package half converts the 16-bit floats to and from float32, with vector instructions where there are some. It is
// apart from package dlpack because a package that uses cgo can have no assembly.
package half

import "math"

const (
	float32Inf = 0x7f800000
	halfInf    = 0x7c00
	halfRebias = (127 - 15) << 23 // the difference between the two exponent biases, in place
)

// NarrowFloat16 rounds f to the nearest float16, ties to even. A NaN stays a NaN.
func NarrowFloat16(f float32) uint16 {
	bits := math.Float32bits(f)
	sign, abs := bits>>16&0x8000, bits&0x7fffffff
	var half uint32
	switch exponent := int(abs>>23) - 127; {
	case abs > float32Inf:
		half = halfInf | 0x200 | abs>>13&0x3ff
	case exponent > 15:
		half = halfInf
	case exponent >= -14:
		half = shiftToEven(abs-halfRebias, 13) // a carry runs into the exponent, up to infinity
	case exponent >= -25:
		half = shiftToEven(abs&0x7fffff|0x800000, uint(-1-exponent))
	}
	return uint16(sign | half)
}

// WidenFloat16 returns the value of h, exactly.
func WidenFloat16(h uint16) float32 {
	sign, abs := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	switch {
	case abs >= halfInf:
		return math.Float32frombits(sign | float32Inf | abs<<13)
	case abs >= 0x400:
		return math.Float32frombits(sign | (abs<<13 + halfRebias))
	}
	return math.Float32frombits(sign | math.Float32bits(float32(abs)*0x1p-24))
}

// NarrowBFloat16 rounds f to the nearest bfloat16, ties to even. A NaN stays a NaN.
func NarrowBFloat16(f float32) uint16 {
	bits := math.Float32bits(f)
	if bits&0x7fffffff > float32Inf {
		return uint16(bits>>16 | 0x40)
	}
	return uint16(shiftToEven(bits, 16))
}

// WidenBFloat16 returns the value of b, exactly.
func WidenBFloat16(b uint16) float32 { return math.Float32frombits(uint32(b) << 16) }

// shiftToEven returns x / 2^n rounded to nearest, ties to even.
func shiftToEven(x uint32, n uint) uint32 {
	return (x + 1<<(n-1) - 1 + x>>n&1) >> n
}

package dlpack_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// checkHalf tries every 16-bit pattern of a format, and both sides of every rounding boundary.
func checkHalf(t *testing.T, fractionBits int, widen func(uint16) float32, narrow func(float32) uint16) {
	inf := uint16(0x7fff) >> fractionBits << fractionBits
	bias := int(inf>>fractionBits) / 2
	value := func(bits uint16) float64 { // for inf, the power of two that it stands in for
		exponent, fraction := int(bits>>fractionBits), float64(bits&(1<<fractionBits-1))
		if exponent > 0 {
			fraction += float64(int(1) << fractionBits)
		}
		return math.Ldexp(fraction, max(exponent, 1)-bias-fractionBits)
	}
	expect := func(f float32, want uint16) {
		if got := [2]uint16{narrow(f), narrow(-f)}; got != [2]uint16{want, want | 0x8000} {
			require.Failf(t, "wrong rounding", "±%x became %#x, want %#x", f, got, want)
		}
	}
	for bits := range inf {
		exact := float32(value(bits))
		require.Equal(t, math.Float32bits(exact), math.Float32bits(widen(bits)))
		require.Equal(t, math.Float32bits(-exact), math.Float32bits(widen(bits|0x8000)))
		tie := float32((value(bits) + value(bits+1)) / 2)
		expect(exact, bits)
		expect(math.Nextafter32(tie, 0), bits)
		expect(tie, bits+bits&1)
		expect(math.Nextafter32(tie, math.MaxFloat32), bits+1)
	}
	assert.Equal(t, float32(math.Inf(-1)), widen(inf|0x8000))
	expect(float32(math.Inf(1)), inf)
	expect(math.MaxFloat32, inf)
	expect(math.SmallestNonzeroFloat32, 0)
	for bits := inf + 1; bits <= 0x7fff; bits++ {
		require.True(t, math.IsNaN(float64(widen(bits))))
	}
	for _, nan := range []uint32{0x7f800001, 0x7fc00000, 0x7fffffff, 0xffffffff} {
		assert.Greater(t, narrow(math.Float32frombits(nan))&0x7fff, inf)
	}
}

func TestFloat16(t *testing.T) {
	assert.Equal(t, dlpack.Float16(0x7bff), dlpack.NewFloat16(65504))
	checkHalf(t, 10, func(b uint16) float32 { return dlpack.Float16(b).Float32() },
		func(f float32) uint16 { return uint16(dlpack.NewFloat16(f)) })
}

func TestBFloat16(t *testing.T) {
	assert.Equal(t, dlpack.BFloat16(0x4049), dlpack.NewBFloat16(math.Pi))
	checkHalf(t, 7, func(b uint16) float32 { return dlpack.BFloat16(b).Float32() },
		func(f float32) uint16 { return uint16(dlpack.NewBFloat16(f)) })
}

func checkSlices[H dlpack.Half](t *testing.T, widen func(H) float32, narrow func(float32) H) {
	halves := make([]H, 1<<16)
	for i := range halves {
		halves[i] = H(i)
	}
	floats := make([]float32, len(halves))
	back := make([]H, len(halves))
	dlpack.ToFloat32(floats, halves)
	dlpack.FromFloat32(back, floats)
	for i, h := range halves {
		require.Equal(t, math.Float32bits(widen(h)), math.Float32bits(floats[i]))
		require.Equal(t, narrow(floats[i]), back[i])
	}
}

func TestSlicesOfHalvesConvertAsTheirElementsDo(t *testing.T) {
	checkSlices(t, dlpack.Float16.Float32, dlpack.NewFloat16)
	checkSlices(t, dlpack.BFloat16.Float32, dlpack.NewBFloat16)
}

func TestSlicesOfHalvesMustBeEquallyLong(t *testing.T) {
	floats, halves := []float32{1, 2}, []dlpack.Float16{3, 4, 5}
	for message, convert := range map[string]func(){
		"cannot convert 3 elements into 2": func() { dlpack.ToFloat32(floats, halves) },
		"cannot convert 2 elements into 3": func() { dlpack.FromFloat32(halves, floats) },
		"cannot convert 0 elements into 2": func() { dlpack.ToFloat32(floats, halves[:0]) },
		"cannot convert 2 elements into 1": func() { dlpack.FromFloat32(halves[:1], floats) },
	} {
		assert.PanicsWithError(t, message, convert)
		assert.ErrorIs(t, panicOf(convert), dlpack.ErrShape)
	}
	assert.Equal(t, []float32{1, 2}, floats)
	assert.Equal(t, []dlpack.Float16{3, 4, 5}, halves)
	assert.NotPanics(t, func() { dlpack.ToFloat32[dlpack.Float16](nil, nil) })
}

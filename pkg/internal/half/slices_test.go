package half

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A subject is a format, with the functions for one element that it must agree with. Package dlpack tests those.
type subject struct {
	Format
	widen  func(uint16) float32
	narrow func(float32) uint16
}

func forEachFormat(t *testing.T, test func(*testing.T, subject)) {
	t.Run("float16", func(t *testing.T) { test(t, subject{Float16, WidenFloat16, NarrowFloat16}) })
	t.Run("bfloat16", func(t *testing.T) { test(t, subject{BFloat16, WidenBFloat16, NarrowBFloat16}) })
}

func everyHalf() []uint16 {
	all := make([]uint16, 1<<16)
	for i := range all {
		all[i] = uint16(i)
	}
	return all
}

// bitsOf lets NaNs and zeros be told apart.
func bitsOf(values []float32) []uint32 { return mapped(values, math.Float32bits) }

func mapped[From, To any](values []From, f func(From) To) []To {
	results := make([]To, len(values))
	for i, value := range values {
		results[i] = f(value)
	}
	return results
}

// requireSame reports only the first difference, since the slices are long.
func requireSame[In, Out uint16 | uint32](t *testing.T, inputs []In, want, got []Out) {
	t.Helper()
	for i, input := range inputs {
		if got[i] != want[i] {
			require.Failf(t, "wrong conversion", "at %d, %#x became %#x, want %#x", i, input, got[i], want[i])
		}
	}
}

func TestWideningEveryHalf(t *testing.T) {
	forEachFormat(t, func(t *testing.T, s subject) {
		for shift := range block { // each value meets each place in a block
			src := append(make([]uint16, shift), everyHalf()...)
			src = append(src, make([]uint16, block)...)
			dst := make([]float32, len(src))
			s.Widen(dst, src)
			requireSame(t, src, bitsOf(mapped(src, s.widen)), bitsOf(dst))
		}
	})
}

// A tie in either format, even between subnormals, has its last 12 bits clear. So these patterns include every half,
// infinity and tie, the float32 on each side of them, and NaNs whose payload is only in the bits that are dropped.
func TestNarrowingAtEveryBoundary(t *testing.T) {
	var patterns []uint32
	for upper := range uint32(1 << 20) {
		patterns = append(patterns, upper<<12-1, upper<<12, upper<<12+1)
	}
	forEachFormat(t, func(t *testing.T, s subject) {
		src := mapped(patterns, math.Float32frombits)
		dst := make([]uint16, len(src))
		s.Narrow(dst, src)
		requireSame(t, patterns, mapped(src, s.narrow), dst)
	})
}

func TestEveryTailAndAlignment(t *testing.T) {
	lengths := []int{chunk - 1, chunk, chunk + 1, chunk + block + 1}
	for n := range 3*block + 1 {
		lengths = append(lengths, n)
	}
	forEachFormat(t, func(t *testing.T, s subject) {
		halves := everyHalf()[0x3000:]
		floats := mapped(halves, s.widen)
		for _, n := range lengths {
			offsets := block
			if n >= chunk-1 {
				offsets = 2
			}
			for to := range offsets {
				for from := range offsets {
					checkPlacement(t, s.Widen, s.widen, math.Float32bits, halves[from:from+n], to)
					checkPlacement(t, s.Narrow, s.narrow, func(h uint16) uint16 { return h }, floats[from:from+n], to)
				}
			}
		}
	})
}

// checkPlacement converts src into the middle of a buffer, whose other elements must stay as they were.
func checkPlacement[In any, Out float32 | uint16, Bits comparable](
	t *testing.T, all func([]Out, []In), one func(In) Out, bits func(Out) Bits, src []In, offset int,
) {
	t.Helper()
	got := slices.Repeat([]Out{7}, offset+len(src)+block)
	want := slices.Clone(got)
	copy(want[offset:], mapped(src, one))
	all(got[offset:offset+len(src)], src)
	require.True(t, slices.Equal(mapped(want, bits), mapped(got, bits)), "%d elements at offset %d", len(src), offset)
}

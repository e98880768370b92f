package builtin

import (
	"fmt"
	"math"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A counter makes 0, 1, ... n-1 in a dtype that holds every integer up to limit.
type counter struct {
	limit int
	count func(n int) *dlpack.Tensor
}

func counterOf[T dlpack.Element](limit int, from func(int) T) counter {
	return counter{limit, func(n int) *dlpack.Tensor {
		v := dlpack.Make[T](n)
		data := v.Data()
		for i := range data {
			data[i] = from(i)
		}
		return v.Tensor()
	}}
}

func cast[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](i int) T {
	return T(i)
}

// Floats round, as NumPy's do, but may not overflow.
var counters = map[string]counter{
	"bool":       counterOf(1, func(i int) bool { return i != 0 }),
	"int8":       counterOf(math.MaxInt8, cast[int8]),
	"int16":      counterOf(math.MaxInt16, cast[int16]),
	"int32":      counterOf(math.MaxInt32, cast[int32]),
	"int64":      counterOf(math.MaxInt, cast[int64]),
	"uint8":      counterOf(math.MaxUint8, cast[uint8]),
	"uint16":     counterOf(math.MaxUint16, cast[uint16]),
	"uint32":     counterOf(math.MaxUint32, cast[uint32]),
	"uint64":     counterOf(math.MaxInt, cast[uint64]),
	"float16":    counterOf(65504, func(i int) dlpack.Float16 { return dlpack.NewFloat16(float32(i)) }),
	"bfloat16":   counterOf(math.MaxInt, func(i int) dlpack.BFloat16 { return dlpack.NewBFloat16(float32(i)) }),
	"float32":    counterOf(math.MaxInt, cast[float32]),
	"float64":    counterOf(math.MaxInt, cast[float64]),
	"complex64":  counterOf(math.MaxInt, func(i int) complex64 { return complex(float32(i), 0) }),
	"complex128": counterOf(math.MaxInt, func(i int) complex128 { return complex(float64(i), 0) }),
}

// Arange returns 0, 1, ... n-1.
func Arange(n int, dtype string) (*dlpack.Tensor, error) {
	c, ok := counters[dtype]
	switch {
	case !ok:
		return nil, fmt.Errorf("arange() argument 'dtype': %w: cannot count in %q", dlpack.ErrDType, dtype)
	case n < 0:
		return nil, fmt.Errorf("arange() argument 'n': %w: want 0 or more, got %d", dlpack.ErrShape, n)
	case n-1 > c.limit:
		return nil, fmt.Errorf("arange() argument 'n': %w: %s cannot hold %d; pass a wider dtype",
			dlpack.ErrShape, dtype, n-1)
	}
	return c.count(n), nil
}

package wire

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// WordKinds has the dtypes whose bits are those of a value's word.
var WordKinds = map[dlpack.DType]uint32{dlpack.DTypeOf[int64](): KindInt, dlpack.DTypeOf[float64](): KindFloat}

// IsNumber reports whether NumberValue can read dt.
func IsNumber(dt dlpack.DType) bool {
	whole := dt.Bits == 16 || dt.Bits == 32 || dt.Bits == 64
	if dt.Lanes != 1 {
		return false
	}
	switch dt.Code {
	case dlpack.Bool:
		return dt.Bits == 8
	case dlpack.Int, dlpack.Uint:
		return whole || dt.Bits == 8
	case dlpack.Float:
		return whole
	case dlpack.BFloat:
		return dt.Bits == 16
	case dlpack.Complex:
		return dt.Bits == 32 || dt.Bits == 64 || dt.Bits == 128
	}
	return false
}

// NumberValue reads the dt at p, which is aligned.
func NumberValue(dt dlpack.DType, p unsafe.Pointer) Value {
	if dt.Code == dlpack.Complex {
		part := dlpack.DType{Code: dlpack.Float, Bits: dt.Bits / 2, Lanes: 1}
		return Value{Kind: KindComplex, Word: NumberValue(part, p).Word,
			Count: NumberValue(part, unsafe.Add(p, part.Bits/8)).Word}
	}
	var bits uint64
	switch dt.Bits {
	case 8:
		bits = uint64(*(*uint8)(p))
	case 16:
		bits = uint64(*(*uint16)(p))
	case 32:
		bits = uint64(*(*uint32)(p))
	case 64:
		bits = *(*uint64)(p)
	default:
		panic(fmt.Errorf("%w: %v has no Python number", dlpack.ErrDType, dt))
	}
	var narrow float32
	switch shift := 64 - dt.Bits; {
	case dt.Code == dlpack.Bool:
		return BoolValue(bits != 0)
	case dt.Code == dlpack.Int:
		return IntValue(int(bits) << shift >> shift)
	case dt.Code == dlpack.Uint:
		return Value{Kind: KindUint, Word: bits}
	case dt.Bits == 64:
		return Value{Kind: KindFloat, Word: bits}
	case dt.Bits == 32:
		narrow = math.Float32frombits(uint32(bits))
	case dt.Code == dlpack.BFloat:
		narrow = dlpack.BFloat16(bits).Float32()
	default:
		narrow = dlpack.Float16(bits).Float32()
	}
	return Value{Kind: KindFloat, Word: math.Float64bits(float64(narrow))}
}

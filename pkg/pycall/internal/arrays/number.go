package arrays

import (
	"math"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// TakeNumber stores v at p as a dt, which is the dtype of some dlpack.Element.
func TakeNumber(c pycall.Conv, v *wire.Value, dt dlpack.DType, p unsafe.Pointer) {
	if v.Kind == wire.KindTensor {
		v = onlyElement(c, v)
	}
	switch dt.Code {
	case dlpack.Bool:
		if v.Kind != wire.KindBool {
			c.FailType("a bool", v)
		}
		*(*bool)(p) = v.Word != 0
	case dlpack.Int, dlpack.Uint:
		takeInteger(c, v, dt, p)
	case dlpack.Complex:
		part := dlpack.DType{Code: dlpack.Float, Bits: dt.Bits / 2, Lanes: 1}
		var imaginary float64
		if v.Kind == wire.KindComplex {
			v, imaginary = &wire.Value{Kind: wire.KindFloat, Word: v.Word}, math.Float64frombits(v.Count)
		}
		storeFloat(c, TakeReal(c, v, "a complex"), part, p)
		storeFloat(c, imaginary, part, unsafe.Add(p, part.Bits/8))
	default:
		storeFloat(c, TakeReal(c, v, "a float"), dt, p)
	}
}

// onlyElement returns the number in a 0-d host tensor, such as an item of list(tensor). It returns any other tensor as
// it is.
func onlyElement(c pycall.Conv, v *wire.Value) *wire.Value {
	a := CheckTensor(c, v, "")
	d := &a.Ref.Tensor
	if d.NDim != 0 || !d.Device.IsHost() || !wire.IsNumber(d.DType) {
		return v
	}
	var aligned [2]uint64
	copy(reflection.BytesOf(aligned[:]), a.Elements().PackedBytes())
	number := wire.NumberValue(d.DType, unsafe.Pointer(&aligned))
	number.Source = v.Source
	if number.Kind == wire.KindUint && int64(number.Word) >= 0 {
		number.Kind = wire.KindInt
	}
	return &number
}

// takeInteger stores an int or a bool at p, and ends the call if it is out of range for dt.
func takeInteger(c pycall.Conv, v *wire.Value, dt dlpack.DType, p unsafe.Pointer) {
	var fits bool
	switch shift := 64 - dt.Bits; {
	case v.Kind == wire.KindHuge:
	case v.Kind == wire.KindUint:
		fits = dt.Code == dlpack.Uint && shift == 0
	case v.Kind != wire.KindInt && v.Kind != wire.KindBool:
		c.FailType("an int", v)
	case dt.Code == dlpack.Int:
		fits = int64(v.Word)<<shift>>shift == int64(v.Word)
	default:
		fits = int64(v.Word) >= 0 && v.Word<<shift>>shift == v.Word
	}
	if !fits {
		var shown any = int64(v.Word)
		if v.Kind != wire.KindInt {
			shown = TakeReal(c, v, "an int")
		}
		c.Fail(core.Errorf(core.RangeError, "%v is out of range for %v", shown, dt))
	}
	switch dt.Bits {
	case 8:
		*(*uint8)(p) = uint8(v.Word)
	case 16:
		*(*uint16)(p) = uint16(v.Word)
	case 32:
		*(*uint32)(p) = uint32(v.Word)
	default:
		*(*uint64)(p) = v.Word
	}
}

// TakeReal returns a bool, an int or a float as a float64. want says what the parameter takes, for the message.
func TakeReal(c pycall.Conv, v *wire.Value, want string) float64 {
	switch v.Kind {
	case wire.KindBool, wire.KindInt:
		return float64(int64(v.Word))
	case wire.KindUint:
		return float64(v.Word)
	case wire.KindHuge:
		if math.IsInf(math.Float64frombits(v.Word), 0) {
			c.Fail(core.Errorf(core.RangeError, "the int is out of range for any Go number"))
		}
	case wire.KindFloat:
	default:
		c.FailType(want, v)
	}
	return math.Float64frombits(v.Word)
}

// storeFloat rounds x to dt and stores it at p. It ends the call if that makes a finite number infinite.
func storeFloat(c pycall.Conv, x float64, dt dlpack.DType, p unsafe.Pointer) {
	narrow := float32(x)
	switch {
	case dt.Bits == 64:
		*(*float64)(p) = x
		return
	case dt.Bits == 32:
		*(*float32)(p) = narrow
	case dt.Code == dlpack.BFloat:
		*(*dlpack.BFloat16)(p) = dlpack.NewBFloat16(narrow)
		narrow = (*dlpack.BFloat16)(p).Float32()
	default:
		*(*dlpack.Float16)(p) = dlpack.NewFloat16(narrow)
		narrow = (*dlpack.Float16)(p).Float32()
	}
	if math.IsInf(float64(narrow), 0) && !math.IsInf(x, 0) {
		c.Fail(core.Errorf(core.RangeError, "%v is out of range for %v", x, dt))
	}
}

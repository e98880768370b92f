package pycall

import (
	"math"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// takeNumber stores v at p as a dt, which is the dtype of some dlpack.Element.
func (c Conv) takeNumber(v *value, dt dlpack.DType, p unsafe.Pointer) {
	if v.kind == kindTensor {
		v = c.onlyElement(v)
	}
	switch dt.Code {
	case dlpack.Bool:
		if v.kind != kindBool {
			c.failType("a bool", v)
		}
		*(*bool)(p) = v.word != 0
	case dlpack.Int, dlpack.Uint:
		c.takeInteger(v, dt, p)
	case dlpack.Complex:
		part := dlpack.DType{Code: dlpack.Float, Bits: dt.Bits / 2, Lanes: 1}
		var imaginary float64
		if v.kind == kindComplex {
			v, imaginary = &value{kind: kindFloat, word: v.word}, math.Float64frombits(v.count)
		}
		c.storeFloat(c.takeReal(v, "a complex"), part, p)
		c.storeFloat(imaginary, part, unsafe.Add(p, part.Bits/8))
	default:
		c.storeFloat(c.takeReal(v, "a float"), dt, p)
	}
}

// onlyElement returns the number in a 0-d host tensor, as a list of them has. Any other stays as it is.
func (c Conv) onlyElement(v *value) *value {
	a := c.checkTensor(v, "")
	d := &a.record.Tensor
	if d.NDim != 0 || !d.Device.IsHost() || !isNumber(d.DType) {
		return v
	}
	var aligned [2]uint64
	copy(reflection.BytesOf(aligned[:]), a.elements().packedBytes())
	number := numberValue(d.DType, unsafe.Pointer(&aligned))
	if number.source = v.source; number.kind == kindUint && int64(number.word) >= 0 {
		number.kind = kindInt
	}
	return &number
}

func (c Conv) takeInteger(v *value, dt dlpack.DType, p unsafe.Pointer) {
	var fits bool
	switch shift := 64 - dt.Bits; {
	case v.kind == kindHuge:
	case v.kind == kindUint:
		fits = dt.Code == dlpack.Uint && shift == 0
	case v.kind != kindInt && v.kind != kindBool:
		c.failType("an int", v)
	case dt.Code == dlpack.Int:
		fits = int64(v.word)<<shift>>shift == int64(v.word)
	default:
		fits = int64(v.word) >= 0 && v.word<<shift>>shift == v.word
	}
	if !fits {
		var shown any = int64(v.word)
		if v.kind != kindInt {
			shown = c.takeReal(v, "an int")
		}
		c.fail(core.Errorf(core.RangeError, "%v is out of range for %v", shown, dt))
	}
	switch dt.Bits {
	case 8:
		*(*uint8)(p) = uint8(v.word)
	case 16:
		*(*uint16)(p) = uint16(v.word)
	case 32:
		*(*uint32)(p) = uint32(v.word)
	default:
		*(*uint64)(p) = v.word
	}
}

func (c Conv) takeReal(v *value, want string) float64 {
	switch v.kind {
	case kindBool, kindInt:
		return float64(int64(v.word))
	case kindUint:
		return float64(v.word)
	case kindHuge:
		if math.IsInf(math.Float64frombits(v.word), 0) {
			c.fail(core.Errorf(core.RangeError, "the int is out of range for any Go number"))
		}
	case kindFloat:
	default:
		c.failType(want, v)
	}
	return math.Float64frombits(v.word)
}

func (c Conv) storeFloat(x float64, dt dlpack.DType, p unsafe.Pointer) {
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
		c.fail(core.Errorf(core.RangeError, "%v is out of range for %v", x, dt))
	}
}

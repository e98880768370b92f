package pycall

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

var int64s = Number[int64]()

// Number converts a number or a bool.
func Number[T dlpack.Element]() *Codec[T] {
	dt := dlpack.DTypeOf[T]()
	asWord, isWord := wordKinds[dt]
	return &Codec[T]{
		take: func(c Conv, v *value) (x T) {
			if isWord && v.kind == asWord {
				return *(*T)(unsafe.Pointer(&v.word))
			}
			c.takeNumber(v, dt, unsafe.Pointer(&x))
			return x
		},
		give: func(_ Conv, x T, out *value) {
			if isWord {
				*out = value{kind: asWord, word: *(*uint64)(unsafe.Pointer(&x))}
			} else {
				*out = numberValue(dt, unsafe.Pointer(&x))
			}
		},
	}
}

// wordKinds has the dtypes whose bits are those of a value's word.
var wordKinds = map[dlpack.DType]uint32{dlpack.DTypeOf[int64](): kindInt, dlpack.DTypeOf[float64](): kindFloat}

// Uintptr converts an address, which to Python is only a number.
func Uintptr[T ~uintptr]() *Codec[T] {
	number := Number[uint]()
	return &Codec[T]{
		take: func(c Conv, v *value) T { return T(number.take(c, v)) },
		give: func(c Conv, x T, out *value) { number.give(c, uint(x), out) },
	}
}

// String converts a string. Bytes that are not UTF-8 travel as lone surrogates, as in file names.
func String[T ~string]() *Codec[T] {
	return &Codec[T]{
		take: func(c Conv, v *value) T { return T(c.takeString(v)) },
		give: func(c Conv, x T, out *value) { c.frame.text(out, string(x)) },
	}
}

// takeString copies a str or bytes into Go. Short strings share small blocks, since allocating each costs more than
// converting it.
func (c Conv) takeString(v *value) string {
	const short, block = 32, 256
	if v.kind != kindStr && v.kind != kindBytes {
		c.failType("a str", v)
	}
	text := v.bytes()
	if len(text) > short || len(text) == 0 {
		return string(text)
	}
	if len(text) > len(c.letters) {
		c.letters = make([]byte, block)
	}
	s := unsafe.String(&c.letters[0], copy(c.letters, text))
	c.letters = c.letters[len(text):]
	return s
}

var text = String[string]()

// PythonObject passes an object as it is.
func PythonObject() *Codec[*capsule.Object] {
	return &Codec[*capsule.Object]{
		take: func(c Conv, v *value) *capsule.Object {
			object := borrow(v.source)
			Closing(c.Call, object)
			return object
		},
		give: func(c Conv, object *capsule.Object, out *value) {
			if object != nil {
				c.giveObject(object.Retain().Detach(), out)
				if !c.lends() {
					Closing(c.Call, object)
				}
			}
		},
	}
}

// giveObject takes over a reference to a Python object.
func (c Conv) giveObject(object unsafe.Pointer, out *value) {
	if object == nil {
		c.fail(capsule.ErrShutdown)
	}
	owner := &allocate[core.Owner](c.frame, 1)[0]
	owner.Kind, owner.Ref = core.OwnerPython, uintptr(object)
	c.frame.own(owner)
	*out = value{kind: kindPython, source: uintptr(object)}
}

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
		c.storeFloat(c.real(v, "a complex"), part, p)
		c.storeFloat(imaginary, part, unsafe.Add(p, part.Bits/8))
	default:
		c.storeFloat(c.real(v, "a float"), dt, p)
	}
}

// onlyElement returns the number in a 0-d host tensor, as a list of them has. Any other stays as it is.
func (c Conv) onlyElement(v *value) *value {
	a := c.tensor(v, "")
	d := &a.record.Tensor
	if d.NDim != 0 || !d.Device.IsHost() || !isNumber(d.DType) {
		return v
	}
	var aligned [2]uint64
	copy(bytesOf(aligned[:]), a.elements().packedBytes())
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
			shown = c.real(v, "an int")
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

func (c Conv) real(v *value, want string) float64 {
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

// isNumber reports whether numberValue can read dt.
func isNumber(dt dlpack.DType) bool {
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

// numberValue reads the dt at p, which is aligned.
func numberValue(dt dlpack.DType, p unsafe.Pointer) value {
	if dt.Code == dlpack.Complex {
		part := dlpack.DType{Code: dlpack.Float, Bits: dt.Bits / 2, Lanes: 1}
		return value{kind: kindComplex, word: numberValue(part, p).word,
			count: numberValue(part, unsafe.Add(p, part.Bits/8)).word}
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
		return boolValue(bits != 0)
	case dt.Code == dlpack.Int:
		return intValue(int(bits) << shift >> shift)
	case dt.Code == dlpack.Uint:
		return value{kind: kindUint, word: bits}
	case dt.Bits == 64:
		return value{kind: kindFloat, word: bits}
	case dt.Bits == 32:
		narrow = math.Float32frombits(uint32(bits))
	case dt.Code == dlpack.BFloat:
		narrow = dlpack.BFloat16(bits).Float32()
	default:
		narrow = dlpack.Float16(bits).Float32()
	}
	return value{kind: kindFloat, word: math.Float64bits(float64(narrow))}
}

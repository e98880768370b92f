package dlpack

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// A TypeCode is the family of a [DType].
type TypeCode uint8

// The type codes of DLPack 1.4.
const (
	Int TypeCode = iota
	Uint
	Float
	Opaque
	BFloat
	Complex
	Bool
	Float8E3M4
	Float8E4M3
	Float8E4M3B11FNUZ
	Float8E4M3FN
	Float8E4M3FNUZ
	Float8E5M2
	Float8E5M2FNUZ
	Float8E8M0FNU
	Float6E2M3FN
	Float6E3M2FN
	Float4E2M1FN
	BComplex // a pair of bfloats
)

// families gives each code's name, and the width that the name implies if it implies one.
var families = [...]struct {
	name string
	bits uint8
}{
	Int:               {"int", 0},
	Uint:              {"uint", 0},
	Float:             {"float", 0},
	Opaque:            {"opaque", 0},
	BFloat:            {"bfloat", 0},
	Complex:           {"complex", 0},
	Bool:              {"bool", 8},
	Float8E3M4:        {"float8_e3m4", 8},
	Float8E4M3:        {"float8_e4m3", 8},
	Float8E4M3B11FNUZ: {"float8_e4m3b11fnuz", 8},
	Float8E4M3FN:      {"float8_e4m3fn", 8},
	Float8E4M3FNUZ:    {"float8_e4m3fnuz", 8},
	Float8E5M2:        {"float8_e5m2", 8},
	Float8E5M2FNUZ:    {"float8_e5m2fnuz", 8},
	Float8E8M0FNU:     {"float8_e8m0fnu", 8},
	Float6E2M3FN:      {"float6_e2m3fn", 6},
	Float6E3M2FN:      {"float6_e3m2fn", 6},
	Float4E2M1FN:      {"float4_e2m1fn", 4},
	BComplex:          {"bcomplex", 0},
}

// A DType is the type of one element: Lanes values of Bits bits each, in native byte order.
// The bits of a complex type cover both parts.
type DType struct {
	Code  TypeCode
	Bits  uint8
	Lanes uint16
}

const unnamedDType = "code%d_bits%d"

// String returns the name that NumPy and PyTorch use, such as "float32" or "float4_e2m1fn_x2".
// A type that has no name is spelt out, as in "code99_bits8".
func (dt DType) String() string {
	var name string
	switch known := int(dt.Code) < len(families); {
	case known && families[dt.Code].bits == 0:
		name = families[dt.Code].name + strconv.Itoa(int(dt.Bits))
	case known && families[dt.Code].bits == dt.Bits:
		name = families[dt.Code].name
	default:
		name = fmt.Sprintf(unnamedDType, dt.Code, dt.Bits)
	}
	if dt.Lanes != 1 {
		name += "_x" + strconv.Itoa(int(dt.Lanes))
	}
	return name
}

// ParseDType is the inverse of [DType.String] for well-formed types.
func ParseDType(name string) (DType, error) {
	scalar, lanes, vector := strings.Cut(name, "_x")
	dt := parseScalar(scalar)
	dt.Lanes = 1
	if vector {
		n, _ := strconv.ParseUint(lanes, 10, 16)
		dt.Lanes = uint16(n)
	}
	// Printing the result back catches every bad number and stray character.
	if !dt.wellFormed() || dt.String() != name {
		return DType{}, errorf(ErrDType, "unknown dtype %q; want a name such as float32, int64 or bool", name)
	}
	return dt, nil
}

func parseScalar(name string) (dt DType) {
	for code, family := range families {
		rest, ok := strings.CutPrefix(name, family.name)
		if ok && rest == "" {
			return DType{Code: TypeCode(code), Bits: family.bits}
		}
		if ok && family.bits == 0 {
			if bits, err := strconv.ParseUint(rest, 10, 8); err == nil {
				return DType{Code: TypeCode(code), Bits: uint8(bits)}
			}
		}
	}
	if _, err := fmt.Sscanf(name, unnamedDType, &dt.Code, &dt.Bits); err != nil {
		return DType{}
	}
	return dt
}

// ItemSize returns the bytes per element, or 0 when elements are packed across byte boundaries.
func (dt DType) ItemSize(flags Flags) int {
	if width := dt.width(flags); width%8 == 0 {
		return width / 8
	}
	return 0
}

// width returns the distance in bits between neighbouring elements.
func (dt DType) width(flags Flags) int {
	width := int(dt.Bits) * int(dt.Lanes)
	if flags&SubBytePadded != 0 {
		width = (width + 7) &^ 7
	}
	return width
}

func (dt DType) wellFormed() bool {
	if dt.Code >= Float6E2M3FN && dt.Code <= Float4E2M1FN && dt.Bits != families[dt.Code].bits {
		return false
	}
	return dt.Bits != 0 && dt.Lanes != 0
}

// defect says why dt is not well formed.
func (dt DType) defect() string {
	switch {
	case dt.Bits == 0:
		return "dtype has zero bits"
	case dt.Lanes == 0:
		return "dtype has zero lanes"
	}
	family := families[dt.Code]
	return fmt.Sprintf("dtype %s must have %d bits, not %d", family.name, family.bits, dt.Bits)
}

// Element is the set of Go types that have a [DType].
type Element interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint |
		~float32 | ~float64 | ~complex64 | ~complex128
}

var kindDTypes = [...]DType{
	reflect.Bool:       {Bool, 8, 1},
	reflect.Int:        {Int, 64, 1},
	reflect.Int8:       {Int, 8, 1},
	reflect.Int16:      {Int, 16, 1},
	reflect.Int32:      {Int, 32, 1},
	reflect.Int64:      {Int, 64, 1},
	reflect.Uint:       {Uint, 64, 1},
	reflect.Uint8:      {Uint, 8, 1},
	reflect.Uint16:     {Uint, 16, 1},
	reflect.Uint32:     {Uint, 32, 1},
	reflect.Uint64:     {Uint, 64, 1},
	reflect.Float32:    {Float, 32, 1},
	reflect.Float64:    {Float, 64, 1},
	reflect.Complex64:  {Complex, 64, 1},
	reflect.Complex128: {Complex, 128, 1},
}

// DTypeOf returns the dtype of T. A named type has that of its underlying type, except for
// [Float16] and [BFloat16] themselves; a type defined from either of those is a uint16.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *Float16:
		return DType{Float, 16, 1}
	case *BFloat16:
		return DType{BFloat, 16, 1}
	}
	return kindDTypes[reflect.TypeFor[T]().Kind()]
}

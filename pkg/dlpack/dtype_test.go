package dlpack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestDTypeNames(t *testing.T) {
	for name, dt := range map[string]dlpack.DType{
		"float32":          {Code: dlpack.Float, Bits: 32, Lanes: 1},
		"float32_x4":       {Code: dlpack.Float, Bits: 32, Lanes: 4},
		"bfloat16":         {Code: dlpack.BFloat, Bits: 16, Lanes: 1},
		"bool":             {Code: dlpack.Bool, Bits: 8, Lanes: 1},
		"uint1":            {Code: dlpack.Uint, Bits: 1, Lanes: 1},
		"complex128":       {Code: dlpack.Complex, Bits: 128, Lanes: 1},
		"float8_e3m4":      {Code: 7, Bits: 8, Lanes: 1},
		"float8_e4m3":      {Code: 8, Bits: 8, Lanes: 1},
		"float8_e4m3fn":    {Code: 10, Bits: 8, Lanes: 1},
		"float8_e8m0fnu":   {Code: 14, Bits: 8, Lanes: 1},
		"float6_e3m2fn":    {Code: 16, Bits: 6, Lanes: 1},
		"float4_e2m1fn_x2": {Code: 17, Bits: 4, Lanes: 2},
		"code99_bits8":     {Code: 99, Bits: 8, Lanes: 1},
	} {
		assert.Equal(t, name, dt.String())
	}
}

func TestParseDTypeInvertsStringForWellFormedTypes(t *testing.T) {
	for code := range dlpack.TypeCode(20) {
		for bits := range 256 {
			for _, lanes := range []uint16{0, 1, 65535} {
				dt := dlpack.DType{Code: code, Bits: uint8(bits), Lanes: lanes}
				parsed, err := dlpack.ParseDType(dt.String())
				if _, malformed := describe(fakeAddress, dt, nil, nil).Check(0); malformed != nil {
					require.ErrorIs(t, err, dlpack.ErrDType, "%v", dt)
				} else {
					require.Equal(t, dt, parsed)
				}
			}
		}
	}
	invalid := []string{"", "float", "Float32", "float032", "float32_x1", "float32_x", "int256", "bool8", "int8 "}
	for _, name := range invalid {
		_, err := dlpack.ParseDType(name)
		assert.ErrorIs(t, err, dlpack.ErrDType, name)
	}
}

func TestItemSize(t *testing.T) {
	for name, want := range map[string][2]int{
		"float32": {4, 4}, "float32_x4": {16, 16}, "float4_e2m1fn": {0, 1}, "float4_e2m1fn_x2": {1, 1},
		"float6_e2m3fn_x2": {0, 2},
	} {
		dt := must(dlpack.ParseDType(name))
		assert.Equal(t, want, [2]int{dt.ItemSize(0), dt.ItemSize(dlpack.SubBytePadded)}, name)
	}
}

func TestDTypeOf(t *testing.T) {
	type celsius float32
	for name, got := range map[string][]dlpack.DType{
		"bool":       {dlpack.DTypeOf[bool]()},
		"int8":       {dlpack.DTypeOf[int8]()},
		"int16":      {dlpack.DTypeOf[int16]()},
		"int32":      {dlpack.DTypeOf[int32]()},
		"int64":      {dlpack.DTypeOf[int64](), dlpack.DTypeOf[int]()},
		"uint8":      {dlpack.DTypeOf[uint8]()},
		"uint16":     {dlpack.DTypeOf[uint16]()},
		"uint32":     {dlpack.DTypeOf[uint32]()},
		"uint64":     {dlpack.DTypeOf[uint64](), dlpack.DTypeOf[uint]()},
		"float16":    {dlpack.DTypeOf[dlpack.Float16]()},
		"bfloat16":   {dlpack.DTypeOf[dlpack.BFloat16]()},
		"float32":    {dlpack.DTypeOf[float32](), dlpack.DTypeOf[celsius]()},
		"float64":    {dlpack.DTypeOf[float64]()},
		"complex64":  {dlpack.DTypeOf[complex64]()},
		"complex128": {dlpack.DTypeOf[complex128]()},
	} {
		for _, dt := range got {
			assert.Equal(t, name, dt.String())
		}
	}
}

func TestDevices(t *testing.T) {
	assert.Equal(t, "cpu", dlpack.Host.String())
	assert.Equal(t, "cuda:1", dlpack.Device{Type: 2, ID: 1}.String())
	assert.Equal(t, "device5:0", dlpack.Device{Type: 5}.String())
	var host, addressable []int
	for n := -70; n < 70; n++ {
		if (dlpack.Device{Type: dlpack.DeviceType(n)}).IsHost() {
			host = append(host, n)
		}
		if dlpack.DeviceType(n).IsAddressable() {
			addressable = append(addressable, n)
		}
	}
	assert.Equal(t, []int{1, 3, 11}, host)
	assert.Equal(t, []int{1, 2, 3, 10, 11, 13, 14}, addressable)
}

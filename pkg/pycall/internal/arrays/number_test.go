package arrays

import (
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// takeAs converts a number to a T.
func takeAs[T dlpack.Element](v wire.Value) (x T, err error) {
	err = calltest.New(calltest.Read("x")).Run(func(c *pycall.Call) {
		TakeNumber(c.ForArg(0), c.Arg(0), dlpack.DTypeOf[T](), unsafe.Pointer(&x))
	}, v)
	return x, err
}

func assertTaken[T dlpack.Element](t *testing.T, want T, v wire.Value) {
	t.Helper()
	got, err := takeAs[T](v)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func assertRefused[T dlpack.Element](t *testing.T, message string, v wire.Value) {
	t.Helper()
	_, err := takeAs[T](v)
	assert.EqualError(t, err, "f() argument 'x': "+message)
}

func TestAnIntMustFitItsType(t *testing.T) {
	assertTaken[int8](t, -128, wire.IntValue(-128))
	assertTaken[int8](t, 127, wire.IntValue(127))
	assertRefused[int8](t, "-129 is out of range for int8", wire.IntValue(-129))
	assertRefused[int8](t, "128 is out of range for int8", wire.IntValue(128))
	assertTaken[uint16](t, 65535, wire.IntValue(65535))
	assertRefused[uint16](t, "65536 is out of range for uint16", wire.IntValue(65536))
	assertRefused[uint64](t, "-1 is out of range for uint64", wire.IntValue(-1))
}

func TestOnlyAUint64HoldsAnIntOf64Bits(t *testing.T) {
	v := wire.Value{Kind: wire.KindUint, Word: 1 << 63}
	assertTaken[uint64](t, 1<<63, v)
	assertRefused[int64](t, "9.223372036854776e+18 is out of range for int64", v)
	assertRefused[uint32](t, "9.223372036854776e+18 is out of range for uint32", v)
}

func TestAFloatMayRoundButNotOverflow(t *testing.T) {
	assertTaken[float32](t, 0.1, calltest.Float(0.1))
	assertTaken(t, float32(math.Inf(-1)), calltest.Float(math.Inf(-1)))
	assertRefused[float32](t, "1e+39 is out of range for float32", calltest.Float(1e39))
	assertTaken(t, dlpack.NewFloat16(65504), calltest.Float(65504))
	assertRefused[dlpack.Float16](t, "70000 is out of range for float16", calltest.Float(70000))
}

func TestANumberWidensButDoesNotNarrow(t *testing.T) {
	assertTaken[int32](t, 1, wire.BoolValue(true))
	assertTaken[float64](t, -3, wire.IntValue(-3))
	assertTaken[complex64](t, 2.5, calltest.Float(2.5))
	assertRefused[int32](t, "want an int, got float", calltest.Float(1))
	assertRefused[bool](t, "want a bool, got int", wire.IntValue(1))
}

func TestATensorOfNoAxesIsANumber(t *testing.T) {
	assertTaken[int8](t, 7, calltest.Tensor(calltest.New(), []uint64{7}))
	assertRefused[int8](t, "want an int, got an array of uint64", calltest.Tensor(calltest.New(), []uint64{7}, 1, 1))
}

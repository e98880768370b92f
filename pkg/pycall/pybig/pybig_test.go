package pybig

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

func TestAWriteIsLostUnlessThePointerIsReturned(t *testing.T) {
	k := IntPointer()
	square := func(c *pycall.Call) *big.Int {
		x := k.Arg(c, 0)
		return x.Mul(x, x)
	}

	call := calltest.New(calltest.Written("x"))
	require.NoError(t, call.Run(func(c *pycall.Call) { k.Return(c, square(c)) }, wire.IntValue(-1<<40)))
	assert.Equal(t, "100000000000000000000", string(call.Frame.Result.Bytes()))
	assert.EqualValues(t, facts.BigIntClass, call.Frame.Result.Class)

	err := calltest.New(calltest.Written("x")).Run(func(c *pycall.Call) { square(c) }, wire.IntValue(3))
	assert.ErrorContains(t, err, "the function wrote to it")
}

func TestAnIntOf64BitsKeepsItsSign(t *testing.T) {
	var a, b big.Int
	require.NoError(t, calltest.New(calltest.Read("a"), calltest.Read("b")).Run(func(c *pycall.Call) {
		a, b = Int().Arg(c, 0), Int().Arg(c, 1)
	}, wire.IntValue(-1), wire.Value{Kind: wire.KindUint, Word: math.MaxUint64}))
	assert.Equal(t, "-1", a.String())
	assert.Equal(t, "18446744073709551615", b.String())
}

package pytensor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// chosen returns the name of the instance that runs for a function of two parameters with one type parameter.
func chosen(call *calltest.Call, a, b wire.Value) (name string, err error) {
	call.Fn.Params = []facts.Param{calltest.Read("a"), calltest.Read("b")}
	instance := func(its string, dt dlpack.DType) Instance {
		return Instance{DTypes: []dlpack.DType{dt}, Run: func(*pycall.Call) { name = its }}
	}
	err = call.Run(Generic([][]int{{0, 1}},
		instance("int32", dlpack.DTypeOf[int32]()),
		instance("int64", dlpack.DTypeOf[int64]()),
		instance("float32", dlpack.DTypeOf[float32]()),
		instance("float64", dlpack.DTypeOf[float64]()),
		instance("string", dlpack.DType{}),
	), a, b)
	return name, err
}

func TestTheArgumentsChooseTheInstance(t *testing.T) {
	values := calltest.New()
	one, half := wire.IntValue(1), calltest.Float(0.5)
	for name, test := range map[string]struct {
		a, b wire.Value
		want string
	}{
		"ints":                     {one, one, "int64"},
		"a bool counts as an int":  {wire.BoolValue(true), wire.Value{}, "int64"},
		"the widest number":        {one, values.Tuple(one, half), "float64"},
		"no number":                {values.Tuple(), wire.Value{}, "float64"},
		"a tensor before a number": {half, calltest.Tensor(values, []int32{1}), "int32"},
		"the first tensor":         {zeros(values), calltest.Tensor(values, []int32{1}), "float32"},
		"text":                     {values.Tuple(values.Str("a")), one, "string"},
		"the values of a dict":     {values.Dict(half, one), values.Dict(values.Str("a"), one), "int64"},
	} {
		got, err := chosen(calltest.New(), test.a, test.b)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, got, name)
	}
}

func TestATensorWithNoInstanceIsRefused(t *testing.T) {
	call := calltest.New()
	_, err := chosen(call, calltest.Tensor(call, []uint8{1}), wire.Value{})
	assert.EqualError(t, err, "f() argument 'a': want one of int32, int64, float32, float64, got an array of uint8")
}

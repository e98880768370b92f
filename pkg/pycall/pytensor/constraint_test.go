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

// shaped returns a parameter with a directive about its shape.
func shaped(name string, shape ...string) facts.Param {
	p := calltest.Read(name)
	p.Shape = shape
	return p
}

// zeros returns a tensor of the given shape.
func zeros(call *calltest.Call, shape ...int) wire.Value {
	return calltest.Tensor(call, []float32{0}, append(shape, make([]int, len(shape))...)...)
}

func TestArgumentsMustHaveTheirShapes(t *testing.T) {
	for _, test := range []struct {
		a, b    []int
		message string
	}{
		{[]int{2, 3}, []int{9, 2}, ""},
		{[]int{2, 4}, []int{9, 2}, "want shape (n, 3), got (2, 4)"},
		{[]int{6}, []int{9, 2}, "want shape (n, 3), got (6,)"},
		{[]int{2, 3}, []int{9, 5}, "want shape (_, n) with n = 2 as in 'a', got (9, 5)"},
	} {
		call := calltest.New(shaped("a", "n", "3"), shaped("b", "_", "n"))
		ran := false
		err := call.Run(Constrained(func(*pycall.Call) { ran = true }), zeros(call, test.a...), zeros(call, test.b...))
		assert.Equal(t, test.message == "", ran)
		if test.message == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorIs(t, err, dlpack.ErrShape)
			assert.ErrorContains(t, err, test.message)
		}
	}
}

func TestRaggedListsHaveNoShape(t *testing.T) {
	call := calltest.New(shaped("a", "_", "_"))
	one := wire.IntValue(1)
	err := call.Run(Constrained(func(*pycall.Call) {}), call.Tuple(call.Tuple(one), call.Tuple(one, one)))
	assert.ErrorContains(t, err, "got ragged lists")
}

// returnFlat passes an array of shape (2, 3) as x, and returns the shape that a slice of the given length is given in.
func returnFlat(length int, shape ...string) ([]int, error) {
	call := calltest.New(shaped("x", "n", "_"))
	call.Fn.Results = []facts.Result{{Shape: shape, Flat: true}}
	run := Constrained(func(c *pycall.Call) { floats.Return(c, make([]float32, length)) })
	err := call.Run(run, zeros(call, 2, 3))
	return call.Frame.Result.TensorRef().Shape(), err
}

func TestASliceIsGivenInItsDeclaredShape(t *testing.T) {
	for _, test := range []struct {
		length int
		shape  []string
		want   []int
	}{
		{8, []string{"n", "4"}, []int{2, 4}},
		{10, []string{"_", "n"}, []int{5, 2}},
		{6, []string{"*x"}, []int{2, 3}},
	} {
		got, err := returnFlat(test.length, test.shape...)
		require.NoError(t, err)
		assert.Equal(t, test.want, got)
	}
}

func TestAResultOfAnotherSizeIsRefused(t *testing.T) {
	_, err := returnFlat(7, "_", "n")
	assert.ErrorContains(t, err, "want a result of shape (_, n) with n = 2 as in 'x', got (7,)")
}

package pyxla

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

func newConv() pycall.Conv {
	return (&pycall.Call{Frame: new(wire.Frame), Fn: new(pycall.Function)}).ForResult()
}

func TestAResultMustFitItsOutput(t *testing.T) {
	float32s := dlpack.DTypeOf[float32]()
	take := func(dtype dlpack.DType, shape ...int) error {
		x := &xlaCall{results: "t", outputs: []strided.Elements{{DType: float32s, Dims: []int{2, 3, 3, 1}}}}
		return failures.CatchPanic(func() { x.takeResult(newConv(), dtype, shape) })
	}
	assert.NoError(t, take(float32s, 2, 3))
	assert.NoError(t, take(float32s, 6), "a slice fits any shape of its size")
	assert.ErrorContains(t, take(float32s, 3, 2), "want a result of shape (2, 3), got (3, 2)")
	assert.ErrorIs(t, take(float32s, 5), dlpack.ErrShape)
	assert.ErrorIs(t, take(dlpack.DTypeOf[float64](), 2, 3), dlpack.ErrDType)
}

func TestAnObjectIsFoundByItsTokenAndThenByItsName(t *testing.T) {
	t.Cleanup(xlaObjects.Clear)
	xlaObjects.Store("token", handles.Handle(7))
	xlaObjects.Store("name", handles.Handle(8))
	xlaObjects.Store("shared", handles.Handle(0))
	c := newConv()
	assert.EqualValues(t, 7, objectFromXLA(c, "token name").Word)
	assert.EqualValues(t, 8, objectFromXLA(c, "stale name").Word)
	assert.ErrorContains(t, failures.CatchPanic(func() { objectFromXLA(c, "stale shared") }), "several equal objects")
	assert.ErrorContains(t, failures.CatchPanic(func() { objectFromXLA(c, "stale unknown") }), "has made no jax_op")
}

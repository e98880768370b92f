package pytensor

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A caller calls a function of vectors.
type caller struct {
	*calltest.Call
	frame *wire.Frame
	refs  []*core.TensorRef
	data  [][]float32
}

// newCaller registers run as a function of vectors with the given strides, of which it writes the last.
func newCaller(run func(*pycall.Call), stride int, data ...[]float32) *caller {
	c := &caller{Call: calltest.New(), data: data}
	c.frame = &c.Frame
	var args []wire.Value
	for i, elements := range data {
		param := calltest.Read("abc"[i : i+1])
		param.Written = i == len(data)-1
		c.Fn.Params = append(c.Fn.Params, param)
		args = append(args, calltest.Tensor(c.Call, elements, len(elements)/stride, stride))
		c.refs = append(c.refs, args[i].TensorRef())
	}
	c.Bind(run, args...)
	return c
}

func (c *caller) call() { c.Dispatch() }

// failure returns the class and the message of a failed call.
func (c *caller) failure(t *testing.T) (string, string) {
	require.EqualValues(t, 1, c.frame.Failed)
	description := &c.frame.Result.Items()[wire.FailureDescription]
	return string(description.Field("kinds").Bytes()), string(description.Field("message").Bytes())
}

var floats = Slice[[]float32]()

func add(c *pycall.Call) {
	a, b := floats.Arg(c, 0), floats.Arg(c, 1)
	out := floats.Arg(c, 2)
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func TestPackedSlicesAreTheCallersMemory(t *testing.T) {
	data := []float32{1, 2}
	var got []float32
	newCaller(func(c *pycall.Call) { got = floats.Arg(c, 0) }, 1, data).call()
	assert.Same(t, &data[0], &got[0])
	assert.Equal(t, 2, cap(got), "an append must not reach past the array")
}

func TestOnlyChangedElementsOfACopyGoBack(t *testing.T) {
	data := []float32{1, 10, 2, 20}
	newCaller(func(c *pycall.Call) {
		floats.Arg(c, 0)[0] = 7
		data[2] = 9 // as through another argument
	}, 2, data).call()
	assert.Equal(t, []float32{7, 10, 9, 20}, data)
}

func TestWritingAReadOnlyArgumentFailsAndChangesNothing(t *testing.T) {
	data := []float32{1, 2}
	c := newCaller(func(c *pycall.Call) { floats.Arg(c, 0)[0] = 7 }, 1, data)
	c.refs[0].Flags = dlpack.ReadOnly
	c.call()
	class, message := c.failure(t)
	assert.Equal(t, "ValueError", class)
	assert.Contains(t, message, "f() argument 'a': the function wrote to it, but it is read-only")
	assert.Equal(t, []float32{1, 2}, data)
}

func TestAResultInsideAnArgumentIsItsAlias(t *testing.T) {
	c := newCaller(func(c *pycall.Call) { floats.Return(c, floats.Arg(c, 0)[1:]) }, 1, []float32{1, 2, 3})
	c.call()
	result := c.frame.Result.TensorRef()
	assert.EqualValues(t, core.OwnerAlias, result.Owner.Kind)
	assert.Equal(t, uintptr(unsafe.Pointer(c.refs[0])), result.Owner.Ref)
	assert.Equal(t, []int{2, 1}, result.Dims())
}

func TestAViewEndsWithItsCall(t *testing.T) {
	var kept dlpack.View[float32]
	newCaller(func(c *pycall.Call) { kept = View[float32]().Arg(c, 0) }, 1, []float32{1}).call()
	assert.Contains(t, failures.CatchPanic(func() { kept.At(0) }).Error(), "the call that lent it returned")
}

func TestAPanicIsReportedAfterTheWriteBack(t *testing.T) {
	data := []float32{1, 10}
	c := newCaller(func(c *pycall.Call) {
		floats.Arg(c, 0)[0] = 7
		panic(errors.New("boom"))
	}, 2, append(data, 2, 20))
	c.call()
	_, message := c.failure(t)
	assert.Equal(t, "f(): panic: boom", message)
	assert.Equal(t, []float32{7, 10, 2, 20}, c.data[0])
}

func TestSelfOverlapIsExact(t *testing.T) {
	var memory [64]byte
	for _, test := range []struct {
		dims     []int
		overlaps bool
	}{
		{[]int{2, 3, 3, 1}, false},
		{[]int{2, 3, 0, 1}, true},
		{[]int{1, 3, 0, 1}, false},
		{[]int{3, 3, 1, 1}, true},  // a sliding window
		{[]int{3, 2, 2, 3}, false}, // interleaved, yet apart
	} {
		elements := strided.Elements{First: unsafe.Pointer(&memory), Dims: test.dims}
		assert.Equal(t, test.overlaps, elements.OverlapsItself(), test.dims)
	}
}

func BenchmarkBorrowedSlices(b *testing.B) {
	c := newCaller(add, 1, make([]float32, 16), make([]float32, 16), make([]float32, 16))
	b.ReportAllocs()
	for b.Loop() {
		c.call()
	}
}

package arrays

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
)

// callWithTwo runs a function that may write two slices over data. The first has every second element, so it is a
// copy. The second has the given length and stride.
func callWithTwo(data []int32, n, stride int, function func(a, b []int32)) error {
	call := calltest.New(calltest.Written("a"), calltest.Written("b"))
	return call.Run(func(c *pycall.Call) {
		var args [2][]int32
		for i := range args {
			first, n := TakeSlice(c.ForArg(i), c.Arg(i), strided.ElementTypeOf[int32]())
			args[i] = unsafe.Slice((*int32)(first), n)
		}
		c.Start()
		function(args[0], args[1])
		c.Returned()
	}, calltest.Tensor(call, data, len(data)/2, 2), calltest.Tensor(call, data, n, stride))
}

func TestAnArrayThatIsPassedTwiceGetsOneCopy(t *testing.T) {
	data := []int32{1, 2, 3, 4}
	require.NoError(t, callWithTwo(data, 2, 2, func(a, b []int32) {
		a[1] += 10
		b[1] += 10
	}))
	assert.Equal(t, []int32{1, 2, 23, 4}, data)
}

func TestOverlappingArgumentsMayWriteDifferentElements(t *testing.T) {
	data := []int32{1, 2, 3, 4}
	require.NoError(t, callWithTwo(data, 4, 1, func(a, b []int32) {
		a[0] = 10
		b[2] = 30
	}))
	assert.Equal(t, []int32{10, 2, 30, 4}, data)
}

func TestWritingAnElementThroughTwoArgumentsUndoesTheCall(t *testing.T) {
	data := []int32{1, 2, 3, 4}
	err := callWithTwo(data, 4, 1, func(a, b []int32) {
		a[0], a[1] = 10, 30
		b[0], b[3] = 11, 44
	})
	assert.ErrorContains(t, err, "f() argument 'a': it overlaps another argument")
	assert.Equal(t, []int32{1, 2, 3, 4}, data)
}

func TestWritingABroadcastArrayFails(t *testing.T) {
	data := []int32{1, 2}
	err := callWithTwo(data, 3, 0, func(_, b []int32) { b[0] = 7 })
	assert.ErrorContains(t, err, "f() argument 'b': the function wrote to it, but its elements overlap")
	assert.Equal(t, []int32{1, 2}, data)
}

func TestOddBoolsAreCopiedAsTrue(t *testing.T) {
	data := []byte{0, 2, 1}
	call := calltest.New(calltest.Read("a"))
	v := calltest.Tensor(call, data, 3, 1)
	v.TensorRef().Tensor.DType = dlpack.DTypeOf[bool]()
	var got []byte
	require.NoError(t, call.Run(func(c *pycall.Call) {
		first, n := TakeSlice(c.ForArg(0), c.Arg(0), strided.ElementTypeOf[bool]())
		got = unsafe.Slice((*byte)(first), n)
	}, v))
	assert.Equal(t, []byte{0, 1, 1}, got)
	assert.Equal(t, []byte{0, 2, 1}, data)
}

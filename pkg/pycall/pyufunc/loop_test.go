package pyufunc

import (
	"fmt"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
)

// operand returns an input over data. dims has its shape and then its strides.
func operand(data []int32, dims ...int) Operand {
	return Operand{strided.Elements{First: unsafe.Pointer(&data[0]), Dims: dims, DType: dlpack.DTypeOf[int32]()}, "x"}
}

func counting(n int) []int32 {
	data := make([]int32, n)
	for i := range data {
		data[i] = int32(i)
	}
	return data
}

// loopOver returns a loop that calls visit on each element of one operand, as generated code would.
func loopOver(o Operand, claimSize int, visit func(int32) error) *loop {
	l := newLoop(nil, []Operand{o}, o.Shape(), o.Size())
	l.claimSize = claimSize
	l.body = func(row *Row) error {
		for i := range row.N {
			row.At = i
			if err := visit(*(*int32)(row.Operands[0].At(i))); err != nil {
				return err
			}
		}
		return nil
	}
	return l
}

func TestShapesBroadcastByNumPysRules(t *testing.T) {
	c := (&pycall.Call{Fn: new(pycall.Function)}).ForResult()
	data := counting(6)
	shape, size := commonShape(c, []Operand{operand(data), operand(data, 3, 1), operand(data, 2, 1, 1, 1)})
	assert.Equal(t, []int{2, 3}, shape)
	assert.Equal(t, 6, size)

	err := failures.CatchPanic(func() { commonShape(c, []Operand{operand(data, 3, 1), operand(data, 2, 1)}) })
	assert.ErrorContains(t, err, "these do not broadcast together: 'x' (3,) 'x' (2,)")
}

func TestAxesMergeWhereEveryOperandContinues(t *testing.T) {
	data := counting(24)
	packed := operand(data, 2, 1, 3, 4, 12, 99, 4, 1)
	shape, steps := mergeAxes(packed.Shape(), []Operand{packed})
	assert.Equal(t, []int{24}, shape)
	assert.Equal(t, [][]int{{4}}, steps)

	repeatedRow := operand(data, 2, 1, 3, 4, 0, 0, 0, 1)
	shape, steps = mergeAxes(packed.Shape(), []Operand{packed, repeatedRow})
	assert.Equal(t, []int{6, 4}, shape)
	assert.Equal(t, [][]int{{16, 4}, {0, 4}}, steps)
}

func TestClaimsOfAnySizeVisitElementsInRowMajorOrder(t *testing.T) {
	transposed := operand(counting(12), 2, 3, 2, 1, 2, 6)
	for claimSize := 1; claimSize <= 13; claimSize++ {
		var seen []int32
		loopOver(transposed, claimSize, func(x int32) error {
			seen = append(seen, x)
			return nil
		}).work(func() {})
		assert.Equal(t, []int32{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}, seen, "claims of %d", claimSize)
	}
}

func TestHelpersVisitEachElementOnce(t *testing.T) {
	visits := make([]atomic.Int32, 1000)
	loopOver(operand(counting(1000), 1000, 1), 7, func(x int32) error {
		visits[x].Add(1)
		return nil
	}).workWith(3, func() {})
	for i := range visits {
		require.EqualValues(t, 1, visits[i].Load(), "element %d", i)
	}
}

func TestTheFirstElementToFailIsTheOneReported(t *testing.T) {
	l := loopOver(operand(counting(1000), 1000, 1), 7, func(x int32) error {
		if x >= 123 {
			return fmt.Errorf("element %d", x)
		}
		return nil
	})
	l.workWith(3, func() {})
	assert.EqualError(t, l.returned, "element 123")
	assert.Equal(t, []int{1, 2, 3}, unravel(l.failedAt, []int{10, 10, 10}))
}

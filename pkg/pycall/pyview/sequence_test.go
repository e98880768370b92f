package pyview

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
)

func TestSliceBoundsAreThoseOfAPythonList(t *testing.T) {
	for _, test := range []struct{ n, start, stop, step, first, count int }{
		{5, 1, 4, 1, 1, 3},
		{5, -2, math.MaxInt, 1, 3, 2},
		{5, -99, 99, 2, 0, 3},
		{5, 4, 1, 1, 4, 0},
		{5, 9, 9, 1, 5, 0},
		{5, math.MaxInt, math.MinInt, -1, 4, 5},
		{5, 3, 0, -2, 3, 2},
		{5, 1, 3, -1, 1, 0},
		{5, 0, 5, math.MaxInt, 0, 1},
		{0, math.MaxInt, math.MinInt, -1, -1, 0},
	} {
		first, count := sliceBounds(test.n, test.start, test.stop, test.step)
		assert.Equal(t, []int{test.first, test.count}, []int{first, count}, "%+v", test)
	}
}

// spliceInto does what `view[start:stop] = added` does to a variable.
func spliceInto[T any](variable any, start, stop int, added ...T) error {
	c := (&pycall.Call{Fn: new(pycall.Function)}).ForResult()
	p := &handles.Part{Variable: reflect.ValueOf(variable).Elem()}
	return failures.CatchPanic(func() { splice(c, p, start, stop, reflect.ValueOf(added)) })
}

func TestSplicingAgreesWithSlicesReplace(t *testing.T) {
	for _, spare := range []int{0, 1, 8} {
		for stop := range 5 {
			for start := range stop + 1 {
				for _, added := range [][]int{{}, {7}, {7, 8, 9}} {
					got := append(make([]int, 0, 4+spare), 1, 2, 3, 4)
					want := slices.Replace([]int{1, 2, 3, 4}, start, stop, added...)
					require.NoError(t, spliceInto(&got, start, stop, added...))
					assert.Equal(t, want, got, "[%d:%d] = %v, with %d spare", start, stop, added, spare)
				}
			}
		}
	}
}

func TestResizingAFullSliceLeavesItsOldMemoryAlone(t *testing.T) {
	original := []int{1, 2, 3, 4}
	s := original
	require.NoError(t, spliceInto[int](&s, 3, 4))
	require.NoError(t, spliceInto(&s, 3, 3, 9))
	assert.Equal(t, []int{1, 2, 3, 9}, s)
	assert.Equal(t, []int{1, 2, 3, 4}, original)
}

func TestRemovingClearsTheVacatedElement(t *testing.T) {
	s := append(make([]string, 0, 4), "a", "b", "c")
	require.NoError(t, spliceInto[string](&s, 1, 2))
	assert.Equal(t, []string{"a", "c", ""}, s[:len(s)+1])
}

func TestAnArrayKeepsItsLength(t *testing.T) {
	array := [3]int{1, 2, 3}
	require.NoError(t, spliceInto(&array, 0, 2, 7, 8))
	assert.ErrorContains(t, spliceInto(&array, 0, 2, 9), "it is a Go array, which always has 3 items")
	assert.Equal(t, [3]int{7, 8, 3}, array)
}

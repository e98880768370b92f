package isotonic

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFitPoolsBackwards(t *testing.T) {
	fit, ends := Fit([]float64{0, 4, 5, 0, 7})
	assert.Equal(t, []float64{0, 3, 3, 3, 7}, fit)
	assert.Equal(t, []int{1, 4, 5}, ends)
}

func TestBackwardSharesTheGradientWithinABlock(t *testing.T) {
	grad, err := Backward([]float32{1, 6, 0, 0, 5}, []int{1, 4, 5})
	require.NoError(t, err)
	assert.Equal(t, []float32{1, 2, 2, 2, 5}, grad)
}

func TestBackwardRefusesBadEnds(t *testing.T) {
	for _, ends := range [][]int{nil, {2}, {4}, {2, 2, 3}, {-1, 3}} {
		_, err := Backward([]float64{1, 2, 3}, ends)
		assert.ErrorIs(t, err, ErrBlocks, "ends %v", ends)
	}
}

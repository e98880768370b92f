//go:build !race

// Under the race detector, sync.Pool drops items on purpose.

package pytensor

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACallWithBorrowedSlicesAllocatesNothing(t *testing.T) {
	c := newCaller(add, 1, []float32{1, 2}, []float32{3, 4}, make([]float32, 2))
	assert.Zero(t, testing.AllocsPerRun(100, c.call))
	assert.Equal(t, []float32{4, 6}, c.data[2])
}

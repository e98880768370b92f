package pyiter

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBatchesGrowUpToALimit(t *testing.T) {
	var sizes []int
	made := 0
	endless := func(yield func(int) bool) {
		for ; yield(made); made++ {
		}
	}
	for batch := range inBatches(endless) {
		sizes = append(sizes, len(batch))
		if len(sizes) == 5 {
			break
		}
	}
	assert.Equal(t, []int{16, 64, 256, 1024, 1024}, sizes)
	assert.Equal(t, 16+64+256+2*1024, made+1, "it stops with the last batch")
}

package pyiter

import (
	"iter"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A sequence runs ahead if the build has proved that nobody could tell, and its call has locked nothing. Each of its
// steps then gives a list of items, which wire/iterator.c hands out one by one.

// Batches grow, so that a loop which ends early wastes little.
const (
	firstBatch   = 16
	batchGrowth  = 4
	largestBatch = 1024
)

func newSourceAhead[T any](c pycall.Conv, give func(pycall.Conv, T, *wire.Value), items iter.Seq[T]) *source {
	giveBatch := func(c pycall.Conv, batch []T, out *wire.Value) {
		list := c.Frame.SetSequence(out, wire.KindList, len(batch))
		for i, item := range batch {
			give(c, item, &list[i])
		}
	}
	src := newSource(c, giveBatch, func(<-chan struct{}) iter.Seq[[]T] { return inBatches(items) })
	src.runsAhead = true
	return src
}

// inBatches yields no empty batch, and reuses the memory of each.
func inBatches[T any](items iter.Seq[T]) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		batch := make([]T, 0, firstBatch)
		defer func() { // so that the items before a panic come before it
			if len(batch) > 0 {
				yield(batch)
			}
		}()
		items(func(item T) bool {
			batch = append(batch, item)
			if len(batch) < cap(batch) {
				return true
			}
			goesOn := yield(batch)
			batch = batch[:0]
			if cap(batch) < largestBatch {
				batch = make([]T, 0, batchGrowth*cap(batch))
			}
			return goesOn
		})
	}
}

// Package loader decodes and augments images across goroutines, ahead of a training loop.
package loader

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// prefetch is how many finished batches may wait for the consumer.
const prefetch = 2

// A Batch is a group of images. Each has its own memory, so it may be kept.
type Batch struct {
	// Images has shape (N, 3, crop, crop), and values from 0 to 1.
	Images dlpack.MutView[float32]
	// Indices has each image's position in paths.
	Indices []int
}

// Batches yields each PNG or JPEG file once, shuffled, cropped to a random square and mirrored half
// of the time. The same seed gives the same batches. An error ends the sequence.
func Batches(ctx context.Context, paths []string, batchSize, crop int, seed uint64) (iter.Seq2[*Batch, error], error) {
	if batchSize < 1 || crop < 1 || crop > 4096 {
		return nil, fmt.Errorf("want a batch size above 0 and a crop of 1 to 4096, got %d and %d", batchSize, crop)
	}
	e := epoch{paths, batchSize, crop, seed}
	return func(yield func(*Batch, error) bool) {
		// yield returns false when Python drops the iterator. The deferred calls then stop the work.
		var wg sync.WaitGroup
		defer wg.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		var err error
		ready := make(chan *Batch, prefetch)
		wg.Go(func() {
			defer close(ready)
			err = e.produce(ctx, ready)
		})
		for batch := range ready {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}, nil
}

// An epoch is one pass over the files.
type epoch struct {
	paths           []string
	batchSize, crop int
	seed            uint64
}

func (e epoch) produce(ctx context.Context, ready chan<- *Batch) error {
	order := rand.New(rand.NewPCG(e.seed, 0)).Perm(len(e.paths))
	for indices := range slices.Chunk(order, e.batchSize) {
		batch, err := e.load(ctx, indices)
		if err != nil {
			return err
		}
		select {
		case ready <- batch:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// load has each goroutine write its images straight into the batch.
func (e epoch) load(ctx context.Context, indices []int) (*Batch, error) {
	images := dlpack.Make[float32](len(indices), 3, e.crop, e.crop)
	workers := runtime.GOMAXPROCS(0)
	errs := make([]error, workers)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := w; i < len(indices) && errs[w] == nil && ctx.Err() == nil; i += workers {
				// Each image has its own generator, so the result does not depend on scheduling.
				random := rand.New(rand.NewPCG(e.seed, uint64(indices[i])+1))
				errs[w] = augment(images.Index(0, i), e.paths[indices[i]], random)
			}
		})
	}
	wg.Wait()
	if err := errors.Join(append(errs, ctx.Err())...); err != nil {
		return nil, err
	}
	return &Batch{Images: images, Indices: indices}, nil
}

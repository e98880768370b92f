package loader

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files writes 4 x 4 images. Every pixel of image i is i.
func files(t *testing.T, count int) (paths []string) {
	dir := t.TempDir()
	for i := range count {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".png")))
		file, err := os.Create(paths[i])
		require.NoError(t, err)
		img := &image.Gray{Pix: slices.Repeat([]uint8{uint8(i)}, 16), Stride: 4, Rect: image.Rect(0, 0, 4, 4)}
		require.NoError(t, png.Encode(file, img))
		require.NoError(t, file.Close())
	}
	return paths
}

func collect(ctx context.Context, paths []string, crop int) (all []*Batch, err error) {
	batches, err := Batches(ctx, paths, 2, crop, 0)
	if err != nil {
		return nil, err
	}
	for batch, err := range batches {
		if err != nil {
			return all, err
		}
		all = append(all, batch)
	}
	return all, nil
}

func TestEachImageComesOnceWithItsIndex(t *testing.T) {
	batches, err := collect(t.Context(), files(t, 5), 3)
	require.NoError(t, err)

	var seen []int
	for _, batch := range batches {
		require.Equal(t, []int{len(batch.Indices), 3, 3, 3}, batch.Images.Shape())
		for i, index := range batch.Indices {
			assert.Equal(t, slices.Repeat([]float32{float32(index) / 255}, 27), batch.Images.Index(0, i).Data())
		}
		seen = append(seen, batch.Indices...)
	}
	assert.ElementsMatch(t, []int{0, 1, 2, 3, 4}, seen)
}

func TestErrorsEndTheSequence(t *testing.T) {
	paths := files(t, 3)
	_, err := collect(t.Context(), paths, 5)
	assert.ErrorIs(t, err, ErrTooSmall)
	_, err = collect(t.Context(), append(paths, paths[0]+".missing"), 3)
	assert.ErrorIs(t, err, fs.ErrNotExist)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = collect(ctx, paths, 3)
	assert.ErrorIs(t, err, context.Canceled)
}

// synctest fails a test that leaves a goroutine blocked.
func TestStoppingEarlyLeavesNoGoroutine(t *testing.T) {
	paths := files(t, 20)
	synctest.Test(t, func(t *testing.T) {
		batches, err := Batches(context.Background(), paths, 1, 3, 0)
		require.NoError(t, err)
		for _, err := range batches {
			require.NoError(t, err)
			synctest.Wait() // until the producer has filled the queue
			break
		}
	})
}

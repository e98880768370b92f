// Package isotonic is isotonic regression and its gradient.
//
// The algorithm is one pass in which each step depends on the last, which suits a Go loop and does
// not suit tensor operations.
package isotonic

import (
	"errors"
	"fmt"
)

// ErrBlocks means that block ends do not divide a vector into consecutive parts.
var ErrBlocks = errors.New("the ends must increase up to the vector's length")

// Project returns the non-decreasing vector nearest to y.
//
//dlpackgo:arg y shape=(n)
//dlpackgo:returns shape=y
//dlpackgo:backward ProjectGrad
func Project[T float32 | float64](y []T) []T {
	fit, _ := Fit(y)
	return fit
}

// ProjectGrad turns a gradient with respect to the result of Project into one with respect to y.
func ProjectGrad[T float32 | float64](y, grad []T) ([]T, error) {
	_, ends := Fit(y)
	return Backward(grad, ends)
}

// Fit is Project with the structure of its result: that consists of blocks which each hold the mean
// of their part of y, and ends has the position after each block.
//
//dlpackgo:arg y shape=(n)
func Fit[T float32 | float64](y []T) (fit []T, ends []int) {
	type block struct{ sum, count float64 }
	var blocks []block
	for i, value := range y {
		// Pool with earlier blocks for as long as their mean is higher.
		b, n := block{float64(value), 1}, len(blocks)
		for ; n > 0 && blocks[n-1].sum/blocks[n-1].count > b.sum/b.count; n-- {
			b = block{b.sum + blocks[n-1].sum, b.count + blocks[n-1].count}
		}
		blocks, ends = append(blocks[:n], b), append(ends[:n], i+1)
	}
	return blockMeans(y, ends), ends
}

// Backward is ProjectGrad for a caller who has kept the ends from Fit.
//
//dlpackgo:arg grad shape=(n)
func Backward[T float32 | float64](grad []T, ends []int) ([]T, error) {
	last := 0
	for _, end := range ends {
		if end <= last {
			return nil, fmt.Errorf("%w: %d follows %d", ErrBlocks, end, last)
		}
		last = end
	}
	if last != len(grad) {
		return nil, fmt.Errorf("%w: they stop at %d of %d", ErrBlocks, last, len(grad))
	}
	// Taking block means is a symmetric linear map, so it is its own transpose.
	return blockMeans(grad, ends), nil
}

func blockMeans[T float32 | float64](x []T, ends []int) []T {
	means := make([]T, len(x))
	start := 0
	for _, end := range ends {
		var sum float64
		for _, value := range x[start:end] {
			sum += float64(value)
		}
		for i := start; i < end; i++ {
			means[i] = T(sum / float64(end-start))
		}
		start = end
	}
	return means
}

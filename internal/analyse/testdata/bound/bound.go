// Package bound is analysed by the tests.
package bound

import (
	"context"
	"image"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

type (
	Signal []float32
	Box    struct{ Data []float64 }
	Sizer  interface{ Size() int }
)

func Kinds(uint8, string, Signal, [2]int, [][]int, dlpack.View[bool], dlpack.MutView[int], *dlpack.Tensor,
	*image.Gray, []string, map[int]Signal, *Box, Sizer, Box, any) {
}

var stored []float64

func Flows(ctx context.Context, read, written, kept, boxed, returned []float64) (*Box, []float64, error) {
	written[0], stored = read[0], kept
	return &Box{boxed}, returned, nil
}

//dlpackgo:arg a shape=( n, 3 ) order=F // a remark
//dlpackgo:arg t shape=() device=cuda:1
//dlpackgo:borrow lent
//dlpackgo:copy ownCopy
//dlpackgo:returns like=ownCopy
func Directed(a dlpack.View[float32], t *dlpack.Tensor, lent, ownCopy []float64) []float64 {
	stored = lent
	return nil
}

func Floats[S ~[]E, E ~float32 | ~float64](scale E, n int, x S) {}

func Unsigned[T ~uint16](x []T) {}

func Halves[T dlpack.Float16 | dlpack.BFloat16](x []T) {}

func Texts[T ~string](x []T) {}

func Wide[A, B, C any](a []A, b []B, c []C) {}

//dlpackgo:skip
type Private struct{}

func TakesPrivate(*Private) {}

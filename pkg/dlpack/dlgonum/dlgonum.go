// Package dlgonum converts between dlpack views and gonum's matrices and vectors.
//
// Unless a function says otherwise, its result shares the memory of its argument. A gonum value
// cannot tell when a view's tensor is closed, so it must not be used after that.
//
// Gonum has no matrix with a zero extent: an empty view becomes gonum's empty zero value, and that
// becomes a view whose extents are all zero.
package dlgonum

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Dense returns a matrix over a view of rank 2. There may be gaps between rows but not within them;
// other strides are a [dlpack.ErrLayout].
func Dense(v dlpack.MutView[float64]) (*mat.Dense, error) { return dense(v.View()) }

func dense(v dlpack.View[float64]) (*mat.Dense, error) {
	raw, err := general(v)
	if err != nil {
		return nil, err
	}
	m := new(mat.Dense)
	if raw.Data != nil {
		m.SetRawMatrix(raw)
	}
	return m, nil
}

// Matrix is [Dense] for reading, and also takes a view whose transpose Dense would take. The result
// must not be written.
func Matrix(v dlpack.View[float64]) (mat.Matrix, error) {
	if v.Rank() == 2 && !isRowMajor(v) {
		if m, err := dense(v.Transpose()); err == nil {
			return m.T(), nil
		}
	}
	m, err := dense(v)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// SymDense is [Dense] for a square view. Like gonum, it neither reads nor checks the lower triangle.
func SymDense(v dlpack.MutView[float64]) (*mat.SymDense, error) {
	if v.Rank() != 2 || v.Dim(0) != v.Dim(1) {
		return nil, fmt.Errorf("%w: want a square matrix, got shape %v", dlpack.ErrShape, v.Shape())
	}
	raw, err := general(v.View())
	if err != nil {
		return nil, err
	}
	m := new(mat.SymDense)
	if raw.Data != nil {
		m.SetRawSymmetric(blas64.Symmetric{N: raw.Rows, Stride: raw.Stride, Data: raw.Data, Uplo: blas.Upper})
	}
	return m, nil
}

// VecDense returns a vector over a view of rank 1. A stride that is not positive is a
// [dlpack.ErrLayout].
func VecDense(v dlpack.MutView[float64]) (*mat.VecDense, error) {
	if v.Rank() != 1 {
		return nil, fmt.Errorf("%w: want a vector of rank 1, got shape %v", dlpack.ErrShape, v.Shape())
	}
	vec := new(mat.VecDense)
	n, stride := v.Dim(0), v.Stride(0)
	switch {
	case n == 0:
		return vec, nil
	case n == 1:
		stride = 1
	case stride <= 0:
		return nil, fmt.Errorf("%w: a gonum vector needs a positive stride, got %d", dlpack.ErrLayout, stride)
	}
	data, _ := v.Strided()
	vec.SetRawVector(blas64.Vector{N: n, Inc: stride, Data: data})
	return vec, nil
}

// general returns the BLAS form of v, which has nil data if v is empty.
func general(v dlpack.View[float64]) (blas64.General, error) {
	if v.Rank() != 2 {
		return blas64.General{}, fmt.Errorf("%w: want a matrix of rank 2, got shape %v", dlpack.ErrShape, v.Shape())
	}
	if !isRowMajor(v) {
		return blas64.General{}, fmt.Errorf(
			"%w: a gonum matrix needs whole rows in rising order, got shape %v with strides [%d %d]",
			dlpack.ErrLayout, v.Shape(), v.Stride(0), v.Stride(1))
	}
	raw := blas64.General{Rows: v.Dim(0), Cols: v.Dim(1), Stride: v.Stride(0)}
	if raw.Rows == 1 {
		raw.Stride = raw.Cols // BLAS checks the stride even where it is unused
	}
	raw.Data, _ = v.Strided()
	return raw, nil
}

func isRowMajor(v dlpack.View[float64]) bool {
	rows, cols := v.Dim(0), v.Dim(1)
	return rows == 0 || cols == 0 || (cols == 1 || v.Stride(1) == 1) && (rows == 1 || v.Stride(0) >= cols)
}

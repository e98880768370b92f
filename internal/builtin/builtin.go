// Package builtin is the plain Go package behind `import dlpackgo`. It is bound as any user's is.
package builtin

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Zeros returns a tensor of zeros.
func Zeros(dtype string, shape ...int) (*dlpack.Tensor, error) {
	dt, err := dlpack.ParseDType(dtype)
	if err == nil && dt.Code == dlpack.Float && dt.Bits != 16 && dt.Bits != 32 && dt.Bits != 64 ||
		dt.Code == dlpack.Complex && dt.Bits != 32 && dt.Bits != 64 && dt.Bits != 128 {
		err = fmt.Errorf("%w: no framework agrees on what %s is", dlpack.ErrDType, dtype)
	}
	if err != nil {
		return nil, fmt.Errorf("zeros() argument 'dtype': %w", err)
	}
	t, err := dlpack.Zeros(dt, shape...)
	if err != nil {
		return nil, fmt.Errorf("zeros() argument 'shape': %w", err)
	}
	return t, nil
}

// Matmul returns the product of two matrices, or nil if either is empty, which gonum cannot express.
//
//dlpackgo:arg a shape=(n,k)
//dlpackgo:arg b shape=(k,m)
//dlpackgo:returns tensor
func Matmul(a, b mat.Matrix) *mat.Dense {
	product := newDense(a, b)
	if product != nil {
		product.Mul(a, b)
	}
	return product
}

// Solve returns x such that a x = b, or nil if either is empty.
//
//dlpackgo:arg a shape=(n,n)
//dlpackgo:arg b shape=(n,m)
//dlpackgo:returns tensor
func Solve(a, b mat.Matrix) (*mat.Dense, error) {
	x := newDense(a, b)
	if x == nil {
		return nil, nil
	}
	if err := x.Solve(a, b); err != nil {
		return nil, fmt.Errorf("solve() argument 'a': %w", err)
	}
	return x, nil
}

// newDense returns a matrix with a's rows and b's columns, aligned so that JAX takes it without a copy.
func newDense(a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	if rows == 0 || cols == 0 {
		return nil
	}
	return mat.NewDense(rows, cols, dlpack.Make[float64](rows, cols).Data())
}

package library

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func Solve(a, b *mat.Dense) (*mat.Dense, error) {
	var x mat.Dense
	err := x.Solve(a, b)
	return &x, err
}

func SolveAny(a mat.Matrix, b mat.Vector) (*mat.VecDense, error) {
	var x mat.VecDense
	err := x.SolveVec(a, b)
	return &x, err
}

func Mul(a, b mat.Matrix) *mat.Dense {
	var x mat.Dense
	x.Mul(a, b.T())
	return &x
}

func Arithmetic(a, b *mat.Dense) *mat.Dense {
	var x mat.Dense
	x.Add(a, b)
	x.MulElem(&x, a)
	x.Scale(2, &x)
	x.Apply(func(_, _ int, v float64) float64 { return -v }, b)
	return &x
}

func Inverse(a *mat.Dense) (*mat.Dense, float64, error) {
	var x mat.Dense
	err := x.Inverse(a)
	return &x, mat.Det(a), err
}

func Covariance(x mat.Matrix, weights []float64) *mat.SymDense {
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, x, weights)
	return &cov
}

func Factorisations(a *mat.Dense, s *mat.SymDense) []float64 {
	var svd mat.SVD
	var chol mat.Cholesky
	svd.Factorize(a, mat.SVDThin)
	chol.Factorize(s)
	anything = &chol
	return svd.Values(nil)
}

func Statistics(x, y []float64) float64 { return floats.Dot(x, y) + floats.Sum(x) + stat.Mean(x, y) }

// want dst:written
func MulInto(dst *mat.Dense, a, b mat.Matrix) { dst.Mul(a, b) }

// want m:written
func Repointed(m *mat.Dense) { *m = *mat.NewDense(1, 1, nil) }

// want a:r0 b:r1
func Views(a *mat.Dense, b mat.Matrix) (mat.Vector, mat.Matrix) { return a.RowView(0), b.T() }

// want x:r0
func Wrap(x []float64) *mat.Dense { return mat.NewDense(1, len(x), x) }

// want a:kept b:kept
func KeepMatrices(a *mat.Dense, b mat.Matrix, c *mat.Dense) {
	anything = a.RawRowView(0)
	anything = b
	anything = mat.DenseCopyOf(c)
}

func Print(a *mat.Dense) string { return fmt.Sprint(mat.Formatted(a)) }

type Layer struct {
	weights *mat.Dense
	input   mat.Matrix
}

func (l *Layer) Forward(x mat.Matrix) *mat.Dense {
	var y mat.Dense
	y.Mul(x, l.weights)
	l.weights.Add(l.weights, x)
	return &y
}

func (l *Layer) Again(x *mat.Dense) *mat.Dense {
	var y mat.Dense
	y.Mul(l.input, x)
	return &y
}

// Table has the methods of mat.Matrix, but its values need not be gonum's.
type Table mat.Matrix

type rowSetter interface{ adopt(row []float64) }

type sparse struct {
	mat.Matrix
	row []float64
}

func (s *sparse) adopt(row []float64) { s.row = row }

// want row:kept
func Lookalike(t Table, row []float64) { t.(rowSetter).adopt(row) }

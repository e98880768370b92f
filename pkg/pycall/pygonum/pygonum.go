// Package pygonum has the codecs for gonum's matrices and vectors. It is apart from pycall so that only
// modules that use gonum depend on it.
package pygonum

import (
	"math"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlgonum"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
)

type view = dlpack.MutView[float64]

// unwrap adapts a conversion to values that may be nil.
func unwrap[X any](from func(X) view) func(X) (view, bool) {
	return func(x X) (view, bool) {
		if v := reflect.ValueOf(x); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			return view{}, false
		}
		return from(x), true
	}
}

// Dense converts a *mat.Dense.
func Dense() *pycall.Codec[*mat.Dense] {
	return pycall.Adapter[*mat.Dense, float64]{Wrap: dlgonum.Dense, Unwrap: unwrap(dlgonum.FromDense)}.Codec()
}

// VecDense converts a *mat.VecDense.
func VecDense() *pycall.Codec[*mat.VecDense] {
	return pycall.Adapter[*mat.VecDense, float64]{Wrap: dlgonum.VecDense, Unwrap: unwrap(dlgonum.FromVecDense)}.Codec()
}

// Matrix converts a mat.Matrix.
func Matrix() *pycall.Codec[mat.Matrix] {
	return pycall.Adapter[mat.Matrix, float64]{
		Wrap:   func(v view) (mat.Matrix, error) { return dlgonum.Matrix(v.View()) },
		Unwrap: unwrap(dlgonum.FromMatrix),
	}.Codec()
}

// Vector converts a mat.Vector.
func Vector() *pycall.Codec[mat.Vector] {
	return pycall.Adapter[mat.Vector, float64]{
		Wrap:   func(v view) (mat.Vector, error) { return dlgonum.VecDense(v) },
		Unwrap: unwrap(func(x mat.Vector) view { return dlgonum.FromMatrix(x).Reshape(x.Len()) }),
	}.Codec()
}

// Symmetric converts a *mat.SymDense or a mat.Symmetric.
func Symmetric[X mat.Symmetric]() *pycall.Codec[X] {
	return pycall.Adapter[X, float64]{
		Wrap: func(v view) (X, error) {
			m, err := dlgonum.SymDense(v)
			return mat.Symmetric(m).(X), err
		},
		Unwrap: unwrap(func(x X) view {
			if m, ok := mat.Symmetric(x).(*mat.SymDense); ok {
				return dlgonum.FromSymDense(m)
			}
			return dlgonum.FromMatrix(x)
		}),
		Watch: func(x X, v view) func() view { return watchSymmetric(mat.Symmetric(x).(*mat.SymDense), v) },
	}.Codec()
}

// watchSymmetric fills in the lower triangle, but only if the function has changed the matrix.
func watchSymmetric(m *mat.SymDense, v view) func() view {
	before := v.Clone()
	return func() view {
		if m.SymmetricDim() != before.Dim(0) {
			return dlgonum.FromSymDense(m)
		}
		for i := range before.Dim(0) {
			for j, old := range before.Index(0, i).Data()[i:] {
				if math.Float64bits(m.At(i, i+j)) != math.Float64bits(old) {
					dlgonum.Mirror(m)
					return dlgonum.FromSymDense(m)
				}
			}
		}
		return v
	}
}

// Package pygonum has the codecs for gonum's matrices and vectors. Only modules that use gonum link it, so no other
// depends on gonum. It has no state.
package pygonum

import (
	"math"
	"reflect"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlgonum"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pypickle"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pytensor"
)

type view = dlpack.MutView[float64]

func init() {
	pypickle.PickleAsTensor(dlgonum.FromDense, dlgonum.Dense)
	pypickle.PickleAsTensor(dlgonum.FromVecDense, dlgonum.VecDense)
}

// Matrix converts a *mat.Dense or a mat.Matrix.
func Matrix[X mat.Matrix]() *pycall.Codec[X] {
	return pytensor.Adapter[X, float64]{
		Empty: empty[X](),
		Wrap: func(v view, _ bool) (x X, err error) {
			var m mat.Matrix
			if _, onlyDense := any(x).(*mat.Dense); onlyDense {
				m, err = dlgonum.Dense(v)
			} else {
				m, err = dlgonum.Matrix(v.View())
			}
			x, _ = m.(X)
			return x, err
		},
		Unwrap: func(x X) (view, bool) { return dlgonum.FromMatrix(x), isShared(x) },
	}.Codec()
}

// empty returns a way to make an empty X, or nil if that is an interface.
func empty[X any]() func() X {
	if t := reflect.TypeFor[X](); t.Kind() == reflect.Pointer {
		return func() X { return reflect.New(t.Elem()).Interface().(X) }
	}
	return nil
}

// isShared reports whether dlgonum.FromMatrix needs no copy.
func isShared(m mat.Matrix) bool {
	switch m := m.(type) {
	case *mat.Dense, *mat.VecDense:
		return true
	case mat.Transpose:
		return isShared(m.Matrix)
	case mat.TransposeVec:
		return isShared(m.Vector)
	}
	return false
}

// Vector converts a *mat.VecDense or a mat.Vector.
func Vector[X mat.Vector]() *pycall.Codec[X] {
	return pytensor.Adapter[X, float64]{
		Empty: empty[X](),
		Wrap: func(v view, written bool) (x X, err error) {
			// When gonum resizes a vector it reuses all of the slice, gaps included.
			if written && !v.IsContiguous() {
				return x, dlpack.ErrLayout
			}
			vector, err := dlgonum.VecDense(v)
			return mat.Vector(vector).(X), err
		},
		Unwrap: func(x X) (view, bool) { return dlgonum.FromMatrix(x).Reshape(x.Len()), isShared(x) },
	}.Codec()
}

// Symmetric converts a *mat.SymDense or a mat.Symmetric.
func Symmetric[X mat.Symmetric]() *pycall.Codec[X] {
	return pytensor.Adapter[X, float64]{
		Empty: empty[X](),
		Wrap: func(v view, _ bool) (X, error) {
			m, err := dlgonum.SymDense(v)
			return mat.Symmetric(m).(X), err
		},
		Unwrap: func(x X) (view, bool) {
			if m, ok := mat.Symmetric(x).(*mat.SymDense); ok {
				v := dlgonum.FromSymDense(m)
				return v, v.Pointer() == unsafe.SliceData(m.RawSymmetric().Data)
			}
			return dlgonum.FromMatrix(x), false
		},
		Watch: func(x X, v view) func() view { return watchSymmetric(mat.Symmetric(x).(*mat.SymDense), v) },
	}.Codec()
}

// watchSymmetric returns a function that gives the elements of m after the call. gonum writes only the upper triangle,
// so that fills in the lower one, but only if the matrix has changed.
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

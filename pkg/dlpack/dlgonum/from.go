package dlgonum

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// FromDense returns a view of m. A nil m counts as empty.
func FromDense(m *mat.Dense) dlpack.MutView[float64] {
	if m == nil || m.IsEmpty() {
		return dlpack.Make[float64](0, 0)
	}
	raw := m.RawMatrix()
	return over(raw.Data, []int{raw.Rows, raw.Cols}, []int{raw.Stride, 1})
}

// FromVecDense returns a view of v, of rank 1. A nil v counts as empty.
func FromVecDense(v *mat.VecDense) dlpack.MutView[float64] {
	if v == nil || v.IsEmpty() {
		return dlpack.MutView[float64]{}
	}
	raw := v.RawVector()
	return over(raw.Data, []int{raw.N}, []int{raw.Inc})
}

// FromSymDense returns a view of m with both triangles filled. A nil m counts as empty.
//
// Gonum keeps only the upper triangle up to date. The lower one is not m's to overwrite: it may hold
// the values of a Dense on the same slice, be read-only, or be in use by another goroutine. So the
// view shares m's memory only if that is symmetric already, and is otherwise a copy. Call [Mirror]
// first to be sure of sharing.
func FromSymDense(m *mat.SymDense) dlpack.MutView[float64] {
	if m == nil || m.IsEmpty() {
		return dlpack.Make[float64](0, 0)
	}
	raw := m.RawSymmetric()
	v := over(raw.Data, []int{raw.N, raw.N}, []int{raw.Stride, 1})
	if !isMirrored(raw.Data, raw.N, raw.Stride) {
		v = v.Clone()
		mirror(v.Data(), raw.N, raw.N)
	}
	return v
}

// Mirror copies the upper triangle of m over the lower one, in place. It is the step that completes
// a view after gonum has written it through [SymDense].
func Mirror(m *mat.SymDense) {
	if m != nil {
		raw := m.RawSymmetric()
		mirror(raw.Data, raw.N, raw.Stride)
	}
}

func mirror(data []float64, n, stride int) {
	for i := range n {
		for j := range i {
			data[i*stride+j] = data[j*stride+i]
		}
	}
}

// isMirrored compares bits, so that NaN matches itself and the zeros differ.
func isMirrored(data []float64, n, stride int) bool {
	for i := range n {
		for j := range i {
			if math.Float64bits(data[i*stride+j]) != math.Float64bits(data[j*stride+i]) {
				return false
			}
		}
	}
	return true
}

// FromMatrix returns the elements of m, at rank 2. It shares the memory of a *mat.Dense, of a
// *mat.VecDense, which is a column, and of their transposes. It copies any other matrix. A nil m
// counts as empty.
func FromMatrix(m mat.Matrix) dlpack.MutView[float64] {
	switch m := m.(type) {
	case nil:
		return FromDense(nil)
	case *mat.Dense:
		return FromDense(m)
	case *mat.VecDense:
		v := FromVecDense(m)
		return v.Reshape(v.Size(), min(v.Size(), 1))
	case mat.Transpose:
		return FromMatrix(m.Matrix).Transpose()
	case mat.TransposeVec:
		return FromMatrix(m.Vector).Transpose()
	}
	rows, cols := m.Dims()
	v := dlpack.Make[float64](rows, cols)
	data := v.Data()
	for i := range rows {
		for j := range cols {
			data[i*cols+j] = m.At(i, j)
		}
	}
	return v
}

// over panics on raw data that contradicts its own shape, as gonum itself would on reading it.
func over(data []float64, shape, strides []int) dlpack.MutView[float64] {
	v, err := dlpack.FromStrided(data, 0, shape, strides)
	if err != nil {
		panic(err)
	}
	return v
}

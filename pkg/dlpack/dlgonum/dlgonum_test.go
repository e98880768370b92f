package dlgonum_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlgonum"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func counting(shape ...int) dlpack.MutView[float64] {
	v := dlpack.Make[float64](shape...)
	for i := range v.Data() {
		v.Data()[i] = float64(i)
	}
	return v
}

func assertSame(t *testing.T, v dlpack.MutView[float64], m mat.Matrix) {
	t.Helper()
	rows, cols := m.Dims()
	require.Equal(t, []int{rows, cols}, v.Shape())
	for i := range rows {
		for j := range cols {
			require.Equal(t, m.At(i, j), v.At(i, j))
		}
	}
}

func TestDenseSharesMemoryBothWays(t *testing.T) {
	for name, v := range map[string]dlpack.MutView[float64]{
		"contiguous":      counting(3, 4),
		"row gaps":        counting(4, 5).Slice(0, 1, 4).Slice(1, 1, 3),
		"one column":      counting(1, 4).Transpose(),
		"one row":         counting(4, 1).Transpose(),
		"reversed size 1": counting(1, 3).Step(0, -1),
	} {
		t.Run(name, func(t *testing.T) {
			m := must(dlgonum.Dense(v))
			m.Set(0, 0, -7)
			assertSame(t, v, m)
			back := dlgonum.FromDense(m)
			assertSame(t, back, m)
			assert.Same(t, v.Pointer(), back.Pointer())

			var got, want mat.Dense // BLAS must accept the strides too
			got.Mul(m, m.T())
			packed := mat.NewDense(v.Dim(0), v.Dim(1), v.Clone().Data())
			want.Mul(packed, packed.T())
			assert.Equal(t, want, got)
		})
	}
}

func TestMatrixTakesTransposes(t *testing.T) {
	v := counting(4, 5).Slice(1, 0, 3).Transpose()
	_, err := dlgonum.Dense(v)
	assert.ErrorIs(t, err, dlpack.ErrLayout)

	m := must(dlgonum.Matrix(v.View()))
	assertSame(t, v, m)
	back := dlgonum.FromMatrix(m)
	assertSame(t, back, m)
	assert.Same(t, v.Pointer(), back.Pointer())
}

func TestRefusals(t *testing.T) {
	broadcast := must(dlpack.FromStrided([]float64{1, 2, 3}, 0, []int{2, 2}, []int{0, 1}))
	overlapping := must(dlpack.FromStrided([]float64{1, 2, 3}, 0, []int{2, 2}, []int{1, 1}))
	for want, views := range map[error][]dlpack.MutView[float64]{
		dlpack.ErrLayout: {
			counting(2, 2).Step(0, -1), counting(2, 2).Step(1, -1), counting(2, 4).Step(1, 2), broadcast, overlapping,
		},
		dlpack.ErrShape: {counting(), counting(4), counting(1, 2, 2)},
	} {
		for _, v := range views {
			_, err := dlgonum.Dense(v)
			assert.ErrorIs(t, err, want, "%v", v)
			_, err = dlgonum.SymDense(v)
			assert.ErrorIs(t, err, want, "%v", v)
			m, err := dlgonum.Matrix(v.View())
			assert.ErrorIs(t, err, want, "%v", v)
			assert.True(t, m == nil)
		}
	}
	_, err := dlgonum.SymDense(counting(2, 3))
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = dlgonum.VecDense(counting(2, 1))
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = dlgonum.VecDense(counting(2).Step(0, -1))
	assert.ErrorIs(t, err, dlpack.ErrLayout)
	_, err = dlgonum.VecDense(broadcast.Index(1, 0))
	assert.ErrorIs(t, err, dlpack.ErrLayout)
}

func TestVecDense(t *testing.T) {
	v := counting(3, 2).Index(1, 1)
	vec := must(dlgonum.VecDense(v))
	assert.Equal(t, 35.0, mat.Dot(vec, vec))
	assert.Equal(t, []float64{1, 3, 5}, dlgonum.FromVecDense(vec).Clone().Data())
	for _, m := range []mat.Matrix{vec, vec.T(), vec.TVec()} {
		assertSame(t, dlgonum.FromMatrix(m), m)
		assert.Same(t, v.Pointer(), dlgonum.FromMatrix(m).Pointer())
	}
	single := must(dlpack.FromStrided([]float64{4}, 0, []int{1}, []int{-3}))
	assert.Equal(t, 4.0, mat.Sum(must(dlgonum.VecDense(single))))
}

func TestSymDense(t *testing.T) {
	v := counting(2, 3).Slice(1, 0, 2)
	m := must(dlgonum.SymDense(v))
	assert.Equal(t, []float64{0, 1, 1, 4}, dlgonum.FromSymDense(m).Data())
	assert.Equal(t, 3.0, v.At(1, 0), "the lower triangle may be someone else's")

	m.SetSym(0, 1, math.NaN())
	dlgonum.Mirror(m)
	assert.True(t, math.IsNaN(v.At(1, 0)))
	assert.Same(t, v.Pointer(), dlgonum.FromSymDense(m).Pointer())
}

func TestFromMatrixCopiesOtherKinds(t *testing.T) {
	data := []float64{1, 2, 3, 4}
	matrices := []mat.Matrix{
		mat.NewTriDense(2, mat.Upper, data), mat.NewSymDense(2, data), mat.NewDiagDense(4, data).T(),
	}
	for _, m := range matrices {
		assertSame(t, dlgonum.FromMatrix(m), m)
	}
	assert.Equal(t, []float64{1, 2, 3, 4}, data)
}

func TestEmpty(t *testing.T) {
	assert.Equal(t, &mat.Dense{}, must(dlgonum.Dense(counting(0, 3))))
	assert.Equal(t, &mat.Dense{}, must(dlgonum.Matrix(counting(3, 0).View())))
	assert.Equal(t, &mat.SymDense{}, must(dlgonum.SymDense(counting(0, 0))))
	assert.Equal(t, &mat.VecDense{}, must(dlgonum.VecDense(counting(0))))
	assert.Equal(t, []int{0}, dlgonum.FromVecDense(nil).Shape())
	assert.Equal(t, []int{0, 0}, dlgonum.FromSymDense(&mat.SymDense{}).Shape())
	for _, m := range []mat.Matrix{nil, (*mat.Dense)(nil), &mat.Dense{}, &mat.VecDense{}, &mat.SymDense{}} {
		assert.Equal(t, []int{0, 0}, dlgonum.FromMatrix(m).Shape())
	}
}

func ExampleDense() {
	data := []float64{1, 2, 3, 4}
	v, _ := dlpack.FromSlice(data, 2, 2)
	m, err := dlgonum.Dense(v)
	if err != nil {
		panic(err)
	}
	m.Scale(10, m)
	fmt.Println(data)
	// Output: [10 20 30 40]
}

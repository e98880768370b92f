package builtin

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestZeros(t *testing.T) {
	z, err := Zeros("bfloat16", 2, 0, 3)
	require.NoError(t, err)
	assert.Equal(t, "bfloat16", z.DType().String())
	assert.Equal(t, []int{2, 0, 3}, z.Shape())

	_, err = Zeros("float", 1)
	assert.ErrorIs(t, err, dlpack.ErrDType)
	_, err = Zeros("float32", -1)
	assert.ErrorIs(t, err, dlpack.ErrShape)
}

func TestArangeGivesTheDTypeAskedFor(t *testing.T) {
	for name := range counters {
		a, err := Arange(2, name)
		require.NoError(t, err)
		assert.Equal(t, name, a.DType().String())
	}
}

func TestArangeStopsWhereTheDTypeDoes(t *testing.T) {
	a, err := Arange(128, "int8")
	require.NoError(t, err)
	v, err := dlpack.ViewOf[int8](a)
	require.NoError(t, err)
	assert.Equal(t, []int8{0, 1, 127}, []int8{v.At(0), v.At(1), v.At(127)})

	for _, n := range []int{129, -1} {
		_, err = Arange(n, "int8")
		assert.ErrorIs(t, err, dlpack.ErrShape, n)
	}
	_, err = Arange(1, "float8_e5m2")
	assert.ErrorIs(t, err, dlpack.ErrDType)
}

func TestSolveUndoesMatmul(t *testing.T) {
	a, x := mat.NewDense(2, 2, []float64{2, 1, 0, 4}), mat.NewDense(2, 1, []float64{1, 2})
	b := Matmul(a, x)
	assert.Equal(t, []float64{4, 8}, b.RawMatrix().Data)
	assert.Zero(t, uintptr(unsafe.Pointer(&b.RawMatrix().Data[0]))%64, "JAX copies what is less aligned")

	solved, err := Solve(a, b)
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 2}, solved.RawMatrix().Data)
}

func TestASingularMatrixIsAnError(t *testing.T) {
	ones := mat.NewDense(2, 2, []float64{1, 1, 1, 1})
	_, err := Solve(ones, mat.NewDense(2, 1, []float64{1, 2}))
	assert.ErrorAs(t, err, new(mat.Condition))
}

func TestEmptyMatricesGiveNil(t *testing.T) {
	x, err := Solve(&mat.Dense{}, &mat.Dense{})
	assert.NoError(t, err)
	assert.Nil(t, x)
	assert.Nil(t, Matmul(&mat.Dense{}, &mat.Dense{}))
}

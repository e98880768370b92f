package dlpack_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A model is an array as nothing more than a function of its indices.
type model struct {
	shape []int
	at    func(idx []int) int32
}

// indices lists the indices of a shape in row-major order.
func indices(shape []int) [][]int {
	all := [][]int{{}}
	for _, n := range shape {
		var longer [][]int
		for _, idx := range all {
			for i := range n {
				longer = append(longer, append(slices.Clone(idx), i))
			}
		}
		all = longer
	}
	return all
}

func (m model) values() (values []int32) {
	for _, idx := range indices(m.shape) {
		values = append(values, m.at(idx))
	}
	return values
}

func (m model) remap(axis, n int, position func(int) int) model {
	shape := slices.Clone(m.shape)
	shape[axis] = n
	return model{shape, func(idx []int) int32 {
		idx = slices.Clone(idx)
		idx[axis] = position(idx[axis])
		return m.at(idx)
	}}
}

func rowMajorModel(shape []int, values []int32) model {
	return model{shape, func(idx []int) int32 {
		flat := 0
		for axis, i := range idx {
			flat = flat*shape[axis] + i
		}
		return values[flat]
	}}
}

// isStrided reports whether the values, which are positions in memory, are linear in the indices.
func (m model) isStrided() bool {
	for _, idx := range indices(m.shape) {
		origin := m.at(make([]int, len(idx)))
		want := origin
		for axis, i := range idx {
			unit := make([]int, len(idx))
			unit[axis] = min(i, 1)
			want += int32(i) * (m.at(unit) - origin)
		}
		if m.at(idx) != want {
			return false
		}
	}
	return true
}

// mutate applies one random operation to both a view and its model.
func mutate(t *testing.T, r *rand.Rand, v dlpack.MutView[int32], m model) (dlpack.MutView[int32], model) {
	axis := r.IntN(len(m.shape))
	n := m.shape[axis]
	switch op := r.IntN(5); {
	case op == 0:
		start := r.IntN(n/2 + 1)
		stop := n - r.IntN(n/2+1)
		return v.Slice(axis, start, stop), m.remap(axis, stop-start, func(i int) int { return start + i })
	case op == 1:
		step := 1 + r.IntN(3)
		if r.IntN(2) == 0 {
			return v.Step(axis, step), m.remap(axis, (n+step-1)/step, func(i int) int { return i * step })
		}
		return v.Step(axis, -step), m.remap(axis, (n+step-1)/step, func(i int) int { return n - 1 - i*step })
	case op == 2 && n > 0:
		i := r.IntN(n)
		return v.Index(axis, i), model{slices.Delete(slices.Clone(m.shape), axis, axis+1), func(idx []int) int32 {
			return m.at(slices.Insert(slices.Clone(idx), axis, i))
		}}
	case op == 3 && v.Size() > 0:
		shape := []int{1, 1, 1, 1}[:1+r.IntN(4)]
		for left, factor := v.Size(), 2; left > 1; factor++ {
			for ; left%factor == 0; left /= factor {
				shape[r.IntN(len(shape))] *= factor
			}
		}
		if reshaped := rowMajorModel(shape, m.values()); reshaped.isStrided() {
			return v.Reshape(append([]int{-1}, shape[1:]...)...), reshaped
		}
		require.ErrorIs(t, panicOf(func() { v.Reshape(shape...) }), dlpack.ErrLayout)
	}
	axes, shape := r.Perm(len(m.shape)), make([]int, len(m.shape))
	for i, from := range axes {
		shape[i] = m.shape[from]
	}
	return v.Transpose(axes...), model{shape, func(idx []int) int32 {
		old := make([]int, len(idx))
		for i, from := range axes {
			old[from] = idx[i]
		}
		return m.at(old)
	}}
}

func TestDerivedViewsAgreeWithTheModel(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 1000 {
		shape := []int{1 + r.IntN(6), 1 + r.IntN(6), 1 + r.IntN(4), 1 + r.IntN(3)}[:1+r.IntN(4)]
		base := iota32(shape...)
		v, m := base, rowMajorModel(shape, slices.Clone(base.Data()))
		for steps := r.IntN(6); steps > 0 && v.Rank() > 0; steps-- {
			v, m = mutate(t, r, v, m)
		}
		want := m.values()
		require.Equal(t, m.shape, v.Shape())
		require.Equal(t, want, slices.Collect(v.Values()))
		require.True(t, slices.Equal(want, v.Clone().Data()))
		require.True(t, slices.Equal(want, must(dlpack.ViewOf[int32](must(v.Tensor().Clone()))).Data()))

		data, offset := v.Strided()
		contiguous := true
		for flat, idx := range indices(m.shape) {
			at := offset
			for axis, i := range idx {
				at += i * v.Stride(axis)
			}
			require.True(t, v.At(idx...) == want[flat] && data[at] == want[flat], "%v at %v", v, idx)
			contiguous = contiguous && want[flat] == want[0]+int32(flat)
		}
		require.Equal(t, contiguous, v.IsContiguous())

		filled := slices.Clone(base.Data())
		for _, position := range want {
			filled[position] = -1
		}
		v.Fill(-1)
		require.Equal(t, filled, base.Data())
	}
}

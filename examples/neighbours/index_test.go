package neighbours

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func randomPoints(seed uint64, count, dim int) dlpack.View[float32] {
	random := rand.New(rand.NewPCG(seed, 0))
	points := dlpack.Make[float32](count, dim)
	for i := range points.Data() {
		points.Data()[i] = random.Float32()
	}
	return points.View()
}

func TestSearchMatchesBruteForce(t *testing.T) {
	points, queries := randomPoints(1, 200, 3), randomPoints(2, 25, 3)
	index, err := NewIndex(points)
	require.NoError(t, err)

	for _, k := range []int{1, 7, 200} {
		rows, distances, err := index.Search(queries, k)
		require.NoError(t, err)
		for q, query := range queries.Rows() {
			var all []match
			for row, point := range points.Rows() {
				all = append(all, match{row, squaredDistance(point.Data(), query.Data())})
			}
			slices.SortFunc(all, func(a, b match) int { return cmp.Compare(a.squared, b.squared) })
			for i, want := range all[:k] {
				require.Equal(t, want.row, rows.At(q, i))
				require.Equal(t, float32(math.Sqrt(want.squared)), distances.At(q, i))
			}
		}
	}
}

func TestSearchRefusesBadArguments(t *testing.T) {
	index, err := NewIndex(randomPoints(1, 5, 3))
	require.NoError(t, err)

	_, _, err = index.Search(randomPoints(2, 1, 3), 6)
	assert.ErrorIs(t, err, ErrCount)
	_, _, err = index.Search(randomPoints(2, 1, 4), 1)
	assert.ErrorIs(t, err, dlpack.ErrShape)
}

package pycolumn

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
)

func TestOnlySmallOffsetsSplitAResultIntoChunks(t *testing.T) {
	for isLarge, want := range map[bool][]int{false: {2, 2, 1}, true: {5}} {
		out := newOutput(columnar.TypeOf(reflect.TypeFor[string]()), columnar.Layout{IsLarge: isLarge}, 0)
		out.chunkOffsets = 5
		for range 5 {
			_, err := out.current().Append(slotsOf([]string{"abc"}), 1)
			require.NoError(t, err)
		}
		var lengths []int
		for _, chunk := range out.chunks {
			lengths = append(lengths, chunk.Length)
		}
		assert.Equal(t, want, lengths)
		require.NoError(t, out.Close())
	}
}

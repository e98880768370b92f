//go:build cgo

package dlpacktest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlpacktest"
)

// A spy is a test whose failures are the thing under test.
type spy struct {
	testing.TB
	cleanups []func()
	errors   []string
}

func (s *spy) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *spy) Errorf(format string, args ...any) {
	s.errors = append(s.errors, fmt.Sprintf(format, args...))
}

func (s *spy) finish() []string {
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
	return s.errors
}

func TestLeaksAreReported(t *testing.T) {
	s := &spy{TB: t}
	dlpacktest.NoLeaks(s)
	tensor, released := dlpacktest.Foreign(s, dlpack.Make[int8](2).View())
	managed, err := tensor.Export()
	require.NoError(t, err)
	defer dlpack.Discard(managed)
	tensor.Close()

	assert.False(t, released())
	assert.Equal(t, []string{
		"Tensor(shape=(2,), dtype=int8, device=cpu, closed) was never released",
		"leaked 1 foreign tensor(s): a handle was not closed, or an export of one not deleted",
		"leaked 1 export(s): the deleter never ran",
	}, s.finish())
}

func TestReleasePoisonsAndPasses(t *testing.T) {
	s := &spy{TB: t}
	dlpacktest.NoLeaks(s)
	source, err := dlpack.FromSlice([]uint8{1, 2})
	require.NoError(t, err)
	tensor, released := dlpacktest.Foreign(s, source.View())
	v, err := dlpack.ViewOf[uint8](tensor)
	require.NoError(t, err)
	stale := v.Data()
	assert.Equal(t, []uint8{1, 2}, stale)

	tensor.Close()
	assert.True(t, released())
	assert.Equal(t, []uint8{dlpacktest.Poison, dlpacktest.Poison}, stale)

	empty, _ := dlpacktest.Foreign(s, dlpack.View[float32]{})
	empty.Close()
	assert.Empty(t, s.finish())
}

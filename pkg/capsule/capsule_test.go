package capsule_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	py "github.com/dlpackgo/dlpackgo/pkg/internal/testdata/interpreter"
)

const nameOf = `repr(x).split('"')[1]`

var kinds = map[string]func(*dlpack.Tensor) (*capsule.Object, error){
	"dltensor_versioned": capsule.New,
	"dltensor":           capsule.NewLegacy,
}

func TestAnUnusedCapsuleReleasesItsMemoryOnce(t *testing.T) {
	for name, wrap := range kinds {
		stats := py.Watch(t)
		tensor, releases := py.Foreign(t, 0)
		c, err := wrap(tensor)
		require.NoError(t, err)
		tensor.Close()
		assert.Equal(t, name, py.Text(t, nameOf, c))
		assert.Equal(t, py.Stats{Exports: 1}, stats())
		assert.EqualValues(t, 0, releases.Load())

		c.Close()
		c.Close()
		assert.Equal(t, py.Stats{}, stats())
		assert.EqualValues(t, 1, releases.Load())
	}
}

func TestConsumeTakesTheMemoryFromTheCapsule(t *testing.T) {
	for name, wrap := range kinds {
		stats := py.Watch(t)
		tensor, releases := py.Foreign(t, 0)
		address := tensor.Data()
		c, err := wrap(tensor)
		require.NoError(t, err)
		tensor.Close()

		taken, err := capsule.Consume(c, false)
		require.NoError(t, err)
		assert.Equal(t, address, taken.Data())
		assert.Equal(t, []int{2, 2}, taken.Shape())
		assert.Equal(t, name == "dltensor", taken.ReadOnly())
		assert.Equal(t, "used_"+name, py.Text(t, nameOf, c))
		_, err = capsule.Consume(c, false)
		assert.ErrorContains(t, err, "ValueError: capsule.Consume: the capsule is already used")

		c.Close()
		assert.Equal(t, py.Stats{Imports: 1, Exports: 1}, stats())
		assert.EqualValues(t, 0, releases.Load())
		taken.Close()
		assert.Equal(t, py.Stats{}, stats())
		assert.EqualValues(t, 1, releases.Load())
	}
}

func TestOneOfManyConsumersGetsTheCapsule(t *testing.T) {
	py.Exec(t, "")
	tensor, releases := py.Foreign(t, 0)
	c, err := capsule.New(tensor)
	require.NoError(t, err)
	defer c.Close()
	tensor.Close()

	winners := make(chan *dlpack.Tensor, 8)
	var group sync.WaitGroup
	for range cap(winners) {
		group.Go(func() {
			if taken, err := capsule.Consume(c, false); err == nil {
				winners <- taken
			}
		})
	}
	group.Wait()
	require.Len(t, winners, 1)
	(<-winners).Close()
	assert.EqualValues(t, 1, releases.Load())
}

func TestWhatALegacyCapsuleCannotSayOrIsNoCapsule(t *testing.T) {
	tensor, releases := py.Foreign(t, dlpack.ReadOnly)
	_, err := capsule.NewLegacy(tensor)
	assert.ErrorIs(t, err, dlpack.ErrReadOnly)
	tensor.Close()
	assert.EqualValues(t, 1, releases.Load())

	_, err = capsule.Consume(py.Eval(t, "3", nil), false)
	assert.EqualError(t, err, "TypeError: capsule.Consume: want a DLPack capsule, got <class 'int'>")
}

func TestEachHandleIsOneReference(t *testing.T) {
	py.Exec(t, "import fractions; value = fractions.Fraction(); base = sys.getrefcount(value)")
	references := func() string { return py.Text(t, "sys.getrefcount(value) - base", nil) }
	first := py.Eval(t, "value", nil)
	assert.Equal(t, "fractions.Fraction", first.TypeName())
	assert.Equal(t, "1", references())

	second := first.Retain()
	borrowed := capsule.Borrow(first.Pointer())
	assert.Equal(t, first.Pointer(), second.Pointer())
	assert.Equal(t, "2", references())
	third := capsule.Steal(borrowed.Detach())
	assert.Nil(t, borrowed.Detach())
	assert.Equal(t, "3", references())

	for _, handle := range []*capsule.Object{first, second, third, borrowed, first} {
		handle.Close()
	}
	assert.Equal(t, "0", references())
	assert.Panics(t, func() { first.Pointer() })
}

func TestAnErrorIsTheExceptionItself(t *testing.T) {
	py.Exec(t, "problem = KeyError('k')\ndef fail(): raise problem")
	_, err := py.Try(t, "fail()", nil)
	raised, ok := errors.AsType[*capsule.Error](err)
	require.True(t, ok)
	assert.EqualError(t, err, "KeyError: 'k'")
	assert.Equal(t, "True", py.Text(t, "x is problem and x.__traceback__ is not None", raised.Exception()))
}

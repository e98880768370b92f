package core_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/exchange"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	py "github.com/dlpackgo/dlpackgo/pkg/internal/testdata/interpreter"
)

func pin(size int) *core.Owner {
	owner := new(core.Owner)
	owner.Pin(unsafe.Pointer(&make([]byte, size)[0]), size)
	return owner
}

func awaitNoPins(t *testing.T) {
	require.Eventually(t, func() bool { return core.Pinned() == 0 }, 10*time.Second, time.Millisecond)
}

func TestALoopOfSmallResultsUsesOneSlotAndLeavesNonePinned(t *testing.T) {
	py.Exec(t, "")
	awaitNoPins(t)
	for range 100 {
		owner := pin(64)
		require.EqualValues(t, core.OwnerGoMemory, owner.Kind)
		require.LessOrEqual(t, core.Pinned(), 2) // the timer may be releasing the last spare
		owner.Release()
		require.EqualValues(t, core.OwnerNone, owner.Kind)
	}
	awaitNoPins(t)
}

func TestALargeBufferIsUnpinnedAtOnceAndOnlyOnce(t *testing.T) {
	py.Exec(t, "")
	awaitNoPins(t)
	first, second := pin(1<<20), pin(1<<20)
	assert.Equal(t, 2, core.Pinned())
	first.Release()
	first.Release()
	assert.Equal(t, 1, core.Pinned())
	second.Release()
	assert.Equal(t, 0, core.Pinned())
}

func TestDroppedBuffersAreCollectedUnlessGoHasDoneSo(t *testing.T) {
	py.Exec(t, "")
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const buffers = 40
	collections := func(between func()) int {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range buffers {
			pin(6 << 20).Release()
			between()
		}
		runtime.ReadMemStats(&after)
		return int(after.NumGC - before.NumGC)
	}
	// The timer of an idle process may add one.
	assert.InDelta(t, buffers*6/32, collections(func() {}), 2)
	assert.InDelta(t, buffers, collections(runtime.GC), 1)
}

func TestAnOwnerFromBeforeAForkIsNotReleased(t *testing.T) {
	py.Exec(t, "")
	tensor, releases := py.Foreign(t, 0)
	var ref core.TensorRef
	ref.Own(tensor)
	inherited := ref.Owner
	inherited.Generation++
	inherited.Release()
	assert.EqualValues(t, 0, releases.Load())
	ref.Owner.Release()
	assert.EqualValues(t, 1, releases.Load())
}

func TestATensorRefDescribesATensor(t *testing.T) {
	tensor, _ := py.Foreign(t, dlpack.ReadOnly)
	defer tensor.Close()
	var ref core.TensorRef
	ref.Describe(tensor, make([]int, 4))
	assert.Equal(t, tensor.Data(), ref.First())
	assert.Equal(t, []int{2, 2, 2, 1}, ref.Dims())
	assert.Equal(t, dlpack.ReadOnly, ref.Flags)

	ref.Tensor.Device = dlpack.Device{Type: dlpack.CUDA}
	for _, want := range []dlpack.Stream{{}, dlpack.NoSync, dlpack.StreamHandle(0x70)} {
		ref.SetStream(want)
		got, err := ref.Stream()
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestMemoryFromPythonGoesBackWithoutAPin(t *testing.T) {
	stats := py.Watch(t)
	awaitNoPins(t)
	tensor, err := exchange.Import(py.Eval(t, "b'ab'", nil))
	require.NoError(t, err)
	var ref core.TensorRef
	ref.Own(tensor)
	assert.EqualValues(t, core.OwnerShared, ref.Owner.Kind)
	assert.Equal(t, 0, core.Pinned())
	assert.Equal(t, py.Stats{Imports: 1}, stats())
	ref.Owner.Release()
	assert.Equal(t, py.Stats{}, stats())
}

func TestALongChainOfTensorRefsIsReleasedOnce(t *testing.T) {
	stats := py.Watch(t)
	tensor, releases := py.Foreign(t, 0)
	address := tensor.Data()
	const links = 1000
	var object *capsule.Object
	for range links {
		var err error
		object, err = exchange.Export(tensor)
		require.NoError(t, err)
		tensor.Close()
		c := py.Eval(t, "x.__dlpack__(max_version=(1, 3))", object)
		object.Close()
		tensor, err = exchange.Import(c)
		require.NoError(t, err)
	}
	assert.Equal(t, address, tensor.Data())
	assert.Equal(t, py.Stats{Imports: links, Exports: 1}, stats())
	tensor.Close()
	assert.Equal(t, py.Stats{}, stats())
	assert.EqualValues(t, 1, releases.Load())
}

func TestClassOf(t *testing.T) {
	assert.Equal(t, core.TypeError, core.ClassOf(fmt.Errorf("wrapped: %w", dlpack.ErrDType)))
	assert.Equal(t, core.Refusal, core.ClassOf(core.Errorf(core.Refusal, "%w", dlpack.ErrDType)))
	assert.Empty(t, core.ClassOf(assert.AnError))
}

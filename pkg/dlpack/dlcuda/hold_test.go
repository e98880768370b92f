package dlcuda_test

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlcuda"
)

// scene sets up the test driver, as driver.c describes, and returns the function that ends that.
func scene(t *testing.T, names ...string) func() {
	path := os.Getenv("DLPACKGO_TEST_DRIVER_LOG") + "."
	for _, name := range names {
		require.NoError(t, os.WriteFile(path+name, nil, 0o600))
	}
	return func() {
		for _, name := range names {
			require.NoError(t, os.Remove(path+name))
		}
	}
}

// A pool is another allocator, whose tensors are at addresses that nothing reads.
type pool struct{ made, released atomic.Int64 }

func (p *pool) tensor(bytes int) *dlpack.Tensor {
	layout := dlpack.Layout{DType: dlpack.DTypeOf[byte](), Device: cuda0, Shape: []int{bytes}}
	return must(dlpack.Wrap(uintptr(p.made.Add(1))<<32, bytes, layout, func() { p.released.Add(1) }))
}

func (p *pool) holdTemporary(t *testing.T, stream dlpack.Stream, bytes int) {
	tensor := p.tensor(bytes)
	defer tensor.Close()
	assert.NoError(t, dlpack.Hold(cuda0, stream, tensor))
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, time.Millisecond)
}

func (p *pool) awaitReleases(t *testing.T, n int64) {
	t.Helper()
	eventually(t, func() bool { return p.released.Load() == n })
}

func TestEachStreamReleasesWhatItHasPassed(t *testing.T) {
	calls, p := start(t), new(pool)
	first, second := scene(t, "busy.100"), scene(t, "busy.200")
	p.holdTemporary(t, side, 4)
	p.holdTemporary(t, dlpack.StreamHandle(200), 4)
	p.holdTemporary(t, dlpack.StreamHandle(200), 4)
	assert.Zero(t, p.released.Load())
	second()
	p.awaitReleases(t, 2)
	first()
	p.awaitReleases(t, 3)
	for _, call := range calls() {
		assert.NotContains(t, call, "Synchronize")
	}
}

func TestLaunchHoldsItsTensors(t *testing.T) {
	start(t)
	module := must(dlcuda.Load(0, scalePTX))
	defer module.Close()
	p, finish := new(pool), scene(t, "busy.100")
	x := p.tensor(4)
	cfg := dlcuda.Config{Grid: dlcuda.Dim3{X: 1}, Block: dlcuda.Dim3{X: 1}, Stream: side}
	require.NoError(t, must(module.Kernel("scale")).Launch(cfg, x, float32(2), 1))
	x.Close()
	assert.Zero(t, p.released.Load())
	finish()
	p.awaitReleases(t, 1)
	assert.ErrorIs(t, dlpack.Hold(cuda0, side, x), dlpack.ErrClosed)
}

func TestTheBacklogIsBounded(t *testing.T) {
	for name, c := range map[string]struct{ room, bytes int }{
		"in number":             {1024, 4},
		"in bytes":              {16, 64 << 20},
		"but has room for some": {4, 2 << 30},
	} {
		t.Run(name, func(t *testing.T) {
			start(t)
			p, finish := new(pool), scene(t, "busy.100")
			for range c.room {
				p.holdTemporary(t, side, c.bytes)
			}
			var finishing atomic.Bool
			var wg sync.WaitGroup
			wg.Go(func() {
				p.holdTemporary(t, side, c.bytes)
				assert.True(t, finishing.Load(), "one more waits for the stream")
			})
			time.Sleep(50 * time.Millisecond) // a chance to return too early
			finishing.Store(true)
			finish()
			wg.Wait()
			p.awaitReleases(t, int64(c.room)+1)
		})
	}
}

func TestMemoryThatIsHeldManyTimesCountsOnce(t *testing.T) {
	start(t)
	p, finish := new(pool), scene(t, "busy.100")
	weights := p.tensor(1 << 29)
	for range 100 {
		require.NoError(t, dlpack.Hold(cuda0, side, weights))
	}
	weights.Close()
	finish()
	p.awaitReleases(t, 1)
}

func TestAPanicInAReleaseStopsNoOther(t *testing.T) {
	start(t)
	p, finish := new(pool), scene(t, "busy.100")
	layout := dlpack.Layout{DType: float32Type, Device: cuda0}
	faulty := must(dlpack.Wrap(1<<20, 4, layout, func() { panic("in a release") }))
	require.NoError(t, dlpack.Hold(cuda0, side, faulty))
	faulty.Close()
	p.holdTemporary(t, side, 4)
	finish()
	p.awaitReleases(t, 1)
}

func TestWithoutAnEventHoldWaits(t *testing.T) {
	calls, p := start(t), new(pool)
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "cuEventCreate")
	p.holdTemporary(t, side, 4)
	assert.Equal(t,
		on("0", "cuStreamIsCapturing stream=100", "cuEventCreate flags=2", "cuStreamSynchronize stream=100"), calls())
	assert.EqualValues(t, 1, p.released.Load())
}

func TestALostContextHoldsNothing(t *testing.T) {
	start(t)
	p := new(pool)
	defer scene(t, "busy.100")()
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "cuEventQuery")
	p.holdTemporary(t, side, 4)
	p.awaitReleases(t, 1)
}

func TestHoldsLeaveACaptureAlone(t *testing.T) {
	calls, p := start(t), new(pool)
	finish := scene(t, "busy.200")
	p.holdTemporary(t, dlpack.StreamHandle(200), 4)
	defer scene(t, "capture", "capture.100")()
	p.holdTemporary(t, side, 4)
	assert.EqualValues(t, 1, p.released.Load())
	finish()
	p.awaitReleases(t, 2)
	made := calls()
	assert.NotContains(t, made, "cuEventRecord stream=100")
	assert.NotContains(t, made, "capture invalidated")
}

func TestMemoryDroppedDuringACaptureIsFreedLater(t *testing.T) {
	calls := start(t)
	tensor := must(dlcuda.Make(0, float32Type, side, 1))
	calls()
	end := scene(t, "capture", "capture.blocking")
	tensor.Close()
	assert.Equal(t, on("0", "cuStreamIsCapturing stream=1"), calls())
	end()
	defer must(dlcuda.Make(0, float32Type, side, 1)).Close()
	assert.Equal(t,
		slices.Concat(freeing("0"), on("0", "cuMemAlloc_v2 bytes=4", "cuMemsetD8Async bytes=4 stream=100")), calls())
}

func TestManagedMemoryHasIDZeroOnEveryDevice(t *testing.T) {
	calls := start(t)
	managed, second := dlpack.Device{Type: dlpack.CUDAManaged}, dlpack.StreamHandle(1000)
	tensor := upload(t, dlpack.Device{Type: dlpack.CUDAManaged, ID: 1}, 1, 2)
	assert.Equal(t, managed, tensor.Device())
	assert.Equal(t, managed, must(dlcuda.DeviceOf(tensor.Data())))

	calls()
	require.NoError(t, dlpack.Order(managed, second, dlpack.Stream{}))
	assert.Equal(t, append([]string{"cuStreamGetCtx stream=1000"}, on("1", "cuEventCreate flags=2",
		"cuEventRecord stream=1000", "cuStreamWaitEvent stream=1 after=1000", "cuEventDestroy_v2")...), calls())

	there := tensor.WithStream(second)
	defer there.Close()
	assert.Equal(t, []float32{1, 2}, values(there))
	assert.Equal(t, on("1", "cuStreamSynchronize stream=1000"), calls()[1:4])
}

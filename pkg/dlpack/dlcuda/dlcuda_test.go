package dlcuda_test

import (
	_ "embed"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlcuda"
)

//go:embed testdata/scale.ptx
var scalePTX string

func values(t *dlpack.Tensor) []float32 {
	return must(dlpack.ViewOf[float32](must(t.To(dlpack.Host)))).Data()
}

func upload(t *testing.T, dev dlpack.Device, data ...float32) *dlpack.Tensor {
	tensor := must(must(dlpack.FromSlice(data)).Tensor().To(dev))
	t.Cleanup(func() { tensor.Close() })
	return tensor
}

func ordering(from, to int) []string {
	return on("0", "cuEventCreate flags=2", fmt.Sprint("cuEventRecord stream=", from),
		fmt.Sprint("cuStreamWaitEvent stream=", to, " after=", from), "cuEventDestroy_v2")
}

func freeing(device string) []string {
	return on(device, "cuStreamIsCapturing stream=1", "cuCtxSynchronize", "cuMemFree_v2")
}

func TestMakeZeroesAndFreesAfterAllWork(t *testing.T) {
	calls := start(t)
	tensor := must(dlcuda.Make(1, float32Type, side, 2, 3))
	assert.Equal(t, on("1", "cuMemAlloc_v2 bytes=24", "cuMemsetD8Async bytes=24 stream=100"), calls())
	assert.Equal(t, []any{cuda1, side}, []any{tensor.Device(), tensor.Stream()})

	assert.Equal(t, make([]float32, 6), values(tensor))
	assert.Equal(t, on("1", "cuMemcpyDtoHAsync_v2 bytes=24 stream=100", "cuStreamSynchronize stream=100"), calls())

	managed := must(tensor.Export())
	tensor.Close()
	assert.Empty(t, calls())
	dlpack.Discard(managed)
	assert.Equal(t, freeing("1"), calls())
}

func TestEmptyTensorsTouchNoMemory(t *testing.T) {
	calls := start(t)
	tensor := must(dlcuda.Make(0, float32Type, side, 3, 0))
	clone := must(tensor.Clone())
	assert.Equal(t, []int{3, 0}, must(clone.To(dlpack.Host)).Shape())
	clone.Close()
	tensor.Close()
	assert.Equal(t, slices.Concat(on("0"), on("0")), calls())
}

func TestMakeRefusals(t *testing.T) {
	start(t)
	fail := func(device int, dt dlpack.DType, stream dlpack.Stream, shape ...int) error {
		_, err := dlcuda.Make(device, dt, stream, shape...)
		return err
	}
	assert.ErrorIs(t, fail(2, float32Type, side), dlpack.ErrDevice)
	assert.ErrorIs(t, fail(1<<32, float32Type, side), dlpack.ErrDevice)
	assert.ErrorIs(t, fail(0, dlpack.DType{}, side), dlpack.ErrDType)
	assert.ErrorIs(t, fail(0, float32Type, dlpack.NoSync), dlpack.ErrStream)
	assert.ErrorIs(t, fail(0, float32Type, side, -1), dlpack.ErrShape)
	assert.ErrorIs(t, fail(0, float32Type, side, 1<<40), dlpack.ErrNoMemory)
	assert.ErrorIs(t, fail(0, float32Type, side, 1<<40, 1<<40), dlpack.ErrNoMemory)
}

func TestFailuresCleanUp(t *testing.T) {
	calls := start(t)
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "cuMemsetD8Async")
	_, err := dlcuda.Make(0, float32Type, side)
	assert.ErrorIs(t, err, dlpack.ErrDevice)
	assert.Equal(t, slices.Concat(on("0", "cuMemAlloc_v2 bytes=4", "cuMemsetD8Async bytes=4 stream=100"),
		freeing("0")), calls())

	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "cuEventRecord")
	assert.ErrorContains(t, dlpack.Order(cuda0, side, dlpack.Stream{}), "cuEventRecord failed")
	assert.Equal(t, on("0", "cuEventCreate flags=2", "cuEventRecord stream=100", "cuEventDestroy_v2"), calls())

	tensor := upload(t, cuda0, 1)
	calls()
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "cuCtxSynchronize")
	tensor.Close()
	assert.Equal(t, on("0", "cuStreamIsCapturing stream=1", "cuCtxSynchronize"), calls(),
		"memory that may be in use is not freed")
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "")
	require.NoError(t, dlcuda.Synchronize(0, side))
	assert.Equal(t, slices.Concat(on("0", "cuStreamSynchronize stream=100"), freeing("0")), calls())
}

func TestOrder(t *testing.T) {
	calls := start(t)
	none, perThread := dlpack.Stream{}, dlpack.StreamHandle(2)
	for _, c := range []struct {
		from, to dlpack.Stream
		want     []string
	}{
		{side, dlpack.StreamHandle(200), ordering(100, 200)},
		{none, side, ordering(1, 100)},
		{side, none, ordering(100, 1)},
		{perThread, side, ordering(1, 100)},
		{side, perThread, ordering(100, 1)},
		{perThread, none, []string{}},
		{dlpack.NoSync, side, on("0", "cuCtxSynchronize")},
	} {
		for _, dev := range []dlpack.Device{cuda0, {Type: dlpack.CUDAManaged}} {
			require.NoError(t, dlpack.Order(dev, c.from, c.to))
			got := calls()
			if dev != cuda0 && len(got) > 0 {
				assert.Contains(t, got[0], "Get", "managed memory's context is asked for")
				got = got[1:]
			}
			assert.Equal(t, c.want, got, "from %v to %v", c.from, c.to)
		}
	}
	assert.ErrorIs(t, dlpack.Order(cuda0, side, dlpack.StreamObject("queue")), dlpack.ErrStream)
}

func TestCopiesBetweenDevices(t *testing.T) {
	calls := start(t)
	tensor := upload(t, cuda0, 1, 2, 3)
	assert.Equal(t,
		on("0", "cuMemAlloc_v2 bytes=12", "cuMemcpyHtoDAsync_v2 bytes=12 stream=1", "cuStreamSynchronize stream=1"),
		calls())

	unsynced := tensor.WithStream(dlpack.NoSync)
	defer unsynced.Close()
	clone := must(unsynced.Clone())
	defer clone.Close()
	assert.Equal(t, slices.Concat(on("0", "cuCtxSynchronize"),
		on("0", "cuMemAlloc_v2 bytes=12", "cuMemcpyDtoDAsync_v2 bytes=12 stream=1", "cuStreamSynchronize stream=1")),
		calls())
	assert.Equal(t, dlpack.Stream{}, clone.Stream())
	assert.NotEqual(t, tensor.Data(), clone.Data())

	for _, dev := range []dlpack.Device{cuda1, {Type: dlpack.CUDAManaged}} {
		moved := must(clone.To(dev))
		assert.Equal(t, dev, moved.Device())
		assert.Equal(t, dev, must(dlcuda.DeviceOf(moved.Data()+4)))
		assert.Equal(t, []float32{1, 2, 3}, values(moved))
		moved.Close()
	}
	_, err := tensor.To(dlpack.Device{Type: dlpack.ROCm})
	assert.ErrorIs(t, err, dlpack.ErrDevice)
	_, err = dlcuda.DeviceOf(0)
	assert.ErrorIs(t, err, dlpack.ErrDevice)
}

func TestStridedCopies(t *testing.T) {
	start(t)
	base := upload(t, cuda0, 0, 1, 2, 3, 4, 5, 6)
	strided := must(dlpack.Wrap(base.Data(), base.NBytes(), dlpack.Layout{
		DType: float32Type, Device: cuda0, Shape: []int{2, 3}, Strides: []int{1, -2},
		ByteOffset: 20, Flags: dlpack.ReadOnly,
	}, nil))
	defer strided.Close()
	want := []float32{5, 3, 1, 6, 4, 2}
	assert.Equal(t, want, values(strided))

	clone := must(strided.Clone())
	defer clone.Close()
	assert.Equal(t, "Tensor(shape=(2, 3), dtype=float32, device=cuda:0)", clone.String())
	assert.Equal(t, want, values(clone))

	transposed := must(must(dlpack.FromSlice(want, 2, 3)).Transpose().Tensor().To(cuda0))
	defer transposed.Close()
	assert.Equal(t, []float32{5, 6, 3, 4, 1, 2}, values(transposed))
}

func TestGoroutinesKeepTheirContext(t *testing.T) {
	start(t)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			for range 20 {
				tensor := must(dlcuda.Make(i%2, float32Type, side, 4))
				runtime.Gosched()
				assert.Equal(t, tensor.Device(), must(dlcuda.DeviceOf(tensor.Data())))
				assert.Equal(t, make([]float32, 4), values(tensor))
				tensor.Close()
			}
		})
	}
	wg.Wait()
}

func TestLaunch(t *testing.T) {
	calls := start(t)
	module := must(dlcuda.Load(0, scalePTX))
	kernel := must(module.Kernel("scale"))
	assert.Equal(t, slices.Concat(on("0", "cuModuleLoadDataEx"), on("0", "cuModuleGetFunction name=scale")), calls())
	x, elsewhere := upload(t, cuda0, 1, 2, 3), upload(t, cuda1, 1)
	calls()

	launch := func(stream int) []string {
		const call = "cuLaunchKernel name=scale grid=2,3,1 block=32,1,1 shared=16 stream=%d args=%#x,0x40000000,0x3"
		return on("0", fmt.Sprintf(call, stream, x.Data()))
	}
	cfg := dlcuda.Config{Grid: dlcuda.Dim3{X: 2, Y: 3}, Block: dlcuda.Dim3{X: 32}, SharedBytes: 16}
	require.NoError(t, kernel.Launch(cfg, x, float32(2), uint32(3)))
	assert.Equal(t, launch(1), calls())
	cfg.Stream = side
	require.NoError(t, kernel.Launch(cfg, x, float32(2), 3))
	assert.Equal(t, slices.Concat(ordering(1, 100), launch(100), ordering(100, 1)), calls())

	assert.NoError(t, kernel.Launch(dlcuda.Config{Block: cfg.Block}, x, float32(2), 0))
	assert.ErrorIs(t, kernel.Launch(dlcuda.Config{Grid: cfg.Grid}), dlpack.ErrShape)
	assert.ErrorIs(t, kernel.Launch(dlcuda.Config{Grid: dlcuda.Dim3{X: 1 << 32}, Block: cfg.Block}), dlpack.ErrShape)
	assert.ErrorIs(t, kernel.Launch(cfg, elsewhere), dlpack.ErrDevice)
	assert.ErrorIs(t, kernel.Launch(cfg, dlpack.Make[float32](1).Tensor()), dlpack.ErrDevice)
	assert.ErrorIs(t, kernel.Launch(cfg, (*dlpack.Tensor)(nil)), dlpack.ErrClosed)
	assert.ErrorIs(t, kernel.Launch(cfg, "text"), dlpack.ErrDType)
	assert.ErrorIs(t, kernel.Launch(cfg, nil), dlpack.ErrDType)
	assert.Empty(t, calls())

	require.NoError(t, module.Close())
	require.NoError(t, module.Close())
	assert.Equal(t, on("0", "cuCtxSynchronize", "cuModuleUnload"), calls())
	assert.ErrorIs(t, kernel.Launch(cfg), dlpack.ErrClosed)
}

func TestLoadFailures(t *testing.T) {
	_, err := dlcuda.Load(0, "nonsense")
	assert.EqualError(t, err, "cuModuleLoadDataEx failed with CUDA_ERROR_INVALID_PTX (218): missing .version directive")
	module := must(dlcuda.Load(0, scalePTX))
	defer module.Close()
	_, err = module.Kernel("sca")
	assert.EqualError(t, err, `kernel "sca": cuModuleGetFunction failed with CUDA_ERROR_NOT_FOUND (500)`)
}

func ExampleMake() {
	onDevice, err := dlcuda.Make(0, dlpack.DTypeOf[int32](), dlpack.Stream{}, 3)
	if err != nil {
		panic(err)
	}
	defer onDevice.Close()

	onHost, err := onDevice.To(dlpack.Host)
	if err != nil {
		panic(err)
	}
	v, _ := dlpack.ViewOf[int32](onHost)
	fmt.Println(onDevice.Device(), v.Data())
	// Output: cuda:0 [0 0 0]
}

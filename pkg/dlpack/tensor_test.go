package dlpack_test

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlpacktest"
)

func TestZeros(t *testing.T) {
	tensor := must(dlpack.Zeros(float32Type, 2, 3))
	assert.Equal(t, "Tensor(shape=(2, 3), dtype=float32, device=cpu)", tensor.String())
	assert.Equal(t, []int{2, 3, 3, 6, 24},
		[]int{tensor.Rank(), tensor.Dim(1), tensor.Stride(0), tensor.Size(), tensor.NBytes()})
	assert.Nil(t, tensor.Owner())
	assert.Zero(t, tensor.Data()%64)
	assert.Equal(t, make([]float32, 6), must(dlpack.ViewOf[float32](tensor)).Data())
	assert.ErrorIs(t, panicOf(func() { tensor.Dim(2) }), dlpack.ErrShape)

	tensor.Shape()[0], tensor.Strides()[0] = 9, 9
	layout := dlpack.Layout{DType: float32Type, Device: dlpack.Host, Shape: []int{2, 3}, Strides: []int{3, 1}}
	assert.Equal(t, layout, tensor.Layout())

	assert.Equal(t, 3, must(dlpack.Zeros(float4Type, 5)).NBytes())
	assert.Equal(t, 1, must(dlpack.Zeros(float32Type)).Size())
	assert.Zero(t, must(dlpack.Zeros(float32Type, 3, 0)).Data())
}

func TestImpossibleAllocationsAreErrors(t *testing.T) {
	for want, shapes := range map[error][][]int{
		dlpack.ErrNoMemory: {{1 << 45}, {1 << 60}, {math.MaxInt}, {1 << 32, 1 << 32}, {0, 1 << 62, 1 << 62}},
		dlpack.ErrShape:    {{-1}, {0, -1}, make([]int, 65)},
	} {
		for _, shape := range shapes {
			_, err := dlpack.Zeros(float32Type, shape...)
			assert.ErrorIs(t, err, want, "%v", shape)
			assert.ErrorIs(t, panicOf(func() { dlpack.Make[float32](shape...) }), want, "%v", shape)
		}
	}
	_, err := dlpack.Zeros(dlpack.DType{}, 1)
	assert.ErrorIs(t, err, dlpack.ErrDType)

	huge := must(dlpack.FromStrided([]float32{1}, 0, []int{1 << 45}, []int{0}))
	_, err = huge.Tensor().Clone()
	assert.ErrorIs(t, err, dlpack.ErrNoMemory)
}

func TestWrapRefusesAndReleases(t *testing.T) {
	dlpacktest.NoLeaks(t)
	for message, l := range map[string]dlpack.Layout{
		"differ in rank":  {Shape: []int{2, 2}, Strides: []int{1}},
		"bytes 0 to 20":   {Shape: []int{5}},
		"bytes 4 to 20":   {Shape: []int{4}, ByteOffset: 4},
		"bytes -4 to 4":   {Shape: []int{2}, Strides: []int{-1}},
		"bytes 0 to 36":   {Shape: []int{2}, Strides: []int{8}},
		"negative extent": {Shape: []int{-1}},
	} {
		l.DType = float32Type
		releases := 0
		_, err := dlpack.Wrap(fakeAddress, 16, l, func() { releases++ })
		assert.ErrorIs(t, err, dlpack.ErrShape, message)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, 1, releases, message)

		_, err = dlpack.WrapBytes(make([]byte, 16), l)
		assert.ErrorContains(t, err, message)
	}
	_, err := dlpack.Wrap(fakeAddress, -1, dlpack.Layout{DType: float32Type}, nil)
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = dlpack.WrapBytes(nil, dlpack.Layout{DType: float32Type})
	assert.ErrorIs(t, err, dlpack.ErrShape)
	_, err = dlpack.WrapBytes(make([]byte, 4), dlpack.Layout{DType: float32Type, Device: cuda0})
	assert.ErrorIs(t, err, dlpack.ErrDevice)
}

type counter struct{ atomic.Int32 }

func (c *counter) Release() { c.Add(1) }

func TestAdopt(t *testing.T) {
	dlpacktest.NoLeaks(t)
	owner := new(counter)
	d := describe(fakeAddress, float32Type, []int{2, 3, 4}, nil)
	tensor := must(dlpack.Adopt(d, dlpack.ReadOnly, owner))
	assert.Same(t, owner, tensor.Owner())
	assert.Equal(t, []int{12, 4, 1}, tensor.Strides())
	tensor.Close()
	assert.EqualValues(t, 1, owner.Load())

	assert.Equal(t, 1.0, testing.AllocsPerRun(10, func() { must(dlpack.Adopt(d, 0, owner)).Close() }))

	d.Data = 0
	for _, bad := range []*dlpack.Descriptor{d, nil} {
		owner := new(counter)
		_, err := dlpack.Adopt(bad, 0, owner)
		assert.ErrorIs(t, err, dlpack.ErrMalformed)
		assert.EqualValues(t, 1, owner.Load())
	}
}

func TestClosedHandle(t *testing.T) {
	tensor, releases := foreign(t, []int32{1, 2}, dlpack.Layout{Shape: []int{2}})
	kept := tensor.Retain()
	for range 3 {
		assert.NoError(t, tensor.Close())
	}
	assert.Equal(t, []any{true, false, 0}, []any{tensor.Closed(), kept.Closed(), *releases})
	assert.Equal(t, "Tensor(shape=(2,), dtype=int32, device=cpu, closed)", tensor.String())

	for _, closed := range []*dlpack.Tensor{tensor, nil, {}} {
		assert.NoError(t, closed.Close())
		assert.ErrorIs(t, panicOf(func() { closed.Retain() }), dlpack.ErrClosed)
		assert.ErrorIs(t, panicOf(func() { closed.Data() }), dlpack.ErrClosed)
		_, err := closed.Clone()
		assert.ErrorIs(t, err, dlpack.ErrClosed)
		_, err = dlpack.ViewOf[int32](closed)
		assert.ErrorIs(t, err, dlpack.ErrClosed)
	}
	kept.Close()
	assert.Equal(t, 1, *releases)
}

func TestTheCollectorNeverReleases(t *testing.T) {
	owner := new(counter)
	before := dlpack.Live().Foreign
	must(dlpack.Adopt(describe(fakeAddress, float32Type, nil, nil), 0, owner))
	for range 3 {
		runtime.GC()
		runtime.Gosched()
	}
	assert.Zero(t, owner.Load())
	assert.Equal(t, before+1, dlpack.Live().Foreign)
}

func TestCloneRacesWithClose(t *testing.T) {
	dlpacktest.NoLeaks(t)
	for range 200 {
		tensor, releases := foreign(t, []int32{1, 2, 3}, dlpack.Layout{Shape: []int{3}})
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				if clone, err := tensor.Clone(); err == nil {
					assert.Equal(t, []int32{1, 2, 3}, must(dlpack.ViewOf[int32](clone)).Data())
				} else {
					assert.ErrorIs(t, err, dlpack.ErrClosed)
				}
				tensor.Close()
			})
		}
		wg.Wait()
		require.Equal(t, 1, *releases)
	}
}

func TestCloneIsRowMajorWritableGoMemory(t *testing.T) {
	tensor, _ := foreign(t, []int32{0, 1, 2, 3, 4, 5}, dlpack.Layout{
		Device: dlpack.Device{Type: dlpack.CUDAHost}, Shape: []int{3, 2}, Strides: []int{-1, 3}, ByteOffset: 8,
		Flags: dlpack.ReadOnly,
	})
	clone := must(tensor.Clone())
	tensor.Close()
	assert.Equal(t, "Tensor(shape=(3, 2), dtype=int32, device=cpu)", clone.String())
	assert.Equal(t, []int32{2, 5, 1, 4, 0, 3}, must(dlpack.MutViewOf[int32](clone)).Data())
}

func TestCloneOfSubByteElements(t *testing.T) {
	for flags, want := range map[dlpack.Flags][]byte{
		0:                    {0x45, 0x03},
		dlpack.SubBytePadded: {0x65, 0x43, 0x21},
	} {
		l := dlpack.Layout{DType: float4Type, Shape: []int{3}, Strides: []int{-1}, ByteOffset: 2, Flags: flags}
		clone := must(must(dlpack.WrapBytes([]byte{0x21, 0x43, 0x65}, l)).Clone())
		assert.Equal(t, flags, clone.Flags())

		got := make([]byte, clone.NBytes())
		bytes, shape := dlpack.DTypeOf[byte](), []int{len(got)}
		to, from := describe(address(got), bytes, shape, nil), describe(clone.Data(), bytes, shape, nil)
		require.NoError(t, dlpack.Copy(to, from, 0))
		assert.Equal(t, want, got)
		clone.Close()
	}
}

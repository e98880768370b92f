//go:build cgo

package dlpack_test

import (
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlpacktest"
	"github.com/dlpackgo/dlpackgo/tests/cpeer"
)

type versioned struct {
	major, minor     uint32
	context, deleter uintptr
	flags            dlpack.Flags
	tensor           dlpack.Descriptor
}

type legacy struct {
	tensor           dlpack.Descriptor
	context, deleter uintptr
}

func produce(t *testing.T) cpeer.Producer {
	dlpacktest.NoLeaks(t)
	p := cpeer.Produce()
	t.Cleanup(p.Free)
	return p
}

// The Python tests, which have torch, compile the same file against the upstream header.
func TestHeaderLayout(t *testing.T) {
	out, err := exec.Command("cc", "-fsyntax-only", "testdata/layout.c").CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestImportSharesMemoryAndDeletesOnce(t *testing.T) {
	p := produce(t)
	tensor := must(dlpack.Import(p.Versioned()))
	*(*versioned)(p.Versioned()).tensor.Shape = 99 // as torch does to an export on t_()
	assert.Equal(t, []int{2, 3}, tensor.Shape())

	must(dlpack.MutViewOf[float32](tensor)).Set(42, 1, 0)
	assert.Equal(t, []float32{0, 1, 2, 42, 4, 5}, p.Values())

	kept := tensor.Retain()
	tensor.Close()
	tensor.Close()
	assert.Equal(t, 0, p.Deletes())
	kept.Close()
	assert.Equal(t, 1, p.Deletes())
}

func TestImportRefusalsStillDelete(t *testing.T) {
	for message, spoil := range map[string]func(*versioned){
		"version 2.3":   func(v *versioned) { v.major = 2 },
		"version 0.3":   func(v *versioned) { v.major = 0 },
		"negative rank": func(v *versioned) { v.tensor.NDim = -1 },
		"null data":     func(v *versioned) { v.tensor.Data = 0 },
	} {
		t.Run(message, func(t *testing.T) {
			p := produce(t)
			spoil((*versioned)(p.Versioned()))
			_, err := dlpack.Import(p.Versioned())
			assert.ErrorIs(t, err, dlpack.ErrMalformed)
			assert.ErrorContains(t, err, message)
			assert.Equal(t, 1, p.Deletes())
		})
	}
	p := produce(t)
	(*legacy)(p.Legacy()).tensor.Shape = nil
	_, err := dlpack.ImportLegacy(p.Legacy(), true)
	assert.ErrorIs(t, err, dlpack.ErrMalformed)
	assert.Equal(t, 1, p.Deletes())

	_, err = dlpack.Import(nil)
	assert.ErrorIs(t, err, dlpack.ErrMalformed)
	_, err = dlpack.ImportLegacy(nil, false)
	assert.ErrorIs(t, err, dlpack.ErrMalformed)
}

func TestImportTakesNewerMinorNullStridesAndNullDeleter(t *testing.T) {
	p := produce(t)
	v := (*versioned)(p.Versioned())
	v.minor = 99
	v.tensor.Strides = nil
	v.deleter = 0
	v.flags = dlpack.ReadOnly | dlpack.IsCopied
	tensor := must(dlpack.Import(p.Versioned()))
	assert.Equal(t, []int{3, 1}, tensor.Strides())
	assert.Equal(t, dlpack.ReadOnly|dlpack.IsCopied, tensor.Flags())

	again := must(tensor.Export())
	assert.Equal(t, dlpack.ReadOnly, (*versioned)(again).flags, "shared memory is nobody's private copy")
	dlpack.Discard(again)
	tensor.Close()
	assert.Equal(t, 0, p.Deletes())
}

func TestLegacyReadOnlyRules(t *testing.T) {
	p := produce(t)
	tensor := must(dlpack.ImportLegacy(p.Legacy(), false))
	assert.True(t, tensor.ReadOnly())
	managed := must(tensor.ExportLegacy())
	tensor.Close()
	assert.Equal(t, 15.0, cpeer.Sum(managed))
	dlpack.DiscardLegacy(managed)
	assert.Equal(t, 1, p.Deletes())

	writable := must(dlpack.ImportLegacy(produce(t).Legacy(), true))
	defer writable.Close()
	assert.False(t, writable.ReadOnly())
	narrowed := must(dlpack.ViewOf[float32](writable)).Tensor()
	defer narrowed.Close()
	_, err := narrowed.ExportLegacy()
	assert.ErrorIs(t, err, dlpack.ErrReadOnly)

	padded := must(dlpack.WrapBytes([]byte{1}, dlpack.Layout{DType: float4Type, Flags: dlpack.SubBytePadded}))
	_, err = padded.ExportLegacy()
	assert.ErrorIs(t, err, dlpack.ErrLayout)
}

func TestExportDescribesTheTensor(t *testing.T) {
	dlpacktest.NoLeaks(t)
	data := []float32{1, 2, 3, 4, 5, 6}
	view := must(dlpack.FromSlice(data, 2, 3)).Step(1, -2)
	managed := must(view.Tensor().Export())
	defer dlpack.Discard(managed)

	v := (*versioned)(managed)
	assert.Equal(t, [2]uint32{1, 3}, [2]uint32{v.major, v.minor})
	assert.Equal(t, address(data[2:]), v.tensor.Data)
	assert.Equal(t, []int64{2, 2}, unsafe.Slice(v.tensor.Shape, v.tensor.NDim))
	assert.Equal(t, []int64{3, -2}, unsafe.Slice(v.tensor.Strides, v.tensor.NDim))
	assert.Equal(t, 14.0, cpeer.Sum(unsafe.Pointer(&v.tensor)))
}

func TestExportFoldsTheOffsetOnlyIntoAddresses(t *testing.T) {
	for _, c := range []struct {
		device       dlpack.DeviceType
		n            int
		data, offset uint64
	}{
		{dlpack.CUDA, 2, fakeAddress + 8, 0},
		{dlpack.Vulkan, 2, fakeAddress, 8},
		{99, 2, fakeAddress, 8},
		{dlpack.CPU, 0, 0, 0},
	} {
		dev := dlpack.Device{Type: c.device, ID: 3}
		l := dlpack.Layout{DType: float32Type, Device: dev, Shape: []int{c.n}, ByteOffset: 8}
		tensor := must(dlpack.Wrap(fakeAddress, 16, l, nil))
		managed := must(tensor.Export())
		d := (*versioned)(managed).tensor
		assert.Equal(t, []any{dev, c.data, c.offset}, []any{d.Device, uint64(d.Data), d.ByteOffset})
		dlpack.Discard(managed)
		tensor.Close()
	}
}

func TestExportRoundTripsEveryRank(t *testing.T) {
	dlpacktest.NoLeaks(t)
	shape := []int{}
	for range dlpack.MaxRank + 1 {
		tensor := must(dlpack.Zeros(float32Type, shape...))
		back := must(dlpack.Import(must(tensor.Export())))
		assert.Equal(t, tensor.Layout(), back.Layout())
		assert.Equal(t, tensor.Data(), back.Data())
		back.Close()
		shape = append(shape, 1+len(shape)/60)
	}
}

func TestGoMemoryLivesUntilTheLastDeleter(t *testing.T) {
	dlpacktest.NoLeaks(t)
	before := dlpack.Live().Exports
	view := ones[float32](1000)
	memory := weak.Make(view.Pointer())
	tensor := view.Tensor()
	first, second := must(tensor.Export()), must(tensor.ExportLegacy())
	tensor.Close()
	_, err := tensor.Export()
	assert.ErrorIs(t, err, dlpack.ErrClosed)
	assert.Equal(t, before+2, dlpack.Live().Exports)

	cpeer.DeleteOnNewThread(first)
	runtime.GC()
	assert.NotNil(t, memory.Value())
	assert.Equal(t, 1000.0, cpeer.Sum(second))

	dlpack.DiscardLegacy(second)
	runtime.GC()
	assert.Nil(t, memory.Value())
}

func TestDeleterTrustsNoPublicField(t *testing.T) {
	p := produce(t)
	tensor := must(dlpack.Import(p.Versioned()))
	managed := must(tensor.Export())
	tensor.Close()

	cpeer.DeleteNull(managed)
	dlpack.Discard(nil)
	dlpack.DiscardLegacy(nil)
	assert.Equal(t, 0, p.Deletes())

	v := (*versioned)(managed)
	*v = versioned{deleter: v.deleter, context: 0xdead, tensor: dlpack.Descriptor{NDim: -1}}
	dlpack.Discard(managed)
	assert.Equal(t, 1, p.Deletes())
}

func TestDeleterStaysOutOfGoInAForkedChild(t *testing.T) {
	p := produce(t)
	tensor := must(dlpack.Import(p.Versioned()))
	managed := must(tensor.Export())
	tensor.Close()

	deleted, ok := p.DeleteInChild(managed)
	require.True(t, ok)
	assert.False(t, deleted, "only Go can reach the producer's deleter")
	dlpack.Discard(managed)
	assert.Equal(t, 1, p.Deletes())
}

func TestChainedExportsFromManyGoroutines(t *testing.T) {
	p := produce(t)
	tensor := must(dlpack.Import(p.Versioned()))
	var wg sync.WaitGroup
	for range 8 {
		own := tensor.Retain()
		wg.Go(func() {
			defer own.Close()
			for range 200 {
				// Closing the outer tensor re-enters Go from inside a deleter.
				inner := must(dlpack.Import(must(own.Export())))
				outer := must(dlpack.ImportLegacy(must(inner.ExportLegacy()), true))
				inner.Close()
				assert.Equal(t, float32(5), must(dlpack.ViewOf[float32](outer)).At(1, 2))
				outer.Close()
			}
		})
	}
	tensor.Close()
	wg.Wait()
	assert.Equal(t, 1, p.Deletes())
}

func BenchmarkExport(b *testing.B) {
	tensor := dlpack.Make[float32](16).Tensor()
	b.ReportAllocs()
	for b.Loop() {
		dlpack.Discard(must(tensor.Export()))
	}
}

package dlpack_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestParseStream(t *testing.T) {
	for device, want := range map[dlpack.DeviceType][]string{
		// The streams -2, -1, 0, 1, 2 and 3.
		dlpack.CPU:         {"", "", "", "", "", ""},
		dlpack.CUDAHost:    {"", "", "", "", "", ""},
		dlpack.CUDA:        {"", "no-sync", "", "default", "0x2", "0x3"},
		dlpack.CUDAManaged: {"", "no-sync", "", "default", "0x2", "0x3"},
		dlpack.ROCm:        {"", "no-sync", "default", "", "", "0x3"},
		dlpack.OneAPI:      {"", "no-sync", "default", "0x1", "0x2", "0x3"},
	} {
		for i, name := range want {
			dev, n := dlpack.Device{Type: device}, int64(i-2)
			s, err := dlpack.ParseStream(dev, n)
			if name == "" {
				assert.ErrorIs(t, err, dlpack.ErrStream, "%v %d", dev, n)
				continue
			}
			require.NoError(t, err)
			assert.Equal(t, name, s.String())
			assert.Equal(t, name == "default", s == dlpack.Stream{})
			back, ok := s.Number(dev)
			assert.Equal(t, []any{n, device != dlpack.OneAPI || n != 0}, []any{back, ok}, "%v %d", dev, n)
		}
	}
}

func TestStreamValues(t *testing.T) {
	queue := new(int)
	s := dlpack.StreamObject(queue)
	assert.True(t, s == dlpack.StreamObject(queue) && s != dlpack.StreamObject(new(int)))
	assert.Same(t, queue, s.Object())
	assert.Nil(t, dlpack.NoSync.Object())
	assert.Equal(t, uintptr(7), dlpack.StreamHandle(7).Handle())
	assert.ErrorIs(t, panicOf(func() { dlpack.StreamObject([]int{}) }), dlpack.ErrStream)

	_, ok := s.Number(cuda0)
	assert.False(t, ok)
	_, ok = dlpack.NoSync.Number(dlpack.Host)
	assert.False(t, ok)
}

type recorder struct{ calls []string }

func (r *recorder) Order(dev dlpack.Device, from, to dlpack.Stream) error {
	r.calls = append(r.calls, fmt.Sprint("order ", dev, from, to))
	return nil
}

type copier struct{ recorder }

func (c *copier) Copy(src *dlpack.Tensor, to dlpack.Device) (*dlpack.Tensor, error) {
	c.calls = append(c.calls, fmt.Sprint("copy ", src.Device(), src.Stream(), to))
	return dlpack.Zeros(src.DType())
}

func TestOrder(t *testing.T) {
	side, none := dlpack.StreamHandle(16), dlpack.Stream{}
	assert.NoError(t, dlpack.Order(dlpack.Host, side, none))
	assert.NoError(t, dlpack.Order(cuda0, side, side))
	assert.NoError(t, dlpack.Order(cuda0, side, dlpack.NoSync))
	assert.NoError(t, dlpack.Order(cuda0, dlpack.StreamHandle(1), none))
	assert.ErrorIs(t, dlpack.Order(cuda0, side, none), dlpack.ErrStream)
	assert.ErrorIs(t, dlpack.Order(cuda0, dlpack.NoSync, none), dlpack.ErrStream)

	backend := new(recorder)
	dlpack.RegisterBackend(dlpack.CUDA, backend)
	defer dlpack.RegisterBackend(dlpack.CUDA, nil)
	assert.NoError(t, dlpack.Order(cuda0, side, side))
	assert.NoError(t, dlpack.Order(cuda0, side, none))
	assert.NoError(t, dlpack.Order(cuda0, dlpack.NoSync, side))
	assert.Equal(t, []string{"order cuda:0 0x10 default", "order cuda:0 no-sync 0x10"}, backend.calls)
}

func TestDeviceCopiesGoThroughTheBackend(t *testing.T) {
	plain := must(dlpack.Wrap(fakeAddress, 4, dlpack.Layout{DType: float32Type, Device: cuda0}, nil))
	defer plain.Close()
	tensor := plain.WithStream(dlpack.StreamHandle(16))
	defer tensor.Close()
	assert.Equal(t, dlpack.Stream{}, plain.Stream())

	defer dlpack.RegisterBackend(dlpack.CUDA, nil)
	for _, unable := range []dlpack.Backend{nil, new(recorder)} {
		dlpack.RegisterBackend(dlpack.CUDA, unable)
		_, err := tensor.Clone()
		assert.ErrorIs(t, err, dlpack.ErrDevice)
	}
	backend := new(copier)
	dlpack.RegisterBackend(dlpack.CUDA, backend)
	must(tensor.Clone())
	must(must(tensor.To(dlpack.Host)).To(cuda0))
	assert.Equal(t,
		[]string{"copy cuda:0 0x10 cuda:0", "copy cuda:0 0x10 cpu", "copy cpu default cuda:0"}, backend.calls)
}

package dlpack_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestDescriptorHasTheLayoutOfDLTensor(t *testing.T) {
	var d dlpack.Descriptor
	assert.Equal(t, []uintptr{0, 8, 16, 20, 24, 32, 40, 48}, []uintptr{
		unsafe.Offsetof(d.Data), unsafe.Offsetof(d.Device), unsafe.Offsetof(d.NDim), unsafe.Offsetof(d.DType),
		unsafe.Offsetof(d.Shape), unsafe.Offsetof(d.Strides), unsafe.Offsetof(d.ByteOffset), unsafe.Sizeof(d),
	})
}

func TestCheckMeasures(t *testing.T) {
	for name, c := range map[string]struct {
		dt             dlpack.DType
		shape, strides []int
		want           dlpack.Extent
	}{
		"scalar":       {float32Type, nil, nil, dlpack.Extent{Size: 1, High: 4, Contiguous: true}},
		"null strides": {float32Type, []int{2, 3}, nil, dlpack.Extent{Size: 6, High: 24, Contiguous: true}},
		"size-1 axis": {
			float32Type, []int{1, 3}, []int{math.MinInt, 1}, dlpack.Extent{Size: 3, High: 12, Contiguous: true},
		},
		"empty":       {float32Type, []int{9, 0}, []int{math.MaxInt, -5}, dlpack.Extent{Contiguous: true}},
		"Fortran":     {float32Type, []int{2, 3}, []int{1, 2}, dlpack.Extent{Size: 6, High: 24}},
		"reversed":    {float32Type, []int{2, 3}, []int{-3, 1}, dlpack.Extent{Size: 6, Low: -12, High: 12}},
		"broadcast":   {float32Type, []int{1 << 40}, []int{0}, dlpack.Extent{Size: 1 << 40, High: 4}},
		"packed":      {float4Type, []int{5}, nil, dlpack.Extent{Size: 5, High: 3, Contiguous: true}},
		"packed back": {float4Type, []int{4}, []int{-1}, dlpack.Extent{Size: 4, Low: -2, High: 1}},
	} {
		d := describe(fakeAddress, c.dt, c.shape, c.strides)
		assert.Equal(t, c.want, must(d.Check(0)), name)
		assert.Zero(t, testing.AllocsPerRun(1, func() { d.Check(0) }), name)
	}
}

func TestCheckNamesTheFault(t *testing.T) {
	for message, spoil := range map[string]func(d *dlpack.Descriptor){
		"negative rank -1":              func(d *dlpack.Descriptor) { d.NDim = -1 },
		"rank 65 is above":              func(d *dlpack.Descriptor) { d.NDim = 65 },
		"null shape":                    func(d *dlpack.Descriptor) { d.Shape = nil },
		"negative extent -2 on axis 0":  func(d *dlpack.Descriptor) { *d.Shape = -2 },
		"size of shape":                 func(d *dlpack.Descriptor) { *d.Shape = 1 << 60 },
		"span of shape (2, 3)":          func(d *dlpack.Descriptor) { *d.Strides = math.MinInt64 },
		"null data with 6 elements":     func(d *dlpack.Descriptor) { d.Data, d.ByteOffset = 0, 1<<20 },
		"0x10 is in the first page":     func(d *dlpack.Descriptor) { d.Data = 16 },
		"past the first page":           func(d *dlpack.Descriptor) { *d.Strides = -fakeAddress },
		"address of data 0xfffffffffff": func(d *dlpack.Descriptor) { d.Data = math.MaxUint64 - 8 },
		"byte offset 1844":              func(d *dlpack.Descriptor) { d.ByteOffset = math.MaxUint64 },
		"zero bits":                     func(d *dlpack.Descriptor) { d.DType.Bits = 0 },
		"zero lanes":                    func(d *dlpack.Descriptor) { d.DType.Lanes = 0 },
		"must have 6 bits, not 32":      func(d *dlpack.Descriptor) { d.DType.Code = dlpack.Float6E2M3FN },
		"must have 4 bits, not 32":      func(d *dlpack.Descriptor) { d.DType.Code = dlpack.Float4E2M1FN },
		"device type 0":                 func(d *dlpack.Descriptor) { d.Device.Type = 0 },
	} {
		d := describe(fakeAddress, float32Type, []int{2, 3}, []int{3, 1})
		spoil(d)
		_, err := d.Check(0)
		assert.ErrorIs(t, err, dlpack.ErrMalformed, message)
		assert.ErrorContains(t, err, message)
	}
}

func TestCheckPassesWhatItDoesNotKnow(t *testing.T) {
	d := describe(7, dlpack.DType{Code: 99, Bits: 24, Lanes: 2}, []int{2}, nil)
	d.Device.Type = 99
	assert.Equal(t, dlpack.Extent{Size: 2, High: 12, Contiguous: true}, must(d.Check(0)))
}

// modelCheck is Check for well-formed host descriptors, in numbers that cannot overflow.
func modelCheck(data, offset uint64, width int64, shape, strides []int) (e dlpack.Extent, ok bool) {
	n := big.NewInt
	bytes := func(elements *big.Int) *big.Int {
		b := new(big.Int).Mul(elements, n(width))
		return b.Rsh(b.Add(b, n(7)), 3)
	}
	size := n(1)
	below, above := n(0), n(0)
	empty := false
	e.Contiguous = true
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if shape[axis] < 0 {
			return e, false
		}
		empty = empty || shape[axis] == 0
		stride, length := n(int64(strides[axis])), int64(max(shape[axis], 1))
		e.Contiguous = e.Contiguous && (length == 1 || stride.Cmp(size) == 0)
		if reach := stride.Mul(stride, n(length-1)); reach.Sign() < 0 {
			below.Sub(below, reach)
		} else {
			above.Add(above, reach)
		}
		size.Mul(size, n(length))
	}
	if fits := size.IsInt64() && bytes(size).IsInt64(); empty || !fits {
		return dlpack.Extent{Contiguous: true}, fits
	}
	low, high := bytes(below), bytes(new(big.Int).Add(above, n(1)))
	first := new(big.Int).Add(new(big.Int).SetUint64(data), new(big.Int).SetUint64(offset))
	e.Size = int(size.Int64())
	e.Low, e.High = -int(low.Int64()), int(high.Int64())
	return e, below.IsInt64() && above.IsInt64() && new(big.Int).Add(low, high).IsInt64() &&
		data >= 4096 && offset <= math.MaxInt64 && new(big.Int).Sub(first, low).Cmp(n(4096)) >= 0 &&
		first.Add(first, high).IsUint64()
}

func agreeWithModel(t *testing.T, data, offset uint64, bits, rank uint8, n0, n1, n2, s0, s1, s2 int) {
	shape, strides := []int{n0, n1, n2}[:rank%4], []int{s0, s1, s2}[:rank%4]
	d := describe(uintptr(data), dlpack.DType{Code: dlpack.Int, Bits: bits, Lanes: 1}, shape, strides)
	d.ByteOffset = offset
	got, err := d.Check(0)
	if want, ok := modelCheck(data, offset, int64(bits), shape, strides); ok && bits != 0 {
		require.NoError(t, err)
		require.Equal(t, want, got)
	} else {
		require.ErrorIs(t, err, dlpack.ErrMalformed, "%+v %v %v", d, shape, strides)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(uint64(fakeAddress), uint64(0), uint8(32), uint8(3), 2, 3, 4, 12, 4, 1)
	f.Add(uint64(1<<63), uint64(1<<62), uint8(4), uint8(2), 1<<31, 1<<31, 0, -1<<31, 1, 0)
	f.Fuzz(agreeWithModel)
}

func TestCheckAgreesWithTheModelNearPowersOfTwo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	edge := func() int {
		if r.IntN(2) == 0 {
			return r.IntN(4)
		}
		return 1<<r.IntN(65) + r.IntN(3) - 1
	}
	signed := func() int { return edge() * (1 - 2*r.IntN(2)) }
	for range 30000 {
		agreeWithModel(t, uint64(signed()), uint64(edge()), uint8(1<<r.IntN(8)), uint8(r.IntN(4)),
			edge(), edge(), edge(), signed(), signed(), signed())
	}
}

package dlpack_test

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlpacktest"
)

func TestMakeIsZeroedAlignedAndOneAllocation(t *testing.T) {
	for n := 1; n < 100000; n += 1 + n/16 {
		v := dlpack.Make[uint8](n)
		require.Zero(t, uintptr(unsafe.Pointer(v.Pointer()))%64, n)
		require.Zero(t, slices.Max(v.Data()), n)
		v.Fill(0xff)
		require.Equal(t, []int{n, n, 1}, []int{cap(v.Data()), v.Dim(0), v.Stride(0)})
	}
	assert.Equal(t, 1.0, testing.AllocsPerRun(10, func() { dlpack.Make[float32](4, 4) }))

	scalar := dlpack.Make[complex128]()
	scalar.Set(1 + 2i)
	assert.Equal(t, []complex128{1 + 2i}, scalar.Clone().Data())
}

func TestZeroViewIsEmpty(t *testing.T) {
	var v dlpack.MutView[float32]
	assert.Equal(t, []int{0}, v.Shape())
	assert.Nil(t, v.Pointer())
	assert.Empty(t, v.Data())
	assert.Empty(t, slices.Collect(v.Values()))
	assert.Equal(t, []int{0}, v.Clone().Tensor().Shape())
	assert.Equal(t, []int{3, 0}, v.Reshape(3, -1).Shape())
	assert.EqualValues(t, 32, unsafe.Sizeof(v))
}

func TestFromSliceAndFromStrided(t *testing.T) {
	data := []int32{0, 1, 2, 3, 4, 5, 6}[:6]
	shape := []int{2, 3}
	v := must(dlpack.FromSlice(data, shape...))
	shape[0] = 9
	v.Set(42, 1, 0)
	assert.Equal(t, []int32{0, 1, 2, 42, 4, 5}, data)
	assert.Equal(t, 6, cap(v.Data()))
	assert.Equal(t, []int32{5, 42, 1}, must(dlpack.FromStrided(data, 5, []int{3}, []int{-2})).Clone().Data())
	assert.Equal(t, 0, must(dlpack.FromStrided(data, 6, []int{0}, nil)).Size())

	for _, bad := range [][]int{{5}, {7}, {0}, {-2, -3}, {1<<62 + 3, 4}} {
		_, err := dlpack.FromSlice(data, bad...)
		assert.ErrorIs(t, err, dlpack.ErrShape, "%v", bad)
	}
	for offset, strides := range map[int][]int{-1: {1}, 0: {3}, 1: {-1}, 2: {1, 1}, 4: nil, 7: {0}} {
		_, err := dlpack.FromStrided(data, offset, []int{3}, strides)
		assert.ErrorIs(t, err, dlpack.ErrShape, "%d %v", offset, strides)
	}
}

func TestViewOfRefusals(t *testing.T) {
	tensor := dlpack.Make[float64](2).View().Tensor()
	_, err := dlpack.ViewOf[float32](tensor)
	assert.ErrorIs(t, err, dlpack.ErrDType)
	assert.EqualError(t, err, "want float32, got float64")
	_, err = dlpack.MutViewOf[float64](tensor)
	assert.ErrorIs(t, err, dlpack.ErrReadOnly)

	device := must(dlpack.Wrap(fakeAddress, 4, dlpack.Layout{DType: float32Type, Device: cuda0}, nil))
	defer device.Close()
	_, err = dlpack.ViewOf[float32](device)
	assert.ErrorIs(t, err, dlpack.ErrDevice)

	misaligned := must(dlpack.WrapBytes(dlpack.Make[byte](8).Data(), dlpack.Layout{DType: float32Type, ByteOffset: 1}))
	_, err = dlpack.ViewOf[float32](misaligned)
	assert.ErrorIs(t, err, dlpack.ErrLayout)
	assert.Zero(t, must(dlpack.ViewOf[float32](must(misaligned.Clone()))).At())

	bools := func(shape, strides []int) error {
		l := dlpack.Layout{DType: dlpack.DTypeOf[bool](), Shape: shape, Strides: strides}
		_, err := dlpack.ViewOf[bool](must(dlpack.WrapBytes([]byte{1, 0, 0, 2, 1}, l)))
		return err
	}
	assert.ErrorIs(t, bools([]int{5}, nil), dlpack.ErrLayout)
	assert.ErrorIs(t, bools([]int{2}, []int{3}), dlpack.ErrLayout)
	assert.NoError(t, bools([]int{1 << 50, 3}, []int{0, 2}), "the 2 lies in a gap")
}

func TestMisusePanicsByName(t *testing.T) {
	v := iota32(2, 3)
	for i, f := range []func(){
		func() { v.At(0) }, func() { v.At(2, 0) }, func() { v.At(0, -1) }, func() { v.Set(0, 0, 3) },
		func() { v.Dim(2) }, func() { v.Stride(-1) }, func() { v.Index(0, 2) }, func() { v.Step(0, 0) },
		func() { v.Slice(1, 2, 1) }, func() { v.Slice(1, 0, 4) }, func() { v.Slice(1, -1, 1) },
		func() { v.Transpose(0) }, func() { v.Transpose(1, 1) }, func() { v.Transpose(0, 2) },
		func() { v.Transpose(0, 1, 2) }, func() { iota32().Transpose(0) },
		func() { v.Reshape(4) }, func() { v.Reshape(-1, 4) }, func() { v.Reshape(-1, -1) }, func() { v.Reshape(0, -1) },
		func() { v.CopyFrom(v.View().Transpose()) },
	} {
		assert.ErrorIs(t, panicOf(f), dlpack.ErrShape, "case %d", i)
	}
	assert.ErrorIs(t, panicOf(func() { v.Transpose().Data() }), dlpack.ErrLayout)
	assert.ErrorIs(t, panicOf(func() { v.Transpose().Reshape(6) }), dlpack.ErrLayout)
	assert.Equal(t, []int32{2, 5}, v.Step(1, math.MinInt).Clone().Data())
}

func assertEnded(t *testing.T, v dlpack.MutView[int32]) {
	t.Helper()
	for i, f := range []func(){
		func() { v.At(0) }, func() { v.Set(1, 0) }, func() { v.Data() }, func() { v.Strided() },
		func() { v.Rank() }, func() { v.Dim(0) }, func() { v.Shape() }, func() { v.Size() }, func() { v.Pointer() },
		func() { v.Slice(0, 0, 1) }, func() { v.Transpose() }, func() { v.Reshape(-1) }, func() { v.Clone() },
		func() { v.Tensor() }, func() { v.Fill(1) }, func() { iota32(2).CopyFrom(v.View()) },
		func() { _ = slices.Collect(v.Values()) },
	} {
		assert.ErrorIs(t, panicOf(f), dlpack.ErrClosed, "case %d", i)
	}
	assert.Equal(t, "MutView(dtype=int32, closed)", v.String())
}

func TestViewsEndWithTheirTensor(t *testing.T) {
	dlpacktest.NoLeaks(t)
	tensor, releases := foreign(t, []int32{1, 2}, dlpack.Layout{Shape: []int{2}})
	v := must(dlpack.MutViewOf[int32](tensor))
	reversed := v.Step(0, -1)
	kept := reversed.Tensor()

	var seen []int32
	assert.ErrorIs(t, panicOf(func() {
		for x := range v.Values() {
			seen = append(seen, x)
			tensor.Close()
		}
	}), dlpack.ErrClosed)
	assert.Equal(t, []int32{1}, seen)
	assertEnded(t, v)
	assertEnded(t, reversed)

	assert.Equal(t, []int32{2, 1}, must(dlpack.ViewOf[int32](kept)).Clone().Data())
	kept.Close()
	assert.Equal(t, 1, *releases)
}

func TestBorrow(t *testing.T) {
	var scope dlpack.Scope
	data, dims := []int32{1, 2}, []int{2, 1}
	v := dlpack.Borrow(&scope, &data[0], dims)
	reversed, clone := v.Step(0, -1), v.Clone()
	retained := v.Tensor().Retain()
	again := must(dlpack.MutViewOf[int32](retained))
	assert.Equal(t, int32(2), again.At(1))
	scope.End()

	assert.Equal(t, data, dlpack.Borrow(&scope, &data[0], dims).Data(), "the scope lends again")
	assertEnded(t, v)
	assertEnded(t, reversed)
	assertEnded(t, again)
	assert.True(t, retained.Closed(), "nothing could keep the memory alive")
	assert.Equal(t, data, clone.Data())

	assert.Zero(t, testing.AllocsPerRun(10, func() {
		v := dlpack.Borrow(&scope, &data[0], dims)
		v.Set(v.At(0)+v.Data()[1], 1)
		scope.End()
	}))
}

func TestRows(t *testing.T) {
	v := iota32(3, 2)
	for i, row := range v.Step(0, -1).Rows() {
		if i == 2 {
			break
		}
		row.Set(int32(-i), 0)
	}
	assert.Equal(t, []int32{0, 1, -1, 3, 0, 5}, v.Data())

	var shapes [][]int
	for _, row := range iota32(2, 0).Rows() {
		shapes = append(shapes, row.Shape())
	}
	assert.Equal(t, [][]int{{0}, {0}}, shapes)
}

func TestCopyFromOverlapping(t *testing.T) {
	v := iota32(5)
	v.CopyFrom(v.View().Step(0, -1))
	assert.Equal(t, []int32{4, 3, 2, 1, 0}, v.Data())
	m := iota32(2, 2)
	m.CopyFrom(m.View().Transpose())
	assert.Equal(t, []int32{0, 2, 1, 3}, m.Data())
}

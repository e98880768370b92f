package dlpack_test

import (
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func ExampleMake() {
	m := dlpack.Make[float32](2, 3)
	for i, row := range m.Rows() {
		row.Fill(float32(i + 1))
	}
	m.Set(9, 0, 2)
	fmt.Println(m.Data())
	fmt.Println(m.Transpose().Clone().Data())
	// Output:
	// [1 1 9 2 2 2]
	// [1 2 1 2 9 2]
}

func ExampleView_Strided() {
	m, _ := dlpack.FromSlice([]int{1, 2, 3, 4, 5, 6}, 3, 2)
	column := m.View().Index(1, 0).Step(0, -1)

	data, offset := column.Strided()
	for i := range column.Dim(0) {
		fmt.Println(data[offset+i*column.Stride(0)])
	}
	// Output:
	// 5
	// 3
	// 1
}

func ExampleToFloat32() {
	weights := []dlpack.BFloat16{dlpack.NewBFloat16(1.5), dlpack.NewBFloat16(-2)}
	values := make([]float32, len(weights))
	dlpack.ToFloat32(values, weights)
	fmt.Println(values)
	// Output: [1.5 -2]
}

func ExampleFromFloat32() {
	halves := make([]dlpack.Float16, 3)
	dlpack.FromFloat32(halves, []float32{0.1, 2049, 1e6})
	for _, h := range halves {
		fmt.Println(h.Float32())
	}
	// Output:
	// 0.099975586
	// 2048
	// +Inf
}

func ExampleWrap() {
	const deviceAddress = 0x7f0000000000 // from some other library's allocator
	layout := dlpack.Layout{
		DType: dlpack.DTypeOf[float32](), Device: dlpack.Device{Type: dlpack.CUDA}, Shape: []int{4, 4},
	}
	t, err := dlpack.Wrap(deviceAddress, 64, layout, func() { fmt.Println("released") })
	if err != nil {
		panic(err)
	}
	kept := t.Retain()
	t.Close()
	fmt.Println(kept)
	kept.Close()
	// Output:
	// Tensor(shape=(4, 4), dtype=float32, device=cuda:0)
	// released
}

type samples struct{ stereo []int16 }

func (s samples) DLPack() (*dlpack.Tensor, error) {
	v, err := dlpack.FromSlice(s.stereo, len(s.stereo)/2, 2)
	if err != nil {
		return nil, err
	}
	return v.Tensor(), nil
}

func ExampleExporter() {
	var sound dlpack.Exporter = samples{[]int16{1, -1, 2, -2}}
	t, err := sound.DLPack()
	if err != nil {
		panic(err)
	}
	defer t.Close()

	v, _ := dlpack.ViewOf[int16](t)
	fmt.Println(slices.Collect(v.Index(1, 1).Values()))
	_, err = dlpack.ViewOf[float32](t)
	fmt.Println(err)
	// Output:
	// [-1 -2]
	// want float32, got int16
}

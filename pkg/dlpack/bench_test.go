package dlpack_test

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func benchmarkClone[T dlpack.Element](b *testing.B, v dlpack.MutView[T]) {
	var zero T
	b.SetBytes(int64(v.Size()) * int64(unsafe.Sizeof(zero)))
	for b.Loop() {
		v.Clone()
	}
}

// ones has been written, so that reading it does not hit the kernel's shared page of zeros.
func ones[T uint8 | uint16 | float32 | float64](shape ...int) dlpack.MutView[T] {
	v := dlpack.Make[T](shape...)
	v.Fill(1)
	return v
}

func BenchmarkCloneTransposed4096(b *testing.B) {
	benchmarkClone(b, ones[float32](4096, 4096).Transpose())
}

func BenchmarkCloneContiguous64MB(b *testing.B) { benchmarkClone(b, ones[float32](4096, 4096)) }

// The second case has ten times the elements of the first, so linear growth shows as equal MB/s.
func BenchmarkCloneGrowth(b *testing.B) {
	for _, rows := range []int{4096, 40960} {
		b.Run(fmt.Sprint(rows, "x4096"), func(b *testing.B) {
			benchmarkClone(b, ones[float32](rows, 4096).Transpose())
		})
	}
}

func BenchmarkCloneLayouts(b *testing.B) {
	b.Run("uint8 transposed", func(b *testing.B) { benchmarkClone(b, ones[uint8](4096, 4096).Transpose()) })
	b.Run("float64 transposed", func(b *testing.B) { benchmarkClone(b, ones[float64](3000, 3000).Transpose()) })
	b.Run("channels first", func(b *testing.B) { benchmarkClone(b, ones[uint8](2000, 2000, 3).Transpose(2, 0, 1)) })
	b.Run("channels last", func(b *testing.B) { benchmarkClone(b, ones[uint8](3, 2000, 2000).Transpose(1, 2, 0)) })
	b.Run("every other", func(b *testing.B) { benchmarkClone(b, ones[float32](1<<23).Step(0, 2)) })
	b.Run("tiny transposed", func(b *testing.B) { benchmarkClone(b, ones[float32](4, 4).Transpose()) })
}

func BenchmarkSum(b *testing.B) {
	v := ones[float32](256, 256)
	slice := v.Data()
	b.Run("slice", func(b *testing.B) {
		for b.Loop() {
			sumSlice(slice)
		}
	})
	b.Run("Data", func(b *testing.B) {
		for b.Loop() {
			sumData(v.View())
		}
	})
	b.Run("Values", func(b *testing.B) {
		for b.Loop() {
			sumValues(v.View())
		}
	})
	b.Run("At", func(b *testing.B) {
		for b.Loop() {
			sumAt(v.View())
		}
	})
}

//go:noinline
func sumSlice(data []float32) (sum float32) {
	for _, x := range data {
		sum += x
	}
	return sum
}

//go:noinline
func sumData(v dlpack.View[float32]) (sum float32) {
	for _, x := range v.Data() {
		sum += x
	}
	return sum
}

//go:noinline
func sumValues(v dlpack.View[float32]) (sum float32) {
	for x := range v.Values() {
		sum += x
	}
	return sum
}

//go:noinline
func sumAt(v dlpack.View[float32]) (sum float32) {
	for i := range v.Dim(0) {
		for j := range v.Dim(1) {
			sum += v.At(i, j)
		}
	}
	return sum
}

func BenchmarkCheck(b *testing.B) {
	d := describe(fakeAddress, float32Type, []int{16}, []int{1})
	b.ReportAllocs()
	for b.Loop() {
		d.Check(0)
	}
}

func BenchmarkAdopt(b *testing.B) {
	d := describe(fakeAddress, float32Type, []int{16}, []int{1})
	b.ReportAllocs()
	for b.Loop() {
		t, _ := dlpack.Adopt(d, 0, nil)
		t.Close()
	}
}

func BenchmarkMake(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		dlpack.Make[float32](16)
	}
}

func BenchmarkDTypeOf(b *testing.B) {
	for b.Loop() {
		dlpack.DTypeOf[float32]()
	}
}

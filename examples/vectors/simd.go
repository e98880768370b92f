//go:build goexperiment.simd && amd64

package vectors

import "simd/archsimd"

// Width is how many elements one instruction adds.
const Width = 8

// addVectors adds as many whole groups as there are, and returns how many elements that is.
func addVectors(a, b, out []float32) (done int) {
	if !archsimd.X86.AVX() {
		return 0
	}
	for ; done+4*Width <= len(out); done += 4 * Width {
		x, y, sum := (*[4 * Width]float32)(a[done:]), (*[4 * Width]float32)(b[done:]), (*[4 * Width]float32)(out[done:])
		archsimd.LoadFloat32x8Slice(x[0:]).Add(archsimd.LoadFloat32x8Slice(y[0:])).StoreSlice(sum[0:])
		archsimd.LoadFloat32x8Slice(x[8:]).Add(archsimd.LoadFloat32x8Slice(y[8:])).StoreSlice(sum[8:])
		archsimd.LoadFloat32x8Slice(x[16:]).Add(archsimd.LoadFloat32x8Slice(y[16:])).StoreSlice(sum[16:])
		archsimd.LoadFloat32x8Slice(x[24:]).Add(archsimd.LoadFloat32x8Slice(y[24:])).StoreSlice(sum[24:])
	}
	archsimd.ClearAVXUpperBits() // or the scalar code that follows is slow
	return done
}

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
	const group = 8 * Width // so that the bounds checks cost little
	for ; done+group <= len(out); done += group {
		x, y, sum := (*[group]float32)(a[done:done+group]), (*[group]float32)(b[done:done+group]), (*[group]float32)(out[done:done+group])
		archsimd.LoadFloat32x8((*[8]float32)(x[0:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[0:]))).Store((*[8]float32)(sum[0:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[8:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[8:]))).Store((*[8]float32)(sum[8:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[16:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[16:]))).Store((*[8]float32)(sum[16:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[24:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[24:]))).Store((*[8]float32)(sum[24:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[32:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[32:]))).Store((*[8]float32)(sum[32:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[40:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[40:]))).Store((*[8]float32)(sum[40:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[48:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[48:]))).Store((*[8]float32)(sum[48:]))
		archsimd.LoadFloat32x8((*[8]float32)(x[56:])).Add(archsimd.LoadFloat32x8((*[8]float32)(y[56:]))).Store((*[8]float32)(sum[56:]))
	}
	archsimd.ClearAVXUpperBits() // or the scalar code that follows is slow
	return done
}

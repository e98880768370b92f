//go:build goexperiment.simd && amd64

package vectors

import "simd/archsimd"

// Width is how many elements one instruction adds.
const Width = 8

type vec = [Width]float32

// addVectors adds as many whole groups as there are, and returns how many elements that is.
func addVectors(a, b, out []float32) (done int) {
	if !archsimd.X86.AVX() {
		return 0
	}
	const group = 8 * Width // so that the bounds checks cost little
	for ; done+group <= len(out); done += group {
		x := (*[group]float32)(a[done : done+group])
		y := (*[group]float32)(b[done : done+group])
		sum := (*[group]float32)(out[done : done+group])
		// These are written out because a helper function, even inlined, makes the compiler spill the addresses.
		archsimd.LoadFloat32x8((*vec)(x[0:])).Add(archsimd.LoadFloat32x8((*vec)(y[0:]))).Store((*vec)(sum[0:]))
		archsimd.LoadFloat32x8((*vec)(x[8:])).Add(archsimd.LoadFloat32x8((*vec)(y[8:]))).Store((*vec)(sum[8:]))
		archsimd.LoadFloat32x8((*vec)(x[16:])).Add(archsimd.LoadFloat32x8((*vec)(y[16:]))).Store((*vec)(sum[16:]))
		archsimd.LoadFloat32x8((*vec)(x[24:])).Add(archsimd.LoadFloat32x8((*vec)(y[24:]))).Store((*vec)(sum[24:]))
		archsimd.LoadFloat32x8((*vec)(x[32:])).Add(archsimd.LoadFloat32x8((*vec)(y[32:]))).Store((*vec)(sum[32:]))
		archsimd.LoadFloat32x8((*vec)(x[40:])).Add(archsimd.LoadFloat32x8((*vec)(y[40:]))).Store((*vec)(sum[40:]))
		archsimd.LoadFloat32x8((*vec)(x[48:])).Add(archsimd.LoadFloat32x8((*vec)(y[48:]))).Store((*vec)(sum[48:]))
		archsimd.LoadFloat32x8((*vec)(x[56:])).Add(archsimd.LoadFloat32x8((*vec)(y[56:]))).Store((*vec)(sum[56:]))
	}
	archsimd.ClearAVXUpperBits() // or the scalar code that follows is slow
	return done
}

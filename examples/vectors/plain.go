//go:build !(goexperiment.simd && amd64)

package vectors

// Width is how many elements one instruction adds.
const Width = 1

func addVectors(_, _, _ []float32) int { return 0 }

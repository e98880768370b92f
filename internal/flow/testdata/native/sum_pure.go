//go:build purego

package native

func sum(x []float64) float64 { return x[0] }

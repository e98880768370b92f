//go:build !purego

package native

func sum(x []float64) float64

//go:build unix

package varied

func Use(x []float64) {}

//go:build !purego

package native

func sum(x []float64) float64

func add(dst, src []float64)

func scale(x []float64)

var last []float64

func wrapped(x []float64) float64 {
	last = x
	return sum(x)
}

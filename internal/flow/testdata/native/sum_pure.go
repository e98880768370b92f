//go:build purego

package native

func sum(x []float64) float64 { return x[0] }

func add(dst, src []float64) { dst[0] += src[0] }

func scale(x []float64) {
	if len(x) > 0 {
		panic("not on this processor")
	}
}

func wrapped(x []float64) float64 { return sum(x) }

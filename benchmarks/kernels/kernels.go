// Package kernels holds the functions that the benchmarks call through dlpackgo.
package kernels

import (
	"errors"
	"math"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

var (
	errLength = errors.New("lengths differ")
	errLayout = errors.New("not contiguous")
)

// Empty does nothing.
func Empty() {}

// Add stores a + b in out.
func Add(a, b, out []float32) error {
	if len(a) != len(b) || len(a) != len(out) {
		return errLength
	}
	for i := range out {
		out[i] = a[i] + b[i]
	}
	return nil
}

// AddViews is Add for views.
func AddViews(a, b dlpack.View[float32], out dlpack.MutView[float32]) error {
	if !a.IsContiguous() || !b.IsContiguous() || !out.IsContiguous() {
		return errLayout
	}
	return Add(a.Data(), b.Data(), out.Data())
}

// AddNew returns a + b.
func AddNew(a, b []float32) ([]float32, error) {
	out := make([]float32, len(a))
	return out, Add(a, b, out)
}

// AddNewViews is AddNew for views.
func AddNewViews(a, b dlpack.View[float32]) (dlpack.MutView[float32], error) {
	out := dlpack.Make[float32](a.Size())
	return out, AddViews(a, b, out)
}

// Echo returns its argument.
func Echo(arrays map[string][]float64) map[string][]float64 { return arrays }

// Apply returns f(n).
func Apply(f func(int) int, n int) int { return f(n) }

// A Reading has fields of two types.
type Reading struct {
	Sensor int32
	Value  float64
}

// LastPoint returns the first coordinate of the last point.
func LastPoint(points [][2]float64) float64 { return points[len(points)-1][0] }

// LastReading returns the last value.
func LastReading(all []Reading) float64 { return all[len(all)-1].Value }

// CDF is that of the standard normal distribution.
func CDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// CDFOnAllCores is CDF.
//
//dlpackgo:parallel
func CDFOnAllCores(x float64) float64 { return CDF(x) }

// CDFLoop is the loop that one would write for CDF.
func CDFLoop(x []float64) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = CDF(v)
	}
	return out
}

// Double costs less than the loop around it.
func Double(x float64) float64 { return 2 * x }

// DoubleLoop is the loop that one would write for Double.
func DoubleLoop(x []float64) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = Double(v)
	}
	return out
}

// Sum is AddNew for vectors, as an operator.
//
//dlpackgo:arg a shape=(n,)
//dlpackgo:arg b shape=(n,)
//dlpackgo:returns shape=(n,)
func Sum(a, b []float32) ([]float32, error) { return AddNew(a, b) }

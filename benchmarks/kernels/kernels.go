// Package kernels holds the functions that the benchmarks call through dlpackgo.
package kernels

import (
	"errors"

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
//
//dlpackgo:returns like=a
func AddNew(a, b []float32) ([]float32, error) {
	out := make([]float32, len(a))
	return out, Add(a, b, out)
}

// AddNewViews is AddNew for views.
//
//dlpackgo:returns like=a
func AddNewViews(a, b dlpack.View[float32]) (dlpack.MutView[float32], error) {
	out := dlpack.Make[float32](a.Size())
	return out, AddViews(a, b, out)
}

// Echo returns its argument.
func Echo(arrays map[string][]float64) map[string][]float64 { return arrays }

// Apply returns f(n).
func Apply(f func(int) int, n int) int { return f(n) }

// A Tally has no lock of its own.
type Tally struct{ Total int }

// Add adds to the total.
func (t *Tally) Add(n int) { t.Total += n }

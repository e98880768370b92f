// Package cgo passes its arguments to C.
package cgo

// static double first(double *x) { return x[0]; }
// static double twice(double x) { return 2 * x; }
import "C"

// want x:kept,written
func Pointer(x []float64) float64 { return float64(C.first((*C.double)(&x[0]))) }

func Number(x []float64) float64 { return float64(C.twice(C.double(x[0]))) }

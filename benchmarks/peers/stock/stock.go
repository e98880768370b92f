// Package stock holds the functions that the benchmarks call through unmodified gopy.
package stock

// Empty does nothing.
func Empty() {}

// Add stores a + b in out. It returns no error, because gopy leaks memory on each call that has one.
func Add(a, b, out []float32) {
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

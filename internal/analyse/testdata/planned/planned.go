// Package planned has one function for each rule in plan.go.
package planned

import (
	"iter"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

type Point struct{ X, Y float64 }

type Series []float64

func (s Series) Length() int { return len(s) }

type Sink interface{ Put(n int) }

var (
	Shared *dlpack.Tensor
	kept   []float64
)

func Text(s string) int                                     { return len(s) }
func Half(x float64) float64                                { return x / 2 }
func Sum(x []float64) float64                               { return x[0] + x[1] }
func Clear(x []float64)                                     { clear(x) }
func Generic[T float32 | float64](x []T) T                  { return x[0] }
func Rest(x ...float64) int                                 { return len(x) }
func Lookup(rows map[string][]float64, names []string) int  { return len(rows[names[0]]) }
func Handle(t *dlpack.Tensor) *dlpack.Tensor                { return t }
func Count(points []Point) int                              { return len(points) }
func CountRest(points ...Point) int                         { return len(points) }
func Move(points []Point)                                   { points[0].X++ }
func Call(f func(map[string][]float64) int) int             { return f(nil) }
func CallRest(fs ...func()) int                             { return len(fs) }
func SeriesLength(s Series) int                             { return len(s) }
func WithCallable(x []float64, f func([]float64) []float64) { f(x) }
func WithInterface(x []float64, sink Sink)                  { sink.Put(len(x)) }
func WithSequence(x []float64, seq iter.Seq[int]) int       { return len(x) }
func Keep(x []float64)                                      { kept = x }
func Fails(x []float64) (int, error)                        { return len(x), nil }
func Head(x []float64) []float64                            { return x[:1] }
func Labelled(x []float64, label string) int                { return len(x) + len(label) }

//dlpackgo:arg x shape=(3)
func Shaped(x []float64) int { return len(x) }

//dlpackgo:copy x
func Copied(x []float64) int { return len(x) }

func Spawn(x []float64) float64 {
	first := make(chan float64)
	go func() { first <- x[0] }()
	return <-first
}

func Steps(x []float64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range x {
			x[i]++
			if !yield(i) {
				return
			}
		}
	}
}

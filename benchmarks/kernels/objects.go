package kernels

import (
	"iter"
	"os"
	"slices"
)

// A Tally has no lock of its own.
type Tally struct{ Total int }

// NewTally returns one at zero.
func NewTally() *Tally { return new(Tally) }

// Add adds to the total.
func (t *Tally) Add(n int) { t.Total += n }

// A Point is a small struct.
type Point struct{ X, Y float64 }

// Points returns n on a diagonal.
func Points(n int) []Point {
	points := make([]Point, n)
	for i := range points {
		points[i] = Point{float64(i), float64(i)}
	}
	return points
}

// SumPoints adds up all coordinates.
func SumPoints(points []Point) (sum float64) {
	for _, p := range points {
		sum += p.X + p.Y
	}
	return sum
}

// EchoWords returns its argument.
func EchoWords(words []string) []string { return words }

// Total adds up its argument.
func Total(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

// Integrate adds up f of the numbers below n.
func Integrate(f func(float64) float64, n int) (sum float64) {
	for i := range n {
		sum += f(float64(i))
	}
	return sum
}

// Count yields the numbers below n.
func Count(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

// Totals yields the total n times. Python may change that between two steps, so it cannot run ahead.
func (t *Tally) Totals(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(t.Total); i++ {
		}
	}
}

// Pids makes a system call in each step, and so cannot keep the caller's thread.
func Pids(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for range n {
			if _, err := os.Stat("."); err != nil || !yield(os.Getpid()) {
				return
			}
		}
	}
}

// Send sends the numbers below n from a goroutine.
func Send(n int) <-chan int {
	numbers := make(chan int)
	go func() {
		defer close(numbers)
		for i := range n {
			numbers <- i
		}
	}()
	return numbers
}

// A Scene holds containers.
type Scene struct {
	Points []Point
	Words  []string
	Places map[string]Point
}

// CopyPoints returns the points in a slice of their own.
func (s *Scene) CopyPoints() []Point { return slices.Clone(s.Points) }

// AllWords returns the words, which Python gets as a list.
func (s *Scene) AllWords() []string { return s.Words }

// AllPlaces returns the places, which Python gets as a dict.
func (s *Scene) AllPlaces() map[string]Point { return s.Places }

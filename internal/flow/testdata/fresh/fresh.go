// Package fresh hands memory to Python, and sometimes goes on using it.
package fresh

import (
	"image"
	"iter"
	"slices"
)

var last []float32

func fill(b []float32) { b[0]++ }

func load() []float32 {
	b := make([]float32, 4)
	fill(b)
	return b
}

// want fresh
func Made() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		for {
			b := make([]float32, 4)
			fill(b)
			if !yield(b) {
				return
			}
		}
	}
}

// want fresh
func FromHelper() iter.Seq2[[]float32, error] {
	return func(yield func([]float32, error) bool) {
		for yield(load(), nil) {
		}
	}
}

// want fresh
func Images() iter.Seq[image.Image] {
	return func(yield func(image.Image) bool) {
		for yield(image.NewGray(image.Rect(0, 0, 2, 2))) {
		}
	}
}

// want fresh
func Accumulated(n int) iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		var batch []float32
		for i := range n {
			batch = append(batch, float32(i))
			if len(batch) == 4 {
				if !yield(batch) {
					return
				}
				batch = nil
			}
		}
		yield(batch)
	}
}

func Truncated(n int) iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		var batch []float32
		for i := range n {
			batch = append(batch, float32(i))
			if len(batch) == 4 {
				yield(batch)
				batch = batch[:0]
			}
		}
	}
}

// want fresh
func Cloned() iter.Seq[[]float32] {
	buf := load()
	return func(yield func([]float32) bool) {
		for yield(slices.Clone(buf)) {
			fill(buf)
		}
	}
}

// want fresh
func Numbers() iter.Seq[int] { return slices.Values([]int{1, 2}) }

func Refilled() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		for buf := load(); yield(buf); {
			fill(buf)
		}
	}
}

func Captured() iter.Seq[[]float32] {
	buf := load()
	return func(yield func([]float32) bool) { yield(buf) }
}

func Remembered() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		b := load()
		last = b
		yield(b)
	}
}

func Previous() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		previous := load()
		for {
			b := load()
			b[0] = previous[0]
			previous = b
			yield(b)
		}
	}
}

func Deferred() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		b := load()
		defer fill(b)
		yield(b)
	}
}

func Shared() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		b := load()
		go fill(b)
		yield(b)
	}
}

func Chunks() iter.Seq[[]float32] { return slices.Chunk(load(), 2) }

func SharedRows() iter.Seq[[][]float32] {
	return func(yield func([][]float32) bool) { yield([][]float32{load(), last}) }
}

type Loader struct {
	buf      []float32
	seq      iter.Seq[[]float32]
	callback func([]float32)
}

func (l *Loader) Field() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) { yield(l.buf) }
}

func (l *Loader) Stored() iter.Seq[[]float32] { return l.seq }

// want f:fresh
func Callback(f func([]float32), g func([]float32)) {
	f(load())
	b := load()
	g(b)
	fill(b)
}

func ReturnedToo(f func([]float32)) []float32 {
	b := load()
	f(b)
	return b
}

// want x:written
func Argument(f func([]float32), x []float32) { f(x) }

// want f:kept
func (l *Loader) Later(f func([]float32)) { l.callback = f }

// want f:kept
func InBackground(f func([]float32)) { go f(last) }

// want dst:written,stepped,r0 fresh
func Counting(dst []int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for dst[0] = 0; yield(dst[0]); dst[0]++ {
		}
	}
}

// want x:written,r0 fresh
func NegatedFirst(x []int) iter.Seq[int] {
	x[0] = -x[0]
	return func(yield func(int) bool) { yield(x[0]) }
}

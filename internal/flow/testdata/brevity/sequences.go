package brevity

import (
	"iter"
	"os"
	"runtime"
	"slices"
	"time"
)

var shared int

func (b *Box) walk(yield func(int) bool) bool {
	return b == nil || b.left.walk(yield) && yield(b.total) && b.right.walk(yield)
}

// runs ahead
func Count(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

// runs ahead
func Endless() iter.Seq[int] {
	return func(yield func(int) bool) {
		for a, b := 0, 1; yield(a); {
			a, b = b, a+b
		}
	}
}

// runs ahead
func Values(x []int) iter.Seq[int] { return slices.Values(x) }

// runs ahead
func Squares(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range Count(n) {
			if !yield(i * i) {
				return
			}
		}
	}
}

// runs ahead
func Table(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			sum := 0
			for j := range 3 {
				sum += i * j
			}
			if !yield(sum) {
				return
			}
		}
	}
}

// stays in Go
func Filters(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if i%7 == 0 && !yield(i) {
				return
			}
		}
	}
}

// stays in Go
func SlowSteps(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for yield(Times(1, n)) {
		}
	}
}

// stays in Go
func UsesUp(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; n > 0 && yield(n); n-- {
		}
	}
}

// stays in Go
func WritesArgument(x []int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range x {
			x[i]++
			yield(i)
		}
	}
}

// stays in Go
func ReadsVariable() iter.Seq[int] {
	return func(yield func(int) bool) {
		for yield(shared) {
		}
	}
}

// stays in Go
func CapturesVariable() iter.Seq[int] {
	p := &shared
	return func(yield func(int) bool) {
		for yield(*p) {
		}
	}
}

// stays in Go
func CleansUp() iter.Seq[int] {
	return func(yield func(int) bool) { defer func() { shared++ }(); yield(1) }
}

// stays in Go
func Clock() iter.Seq[int] {
	return func(yield func(int) bool) {
		for yield(time.Now().Second()) {
			time.Sleep(time.Second)
		}
	}
}

// stays in Go
func (b *Box) Guarded() iter.Seq[int] {
	return func(yield func(int) bool) {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, v := range b.counts {
			yield(v)
		}
	}
}

// stays in Go
func (b *Box) Drains() iter.Seq[int] {
	return func(yield func(int) bool) {
		for v := range b.values {
			yield(v)
		}
	}
}

// stays in Go
func (b *Box) Tree() iter.Seq[int] { return func(yield func(int) bool) { b.walk(yield) } }

// stays in Go
func Prepared() iter.Seq[int] { pid := os.Getpid(); return func(yield func(int) bool) { yield(pid) } }

// may leave Go
func Reads() iter.Seq[int] {
	return func(yield func(int) bool) { n, _ := os.Stdin.Read(nil); yield(n) }
}

// may leave Go
func Maps(f func() int) iter.Seq[int] { return func(yield func(int) bool) { yield(f()) } }

// may leave Go
func (b *Box) Hooked() iter.Seq[int] { return func(yield func(int) bool) { b.hook() } }

// may leave Go
func Replaced(f func()) iter.Seq[int] {
	g := Empty
	set := &g
	*set = f
	return func(yield func(int) bool) { g() }
}

// may leave Go
func Spawns() iter.Seq[int] { return func(yield func(int) bool) { go yield(1) } }

// may leave Go
func Pulls() iter.Seq[int] {
	return func(yield func(int) bool) { next, _ := iter.Pull(Count(1)); next() }
}

// may leave Go
func Pins() iter.Seq[int] { return func(yield func(int) bool) { runtime.LockOSThread() } }

// may leave Go
func Same(s iter.Seq[int]) iter.Seq[int] { return s }

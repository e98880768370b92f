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

// keeps in step
func Filters(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if i%7 == 0 && !yield(i) {
				return
			}
		}
	}
}

// keeps in step
func SlowSteps(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for yield(Times(1, n)) {
		}
	}
}

// keeps in step
func UsesUp(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; n > 0 && yield(n); n-- {
		}
	}
}

// keeps in step
func WritesArgument(x []int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range x {
			x[i]++
			yield(i)
		}
	}
}

// keeps in step
func ReadsVariable() iter.Seq[int] {
	return func(yield func(int) bool) {
		for yield(shared) {
		}
	}
}

// keeps in step
func CapturesVariable() iter.Seq[int] {
	p := &shared
	return func(yield func(int) bool) {
		for yield(*p) {
		}
	}
}

// keeps in step
func CleansUp() iter.Seq[int] {
	return func(yield func(int) bool) { defer func() { shared++ }(); yield(1) }
}

// keeps in step
func Clock() iter.Seq[int] {
	return func(yield func(int) bool) {
		for yield(time.Now().Second()) {
			time.Sleep(time.Second)
		}
	}
}

// keeps in step
func (b *Box) Guarded() iter.Seq[int] {
	return func(yield func(int) bool) {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, v := range b.counts {
			yield(v)
		}
	}
}

// keeps in step
func (b *Box) Drains() iter.Seq[int] {
	return func(yield func(int) bool) {
		for v := range b.values {
			yield(v)
		}
	}
}

// keeps in step
func (b *Box) Tree() iter.Seq[int] { return func(yield func(int) bool) { b.walk(yield) } }

// keeps in step
func Prepared() iter.Seq[int] { pid := os.Getpid(); return func(yield func(int) bool) { yield(pid) } }

// keeps in step
func Reads() iter.Seq[int] {
	return func(yield func(int) bool) { n, _ := os.Stdin.Read(nil); yield(n) }
}

// keeps in step
func Maps(f func() int) iter.Seq[int] { return func(yield func(int) bool) { yield(f()) } }

// keeps in step
func (b *Box) Hooked() iter.Seq[int] { return func(yield func(int) bool) { b.hook() } }

// keeps in step
func Replaced(f func()) iter.Seq[int] {
	g := Empty
	set := &g
	*set = f
	return func(yield func(int) bool) { g() }
}

// keeps in step
func Spawns() iter.Seq[int] { return func(yield func(int) bool) { go yield(1) } }

// keeps in step
func Pulls() iter.Seq[int] {
	return func(yield func(int) bool) { next, _ := iter.Pull(Count(1)); next() }
}

// keeps in step
func Pins() iter.Seq[int] { return func(yield func(int) bool) { runtime.LockOSThread() } }

// keeps in step
func Same(s iter.Seq[int]) iter.Seq[int] { return s }

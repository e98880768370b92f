package brevity

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

type Box struct {
	total       int
	name        string
	items       []int
	counts      map[string]int
	values      chan int
	hook        func()
	hits        atomic.Int64
	mu          sync.Mutex
	left, right *Box
}

func each(x []int, visit func(int)) {
	for _, v := range x {
		visit(v)
	}
}

// short up to 500
func Empty() {}

// short up to 500
func Hypot(x, y float64) float64 { return math.Sqrt(x*x + y*y) }

// short up to 500
func (b *Box) Add(n int) { b.total += n }

// short up to 500
func (b *Box) Hit() int64 { return b.hits.Add(1) }

// short up to 500
func (b *Box) Push(x int) { b.items = append(b.items, x) }

// short up to 500
func (b *Box) Get(key string) int { return b.counts[key] }

// short up to 500
func (b *Box) Is(name string) bool { return b.name == name }

// short up to 500
func Range(x []float64) {
	for i := range x {
		x[i]++
	}
}

// short up to 500
func Generic[T ~float32](x []T) (sum T) {
	for _, v := range x {
		sum += v
	}
	return
}

// short up to 500
func Down(x []int) (sum int) {
	for i := len(x) - 1; i >= 0; i-- {
		sum += x[i]
	}
	return
}

// short up to 500
func Runes(s string) (n int) {
	for range s {
		n++
	}
	return
}

// short up to 500
func Break(x []int) (i int) {
	for i = 0; ; i++ {
		if i >= len(x) {
			return i
		}
	}
}

// short up to 500
func Calls(x []float64) []float64 { y := make([]float64, len(x)); Range(y); return y }

// short up to 500
func Closure(x []int) (sum int) { each(x, func(v int) { sum += v }); return }

// short up to 500
func Fixed(m [4][4]float64) (sum float64) {
	for i := range m {
		for j := range m[i] {
			sum += m[i][j]
		}
	}
	return
}

// short up to 500
func Formats(x []int) error {
	if len(x) == 0 {
		return fmt.Errorf("%d items", len(x))
	}
	return errors.New("no")
}

// short up to 500
func Upper(s string) string { return strings.ToUpper(s) }

// short up to 500
func View(v dlpack.View[float32]) dlpack.MutView[float32] {
	out := dlpack.Make[float32](v.Size())
	copy(out.Data(), v.Data())
	return out
}

// short up to 500, counting [1]
func Times(x, n int) (sum int) {
	for range n {
		sum += x
	}
	return
}

// short up to 500, counting [0]
func Make(n int) []float64 { return make([]float64, n) }

// short up to 500, counting [0 1]
func Between(a, b int) (sum int) {
	for i := a; i <= b; i += 2 {
		sum += i
	}
	return
}

// short up to 8
func Pairs(x []float64) (sum float64) {
	for _, a := range x {
		for _, b := range x {
			sum += a * b
		}
	}
	return
}

// short up to 64, counting [0 1]
func Grid(rows, columns int) []byte { return make([]byte, rows*columns) }

// long
func Million() (sum int) {
	for i := range 1_000_000 {
		sum += i
	}
	return
}

// long
func Collatz(n int) (steps int) {
	for ; n > 1; steps++ {
		n = 3*n + 1
	}
	return
}

// long
func Fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return Fibonacci(n-1) + Fibonacci(n-2)
}

// long
func Shifted(n int) []byte { return make([]byte, 1<<n) }

// long
func FromFloat(x float64) []byte { return make([]byte, int(x)) }

// long
func FromElement(x []int) []byte { return make([]byte, x[0]) }

// long
func Negative(n int) (sum uint) {
	for i := uint(0); i < uint(n); i++ {
		sum += i
	}
	return
}

// long
func Underflows(n uint) (sum uint) {
	for i := uint(0); i < n-1; i++ {
		sum += i
	}
	return
}

// long
func Wraps(n uint8) (sum int) {
	for i := uint8(0); i <= n; i++ {
		sum++
	}
	return
}

// long
func WrongWay(n int) (sum int) {
	for i := 0; i < n; i-- {
		sum++
	}
	return
}

// long
func MaySkip(n int) (sum int) {
	for i := 0; i != n; i += 2 {
		sum++
	}
	return
}

// long
func GoesBack(x []int) {
	for i := 0; i < len(x); i++ {
		if x[i] > 0 {
			x[i]--
			i = 0
		}
	}
}

// long
func BoundGrows(n int) (sum int) {
	for i := 0; i < n; i++ {
		n++
	}
	return
}

// long
func Grows(x []int) {
	for i := 0; i < len(x); i++ {
		x = append(x, i)
	}
}

// long
func GrowsInClosure(n int) {
	more := func() { n++ }
	for i := 0; i < n; i++ {
		more()
	}
}

// long
func TestsSometimes(n int, checks bool) {
	for i := 0; ; i++ {
		if checks && i > n {
			return
		}
	}
}

// long
func Jumps(n int) {
	if n > 0 {
		goto b
	}
a:
	n++
b:
	n--
	if n != 0 {
		goto a
	}
}

// long
func Doubles(s string, n int) string {
	for range n {
		s += s
	}
	return s
}

// long
func Repeats(s string, n int) string { return strings.Repeat(s, 1<<n) }

// long
func Large() *[1 << 28]byte { return new([1 << 28]byte) }

// long
func (b *Box) Sum() (sum int) {
	for _, v := range b.items {
		sum += v
	}
	return
}

// long
func (b *Box) Copy() []int { return append([]int(nil), b.items...) }

// long
func (b *Box) Label() string { return b.name + "!" }

// long
func (b *Box) Keys() (n int) {
	for range b.counts {
		n++
	}
	return
}

// long
func (b *Box) Clear() { clear(b.counts) }

// long
func (b *Box) Locked() { b.mu.Lock(); defer b.mu.Unlock() }

// long
func (b *Box) Polls() {
	for b.hits.Load() == 0 {
	}
}

// long
func (b *Box) Receives() int { return <-b.values }

// long
func (b *Box) Hook() { b.hook() }

// long
func Starts() { go Empty() }

// long
func Sleeps() { time.Sleep(time.Second) }

// long
func Defers() { defer Sleeps() }

// long
func Prints() { fmt.Println(1) }

// long
func Shows(b *Box) string { return fmt.Sprint(b) }

// long
func CallsBack(f func()) { f() }

// long
func Invokes(s fmt.Stringer) string { return s.String() }

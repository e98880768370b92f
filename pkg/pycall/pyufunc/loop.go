package pyufunc

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
)

// A Row is a stretch of an array call along its last axis. Generated code runs the function on each element in turn,
// and stops after one if [Tick] has changed.
type Row struct {
	Operands []StridedPtr // for each operand
	Start    int          // the place of its first element in the loop
	N        int          // how many elements it has
	At       int          // the element that is being worked on
	Tick     uint32       // as it was when the loop last looked for signals
}

// A StridedPtr is one operand's part of a Row.
type StridedPtr struct {
	first unsafe.Pointer
	step  int
}

// Strided returns the elements that start at first, and lie step bytes apart.
func Strided(first unsafe.Pointer, step int) StridedPtr { return StridedPtr{first, step} }

// At returns the address of element i.
func (p StridedPtr) At(i int) unsafe.Pointer { return unsafe.Add(p.first, i*p.step) }

// A loop runs a function over some operands. Goroutines claim its elements in row-major order.
type loop struct {
	body   func(*Row) error
	firsts []unsafe.Pointer // of each operand
	shape  []int            // from mergeAxes
	steps  [][]int          // by operand and axis, in bytes
	size   int

	claimSize int // how many elements a goroutine claims at a time
	claimed   atomic.Int64
	stopped   atomic.Bool

	mu       sync.Mutex
	failedAt int   // the first element that failed
	returned error // what the function returned there
	failure  error // or else what ended it, such as a panic
}

// newLoop returns a loop over operands that all have the given shape.
func newLoop(body func(*Row) error, operands []Operand, shape []int, size int) *loop {
	l := &loop{body: body, size: size, claimSize: size, failedAt: size}
	l.shape, l.steps = mergeAxes(shape, operands)
	l.firsts = make([]unsafe.Pointer, len(operands))
	for k := range operands {
		l.firsts[k] = operands[k].First
	}
	return l
}

// workWith works on l beside some more goroutines, and then waits for them.
func (l *loop) workWith(helpers int, pollSignals func()) {
	done := make(chan struct{}, helpers)
	for range helpers {
		go func() {
			defer func() { done <- struct{}{} }()
			l.work(func() {})
		}()
	}
	l.work(pollSignals)
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for helpers > 0 {
		select {
		case <-done:
			helpers--
		case <-ticker.C:
			pollSignals()
		}
	}
}

// work claims elements until none is left, and calls pollSignals at each tick. A failure leaves the earlier claims to
// finish, so that it is known which element was the first to fail.
func (l *loop) work(pollSignals func()) {
	row := &Row{Operands: make([]StridedPtr, len(l.firsts)), Tick: Tick.Load()}
	var from, to int
	var returned error
	failure := error(failures.ErrGoexit)
	defer func() {
		if failure != nil || returned != nil {
			l.fail(from+row.At, returned, failure)
		}
	}()
	failure = failures.CatchPanic(func() {
		for !l.stopped.Load() {
			if from == to {
				from, to = l.claim()
				if from >= to {
					return
				}
			}
			l.seekRow(row, from, to)
			returned = l.body(row)
			if returned != nil {
				return
			}
			from += row.At + 1
			if row.Tick != Tick.Load() {
				row.Tick = Tick.Load()
				pollSignals()
			}
		}
	})
}

// claim returns the next elements that no goroutine has claimed. There are none if from is not less than to.
func (l *loop) claim() (from, to int) {
	end := int(l.claimed.Add(int64(l.claimSize)))
	return end - l.claimSize, min(end, l.size)
}

// fail records that an element has failed, unless an earlier one has, and lets nobody claim more.
func (l *loop) fail(at int, returned, failure error) {
	l.claimed.Store(int64(l.size))
	l.mu.Lock()
	defer l.mu.Unlock()
	if at < l.failedAt {
		l.failedAt = at
		l.returned = returned
		l.failure = failure
	}
}

// seekRow makes row start at the element from. It ends before the element to, or at the end of the last axis.
func (l *loop) seekRow(row *Row, from, to int) {
	last := len(l.shape) - 1
	outer, column := from/l.shape[last], from%l.shape[last]
	row.Start = from
	row.N = min(to-from, l.shape[last]-column)
	row.At = 0
	for k, steps := range l.steps {
		offset, rest := column*steps[last], outer
		for axis := last - 1; axis > 0; axis-- {
			offset += rest % l.shape[axis] * steps[axis]
			rest /= l.shape[axis]
		}
		row.Operands[k] = StridedPtr{unsafe.Add(l.firsts[k], offset+rest*steps[0]), steps[last]}
	}
}

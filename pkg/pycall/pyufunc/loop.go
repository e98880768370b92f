package pyufunc

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
)

// A Row is a stretch of an array call along its last axis. Generated code runs the function on each element in turn,
// and stops after one if [Tick] has changed.
type Row struct {
	Operands []StridedPtr // for each operand
	N        int          // how many elements it has
	At       int          // the element that is being worked on
	Tick     uint32       // as it was when the loop last looked for signals
}

// A StridedPtr is one operand's part of a Row.
type StridedPtr struct {
	first unsafe.Pointer
	step  int
}

// At returns the address of element i.
func (p StridedPtr) At(i int) unsafe.Pointer { return unsafe.Add(p.first, i*p.step) }

// A loop is one array call. Goroutines claim its elements in row-major order.
type loop struct {
	body     func(*Row) error
	operands []Operand
	shape    []int   // from mergeAxes
	steps    [][]int // by operand and axis, in bytes
	size     int

	claimSize int // how many elements a goroutine claims at a time
	claimed   atomic.Int64
	stopped   atomic.Bool

	mu       sync.Mutex
	failedAt int   // the first element that failed
	returned error // what the function returned there
	failure  error // or else what ended it, such as a panic
}

// runLoop runs l, whose results have the given shape. If some elements fail, the call fails as the first of them did.
func runLoop(c pycall.Conv, l *loop, shape []int) {
	loops.Add(1)
	defer loops.Add(-1)
	keepTicking()
	l.failedAt = l.size
	if ctx := c.TakenContext(); ctx != nil {
		c.Interruptible(func() { drive(c, l, ctx, false) })
	} else {
		drive(c, l, c.OuterContext(), true)
	}
	c.Returned()
	c.InFunction = l.failure != nil
	if l.returned != nil {
		l.failure = pycall.FailureOf(c, l.returned)
	}
	if f, ok := l.failure.(*failures.GoError); ok {
		located := *f
		located.Message = "at index " + message.Tuple(unravel(l.failedAt, shape)) + ": " + f.Message
		l.failure = &located
	}
	if l.failure != nil {
		failures.AbortCall(l.failure)
	}
}

// unravel returns the index in shape of the element that has some place in row-major order.
func unravel(place int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		index[axis] = place % n
		place /= n
	}
	return index
}

// drive works on l, with helpers if it may. It returns when l is done, ctx is cancelled, or a signal handler raises.
func drive(c pycall.Conv, l *loop, ctx context.Context, takesSignals bool) {
	var interrupt error
	defer l.stopped.Store(true) // for the helpers, if a failure elsewhere ends the wait for them
	pollSignals := func() {
		if takesSignals && interrupt == nil {
			interrupt = c.CheckSignals()
		}
		if interrupt != nil || ctx.Err() != nil {
			l.stopped.Store(true)
		}
	}
	l.claimSize = l.size
	l.stopped.Store(ctx.Err() != nil)
	if helpers := min(cores(c), l.size) - 1; helpers > 0 {
		// Small claims even out elements that differ in cost, and bound the work that follows a failure.
		l.claimSize = min(max(l.size/(helpers+1)/16, 1), 1<<14)
		l.workWith(helpers, pollSignals)
	} else {
		l.work(pollSignals)
	}
	if takesSignals {
		c.Returned()
	}
	if interrupt != nil {
		c.Supervisor().OwnException(interrupt)
		failures.AbortCall(interrupt)
	} else if l.stopped.Load() && l.failedAt == l.size {
		c.Check(ctx.Err())
	}
}

// cores returns how many goroutines may run the function at once. A function that writes to an object gets one, as
// calls from several threads would wait for its lock.
func cores(c pycall.Conv) int {
	if !c.Fn.Parallel {
		return 1
	}
	for i := 0; c.Request != nil && i < len(c.Request.Uses); i++ {
		if c.Request.Uses[i].Mode&facts.Writes != 0 {
			return 1
		}
	}
	return runtime.GOMAXPROCS(0)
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
	row := &Row{Operands: make([]StridedPtr, len(l.operands)), Tick: Tick.Load()}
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
	row.At, row.N = 0, min(to-from, l.shape[last]-column)
	for k, steps := range l.steps {
		offset, rest := column*steps[last], outer
		for axis := last - 1; axis > 0; axis-- {
			offset += rest % l.shape[axis] * steps[axis]
			rest /= l.shape[axis]
		}
		row.Operands[k] = StridedPtr{unsafe.Add(l.operands[k].First, offset+rest*steps[0]), steps[last]}
	}
}

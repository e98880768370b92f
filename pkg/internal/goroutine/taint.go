package goroutine

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"
)

// A panic runs deferred calls before anyone knows whether it will be recovered, and `defer wg.Done()` or `defer
// close(out)` says that the work is done. In a Go program the process ends before that matters. Here such a signal
// taints its WaitGroup or channel. Whoever it wakes waits to see how the panic ends, and panics too unless it is
// recovered.

type signalKind uint8

const (
	signalDone      signalKind = iota // of a WaitGroup
	signalSend                        // on a channel
	signalClose                       // of a channel whose items are empty
	signalEndOfData                   // the closing of any other
)

// An unwinding is one panic.
type unwinding struct {
	goroutine *Local
	crew      *Crew
	failure   atomic.Pointer[error] // once it has proved fatal
}

func (u *unwinding) isOver() bool {
	return u.failure.Load() != nil || u.goroutine.unwinding.Load() != u
}

// A taint is a signal that a panicking goroutine has given on a WaitGroup or a channel.
type taint struct {
	*unwinding
	kind      signalKind
	target    weak.Pointer[byte] // tells it from a later object at the same address
	isUnheard bool               // Python has yet to hear of the failure
	wasRaised atomic.Bool        // a waiter has panicked with it
}

var taints = struct {
	sync.Mutex
	at map[uintptr][]*taint
}{at: map[uintptr][]*taint{}}

// signal precedes a signal from a goroutine that is panicking.
func signal(address unsafe.Pointer, kind signalKind) {
	l := Current()
	wasAway := l.SetAway(true)
	defer l.SetAway(wasAway)
	if kind == signalClose && isCancelling() {
		return // which says that the work is not done
	}
	l.unwinding.CompareAndSwap(nil, &unwinding{goroutine: l, crew: l.Role().Crew})
	t := &taint{unwinding: l.unwinding.Load(), kind: kind}
	t.attach(address)
}

// isCancelling reports whether the signal is package context's.
func isCancelling() bool {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	return strings.HasPrefix(frame.Function, "context.")
}

// CloseWithFailure closes a channel, so that a receiver panics where it would have found the end. Unless the
// failure is known, it is reported as unclaimed if the channel is collected before any receiver has had it.
func CloseWithFailure[T any](ch chan T, failure error, isKnown bool) {
	t := &taint{unwinding: new(unwinding), kind: signalEndOfData, isUnheard: !isKnown}
	t.failure.Store(&failure)
	t.attach(unsafe.Pointer(wordsOf(ch)))
	if !isKnown {
		runtime.AddCleanup(wordsOf(ch), (*taint).reportUnlessRaised, t)
	}
	close(ch)
}

func (t *taint) reportUnlessRaised() {
	if !t.wasRaised.Load() {
		go reporter.Unclaimed(*t.failure.Load()) // a cleanup must not wait for the GIL
	}
}

func (t *taint) attach(address unsafe.Pointer) {
	key := uintptr(address)
	t.target = weak.Make((*byte)(address))
	runtime.AddCleanup((*byte)(address), func(t *taint) { t.remove(key) }, t)
	if t.kind == signalDone {
		hooks.taintedGroups.Add(1)
	} else {
		hooks.extras(address).tainted.Store(1)
	}
	for _, earlier := range taintsOn(address) {
		if earlier.isOver() && earlier.failure.Load() == nil {
			earlier.remove(key)
		}
	}
	taints.Lock()
	defer taints.Unlock()
	taints.at[key] = append(taints.at[key], t)
}

func (t *taint) remove(key uintptr) {
	taints.Lock()
	defer taints.Unlock()
	i := slices.Index(taints.at[key], t)
	if i < 0 {
		return
	}
	taints.at[key] = slices.Delete(taints.at[key], i, i+1)
	if len(taints.at[key]) == 0 {
		delete(taints.at, key)
	}
	if t.kind == signalDone {
		hooks.taintedGroups.Add(-1)
	}
}

func taintsOn(address unsafe.Pointer) []*taint {
	taints.Lock()
	all := slices.Clone(taints.at[uintptr(address)])
	taints.Unlock()
	return slices.DeleteFunc(all, func(t *taint) bool { return t.target.Value() != (*byte)(address) })
}

// concerns reports whether a waiter may be waiting for the goroutine's work. Semaphores and free lists are made of the
// same signals, and those pass between calls that have nothing to do with each other.
func (t *taint) concerns(waiter Role, isDrained bool) bool {
	switch {
	case isDrained != (t.kind == signalClose || t.kind == signalEndOfData):
		return false
	case t.kind == signalEndOfData:
		return true
	case waiter.Crew == t.crew:
		return t.kind != signalSend
	}
	return waiter.Leads && waiter.Crew.reliesOn(t.crew)
}

// abortFor returns the panic that a wait on some address must end in, or nil.
func abortFor(address unsafe.Pointer, waiter Role, isDrained bool) (abort *Abort) {
	for _, t := range taintsOn(address) {
		if !t.concerns(waiter, isDrained) {
			continue
		}
		if !t.isOver() {
			t.crew.awaitPanics(t.isOver)
		}
		failure := t.failure.Load()
		if failure != nil && abort == nil {
			abort = &Abort{Failure: *failure, IsKnown: !t.isUnheard}
			t.wasRaised.Store(true)
		}
		if failure == nil || !isDrained { // a channel stays closed, but the others can be used again
			t.remove(uintptr(address))
		}
	}
	return abort
}

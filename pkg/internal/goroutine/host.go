package goroutine

import (
	"runtime"
	"sync/atomic"
)

// A Host is a thread of Python's that waits for one goroutine, its guest, and meanwhile runs errands for it. That is
// how a callback stays on the caller's thread when the function cannot. A nil Host has no errands.
type Host struct {
	state   atomic.Uint32
	errands chan func()
	done    chan struct{}

	isLingering         atomic.Bool
	hostSpin, guestSpin spinPolicy
	hasServed           bool
}

// These are the states of a Host.
const (
	absent uint32 = iota
	present
	asked
)

// NewHost returns a Host that has not arrived yet.
func NewHost() *Host { return &Host{errands: make(chan func(), 1), done: make(chan struct{}, 1)} }

// Arrive says that the thread will serve Errands until it calls Leave.
func (h *Host) Arrive() {
	if h != nil {
		h.state.Store(present)
	}
}

// Leave stops serving, after it has run any errand that has come meanwhile.
func (h *Host) Leave() {
	for h != nil && !h.state.CompareAndSwap(present, absent) {
		h.Serve(<-h.errands)
	}
}

// Errands returns the channel on which errands come. Each must be passed to Serve.
func (h *Host) Errands() <-chan func() {
	if h == nil {
		return nil
	}
	return h.errands
}

// Serve runs an errand, and lets the guest go on.
func (h *Host) Serve(errand func()) {
	h.hasServed = true
	errand()
	h.state.Store(present)
	h.done <- struct{}{}
}

// Linger spins for a moment after an errand, if errands have been coming fast. It stops when there is another, or when
// isOver returns true.
func (h *Host) Linger(isOver func() bool) {
	if h == nil || !h.hasServed {
		return
	}
	h.hasServed = false
	if h.hostSpin.shouldSpin() {
		h.isLingering.Store(true)
		spin(func() bool { return len(h.errands) > 0 || isOver() })
		h.isLingering.Store(false)
	}
}

// Run has the host run an errand, and reports false if it is absent.
func (h *Host) Run(errand func()) bool {
	if h != nil && h.state.Load() == present && onBorrowedThread(errand) { // which is then the host's
		return true
	}
	if h == nil || !h.state.CompareAndSwap(present, asked) {
		return false
	}
	h.errands <- errand
	if h.guestSpin.shouldSpin() {
		if !h.isLingering.Load() {
			runtime.Gosched() // the host may be queued behind this goroutine
		}
		spin(func() bool { return len(h.done) > 0 })
	}
	<-h.done
	return true
}

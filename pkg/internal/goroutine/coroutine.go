package goroutine

import "unsafe"

// A Coroutine is a goroutine that runs on the thread of whoever resumes it, so that neither has to wake the other.
//
// It keeps that thread only while it computes. It gives the thread back, and goes on like any other goroutine, when
// it is preempted, and before it waits, calls the system or C, locks its thread or uses iter.Pull. So the thread is
// free again within some milliseconds, and can handle signals.
type Coroutine struct{ _ byte }

// coroutines is the patched runtime's variable, of which this is the mirror.
//
//go:linkname coroutines runtime.dlpackgoCoroutines
var coroutines struct {
	create func(body func()) unsafe.Pointer
	resume func(*Coroutine) bool
	yield  func(*Coroutine) bool
	pause  func(*Coroutine) bool
	wake   func(*Coroutine)
	end    func(*Coroutine)
}

// NewCoroutine returns one that starts when it is first resumed.
func NewCoroutine(body func()) *Coroutine {
	var c *Coroutine
	c = (*Coroutine)(coroutines.create(func() { // Go would hide a goroutine that starts in its runtime
		body()
		coroutines.end(c)
	}))
	return c
}

// Resume runs the coroutine until it yields, and then reports true. It reports false if that has ended, has given the
// thread back, or was not paused. In the last case it is Wake. Only one goroutine at a time may call it.
func (c *Coroutine) Resume() (hasYielded bool) { return coroutines.resume(c) }

// Wake has the coroutine go on by itself from the pause that it is in, or else from its next one.
func (c *Coroutine) Wake() { coroutines.wake(c) }

// Yield makes Resume return true, and pauses. It reports false, at once, if its caller has no thread to give back.
func (c *Coroutine) Yield() (hasPaused bool) { return coroutines.yield(c) }

// Pause waits for Resume or Wake. It reports false, at once, if its caller could not take a thread: that is another
// goroutine than the coroutine's own, or has locked its thread.
func (c *Coroutine) Pause() (hasPaused bool) { return coroutines.pause(c) }

// onBorrowedThread runs a function without giving the thread back meanwhile. It reports false, and does not run it, if
// this goroutine has borrowed none.
func onBorrowedThread(run func()) bool {
	l := Current()
	lender := l.lender.Swap(0)
	if lender == 0 {
		return false
	}
	run()
	l.lender.Store(lender)
	return true
}

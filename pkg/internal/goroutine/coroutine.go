package goroutine

import "unsafe"

// A Coroutine is a goroutine that runs on the thread of whoever resumes it, so that neither has to wake the other.
//
// It keeps that thread only while it computes. Before it waits for a channel, a mutex or a timer, and when the
// scheduler preempts it, it gives the thread back and goes on like any other goroutine. So the thread is free again
// within milliseconds, and can handle signals. Nothing gives it back during a call to the system or to C, which the body
// must therefore not make. Nor may it lock the thread, or have coroutines of Go's own.
//
// The methods of a nil Coroutine do nothing, and report false.
type Coroutine struct{ _ byte }

// coroutines is the patched runtime's variable, of which this is the mirror.
//
//go:linkname coroutines runtime.dlpackgoCoroutines
var coroutines struct {
	create func(body func()) unsafe.Pointer
	resume func(*Coroutine) bool
	yield  func(*Coroutine) bool
	pause  func(*Coroutine)
	wake   func(*Coroutine)
	leave  func()
	end    func(*Coroutine)
}

// NewCoroutine returns one that starts when it is first resumed. It returns nil if the runtime has no hooks.
func NewCoroutine(body func()) *Coroutine {
	if coroutines.create == nil {
		return nil
	}
	var c *Coroutine
	c = (*Coroutine)(coroutines.create(func() { // Go would hide a goroutine that starts in its runtime
		body()
		coroutines.end(c)
	}))
	return c
}

// Resume runs the coroutine until it yields, and then reports true. It reports false if that has ended, has given the
// thread back, or was not paused. In the last case it is Wake. Only one goroutine at a time may call it.
func (c *Coroutine) Resume() (hasYielded bool) { return c != nil && coroutines.resume(c) }

// Wake has the coroutine go on by itself from the pause that it is in, or else from its next one.
func (c *Coroutine) Wake() {
	if c != nil {
		coroutines.wake(c)
	}
}

// The other methods are for the body.

// Yield makes Resume return true, and pauses. It reports false, at once, if the coroutine does not have the thread.
func (c *Coroutine) Yield() (hasPaused bool) { return c != nil && coroutines.yield(c) }

// Pause waits for Resume or Wake, after Yield has failed.
func (c *Coroutine) Pause() {
	if c != nil {
		coroutines.pause(c)
	}
}

// Leave gives the thread back, if the coroutine has it.
func (c *Coroutine) Leave() {
	if c != nil {
		coroutines.leave()
	}
}

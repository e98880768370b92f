package pyiter

import (
	"context"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pycallback"
)

// A reader that may be cancelled, such as a task of asyncio, must not take an item with it. So it has a goroutine
// prepare the step, waits for that, and takes the step only once there is nothing to wait for. If it gives up, the next
// reader gets the step.

// prepare returns a channel that is closed once a step has been prepared, or the iterator has stopped.
func (it *iterator) prepare(c pycall.Conv) <-chan struct{} {
	if it.stepped != nil {
		it.updateStepped(c, false)
	}
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.preparing != nil {
		return it.preparing
	}
	done, outer := make(chan struct{}), c.Own.Root.Outer
	it.preparing = done
	go func() {
		defer close(done)
		it.stepMutex.lock()
		if it.prepared.Load() == nil && !it.isStopped() {
			it.prepared.Store(new(it.awaitStep(outer)))
		}
		it.mu.Lock()
		defer it.mu.Unlock()
		it.preparing = nil
		it.stepMutex.unlock()
	}()
	return done
}

// awaitStep runs the sequence up to its next step, for a goroutine that holds the step mutex.
func (it *iterator) awaitStep(outer *goroutine.Chain) step {
	if len(it.uses) > 0 {
		request := it.newRequest(outer)
		defer request.Release()
		if err := request.Acquire(func() bool { return !it.isStopped() }); err == objlock.ErrDeadlock {
			return func(c pycall.Conv, _ *wire.Value) { c.Fail(err) }
		}
	}
	if it.isStopped() {
		return nil
	}
	if it.request() {
		return it.item
	}
	return <-it.steps
}

// hasReadAhead reports whether a step has been prepared, or is being prepared.
func (it *iterator) hasReadAhead() bool {
	it.mu.Lock()
	defer it.mu.Unlock()
	return it.preparing != nil || it.prepared.Load() != nil
}

// poll does what next does, unless that would mean waiting for the sequence. It reports whether it did.
func (it *iterator) poll(c pycall.Conv) bool {
	if it.isStopped() {
		it.giveEnd(c)
		return true
	}
	if !it.stepMutex.tryLock() {
		return false
	}
	if it.prepared.Load() == nil {
		it.stepMutex.unlock()
		return false
	}
	it.giveStep(c)
	return true
}

// nextUnless is next for a thread that to_thread may cancel.
func (it *iterator) nextUnless(c pycall.Conv, cancelled <-chan struct{}) {
	for !isClosed(cancelled) {
		if it.poll(c) {
			return
		}
		if _, interrupt := pycall.AwaitUnless(c.Call, it.prepare(c), cancelled, nil); interrupt != nil {
			it.signalStop()
			failures.AbortCall(interrupt)
		}
	}
	c.Check(context.Canceled)
}

// pollIterator gives what next would, or False if that would wait.
func pollIterator(c pycall.Conv) {
	if !iterators.Arg(c.Call, 0).poll(c) {
		c.Frame.Result = wire.BoolValue(false)
	}
}

// whenPrepared prepares a step, and then calls a callable on a thread of Go's. No thread waits meanwhile.
func whenPrepared(c pycall.Conv) {
	done := iterators.Arg(c.Call, 0).prepare(c)
	wake := &pycallback.Callback{
		Callable: wire.Borrow(c.Arg(1).Source).Retain(),
		Param:    &pycallback.KeptParam,
		Origin:   supervise.Ended,
	}
	wake.Fn.Label, wake.Fn.Params = c.Fn.Label, pycall.CallbackParams
	go func() {
		defer wake.Callable.Close()
		<-done
		// This fails only if the event loop has closed, and then nobody waits.
		_, _ = wake.InvokeFor(supervise.Ended, 0, nil, nil)
	}()
}

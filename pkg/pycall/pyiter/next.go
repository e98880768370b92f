package pyiter

import (
	"cmp"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file is the reader's side of an iterator.

// next gives a tuple of the next value, or None at the end.
func (it *iterator) next(c pycall.Conv) {
	// Threads wait for each other, but a callable that the sequence calls would be waiting for itself.
	if it.stepMutex.isLocked() && c.Own.Root.Outer.Has(&it.supervisor.Crew) {
		c.Fail(core.Errorf(core.ValueError, "the iterator is already running"))
	}
	if cancelled := c.OuterContext().Done(); cancelled != nil {
		it.nextUnless(c, cancelled)
		return
	}
	if _, interrupt := pycall.Await(c.Call, it.stepMutex); interrupt != nil {
		failures.AbortCall(interrupt)
	}
	it.giveStep(c)
}

// giveStep does the work of next, and unlocks the step mutex, which its caller has locked.
func (it *iterator) giveStep(c pycall.Conv) {
	defer it.stepMutex.unlock()
	if it.isStopped() {
		it.giveEnd(c)
		return
	}
	c.Fn, c.Frame.Form = it.fn, it.form
	if len(it.uses) > 0 {
		c.Lock(it.newRequest(c.Own.Root.Outer))
		supervise.RefuseBrokenUses(c.Request.Uses, c.Fn.Label)
	} else if c.Frame.Context != 0 {
		it.supervisor.StepInside(c.Own.Root.Outer)
	}
	it.taken++
	args := it.stepped.read(c, it.taken)
	if args != nil && it.prepared.Load() == nil {
		beforeStep(c, args)
	}
	s, interrupt := it.advance(c)
	if s == nil && interrupt == nil {
		args = it.stepped.read(c, everyArgument)
	}
	if args != nil && interrupt == nil {
		afterStep(c, args)
	}
	if failure := cmp.Or(interrupt, failures.RaisedAgain(it.supervisor.Pending(false))); failure != nil {
		c.InFunction = interrupt == nil
		it.signalStop()
		failures.AbortCall(failure)
	}
	// A failed read or write is raised only after the step, since that may be Go's own report of it.
	unreported := it.supervisor.TakeUnreported()
	if s != nil {
		s(c, &c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 1)[0])
	}
	if s == nil || unreported != nil {
		it.signalStop()
	}
	if unreported != nil {
		failures.AbortCall(unreported)
	}
	if s == nil {
		it.giveEnd(c)
	} else if args != nil {
		it.stopUnlessWrittenBack(c)
	}
}

// giveEnd gives None, unless that would let a daemon thread take the interpreter's exit for the end of its items.
func (it *iterator) giveEnd(c pycall.Conv) {
	if it.cutShort.Load() {
		c.Fail(core.Errorf("SystemExit", "the interpreter is exiting"))
	}
}

// advance runs the sequence up to its next step, unless that step has been prepared.
func (it *iterator) advance(c pycall.Conv) (s step, interrupt error) {
	if it.prepared.Load() != nil {
		return *it.prepared.Swap(nil), nil
	}
	var host *goroutine.Host
	if c.Frame.Context != 0 { // otherwise Go has no callable
		host = it.host
	}
	host.Arrive()
	defer host.Leave()
	if it.request() {
		return it.item, nil
	}
	return pycall.AwaitUnless(c.Call, it.steps, nil, host)
}

// request asks the sequence for a step, and reports whether its item has come already. If not, the step comes through
// it.steps.
func (it *iterator) request() (offered bool) {
	if it.edits != nil {
		it.storeEdits()
	}
	select {
	case it.resume <- struct{}{}:
	default: // the sequence is over
	}
	if !it.started.Load() {
		it.started.Store(true)
		it.noteProducing(true)
	}
	return it.coroutine.Resume()
}

// storeEdits gives Go what Python has written to its copy of the last item. It needs the step mutex, and a sequence
// that is still waiting in its yield.
func (it *iterator) storeEdits() {
	for _, store := range slices.Backward(it.edits) {
		store()
	}
	it.edits = nil
}

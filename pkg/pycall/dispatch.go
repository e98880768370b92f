package pycall

import (
	"cmp"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file is the life of a call from Python, in order: dispatch, run and finish. short.go has a quicker way.

var (
	cachedCall = new(Call) // C lets one frame at a time have it, which is cheaper than the pool
	calls      = sync.Pool{New: func() any { return new(Call) }}
)

func init() { wire.EnterGo = Dispatch }

// Dispatch is where each call enters Go. It leaves a result or a failure in the frame.
func Dispatch(f *wire.Frame) {
	if f.Function == wire.StartFunction {
		goroutine.Supervise(reporter{})
		setThreads()
		return
	}
	if handles.HasPendingReleases() {
		handles.ReleasePending()
	}
	if f.HasGIL != 0 {
		dispatchShort(f)
		return
	}
	c := cachedCall
	if f.UsesCachedCall == 0 {
		c = calls.Get().(*Call)
	}
	c.begin(f)
	c.lead()
	failure := failures.CatchPanic(c.Execute)
	c.goroutine.SetAway(true)
	isReusable := c.end(c.races.end(failure))
	switch {
	case f.UsesCachedCall == 0 && isReusable:
		calls.Put(c)
	case f.UsesCachedCall != 0 && !isReusable:
		cachedCall = new(Call)
	}
}

func (c *Call) begin(f *wire.Frame) {
	c.Frame = f
	c.Fn = functions[f.Function]
	c.Next = &f.Result
	if c.Own == nil {
		c.Own = supervise.New(running{c})
	}
}

// lead makes this goroutine the call's leader.
func (c *Call) lead() {
	c.goroutine = goroutine.Current()
	c.outerRole = c.Own.Begin(c.goroutine, c.Frame.Depth)
}

// isUnfinished reports whether a call that has not failed still needs [finish].
func (c *Call) isUnfinished() bool { return c.deferred != nil || c.Own.IsUsed() }

// end undoes lead, once the call has been finished. It reports whether the Call can serve again.
func (c *Call) end(failure error) (isReusable bool) {
	isAbandoned := false
	if failure != nil || c.isUnfinished() {
		isAbandoned = finish(c, failure)
	} else if c.Request != nil {
		unlockObjects(c)
	}
	if c.Frame.Context != 0 && c.Own != nil {
		c.Own.ContextVars.Forget()
	}
	c.goroutine.Assume(c.outerRole)
	c.outerRole = goroutine.Role{}
	if isAbandoned { // so its views must not end
		return false
	}
	c.reset()
	return true
}

// reset readies a Call for the next crossing.
func (c *Call) reset() {
	if c.viewed {
		c.scope.End()
		c.viewed = false
	}
	c.Loans.Reset()
	c.Receiver = nil
	c.deferred = nil
	c.InFunction = false
}

// Execute runs the function's generated code, once the call may use its objects.
func (c *Call) Execute() {
	if !c.Fn.OnlyHandles {
		c.admit()
	}
	c.Fn.Run(c)
}

// admit locks the objects that the function uses, and checks that it may use them.
func (c *Call) admit() {
	if c.Fn.variants != nil {
		selectFacts(c, c.Fn.variants)
	}
	if c.Fn.shares || c.Frame.HasParts != 0 {
		lockObjects(c)
	}
	if supervise.IsAnyDamaged() {
		refuseBroken(c)
	}
	if mayLackSettings() {
		checkSettings(c)
	}
	if c.Frame.Context != 0 {
		c.Own.ContextVars.Lend(c.Frame.Context)
	}
}

// finish writes back, unlocks, closes and reports. It writes back after a failure too, since an argument that Go uses
// in place would show the writes made until then. It reports whether goroutines outlive the call, with its arguments.
func finish(c *Call, failure error) (isAbandoned bool) {
	d, s := c.ensureDeferred(), c.Own
	s.Settle()
	var incident *failures.Incident
	if c.InFunction || s.Failure() != nil {
		incident, isAbandoned = afterCutShort(c, cmp.Or(s.Pending(false), failure))
	}

	failure = c.writeBack(failure)
	if failure == nil && d.returned == nil {
		failure = c.finishPhase(AddResultsPhase, nil)
	}
	failure = c.finishPhase(FormResultsPhase, failure)
	if d.returned != nil { // which matters more than any trouble with what came beside it
		d.returned.HasResults = failure == nil
		failure = d.returned
	}

	if c.Request != nil {
		unlockObjects(c)
	}
	failure = c.finishPhase(unlockedPhase, failure)
	if s.IsUsed() {
		failure = s.FinalError(failure)
	}
	failure = cmp.Or(failure, closeAll(d.closers))

	if failure != nil {
		report(c, failure)
		showIncident(c, incident)
	}
	if s.IsUsed() {
		retire(c, failure == nil)
	}
	return isAbandoned
}

package pycallback

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file is the quick way to call back. It is for a plain callable that Go only borrows, when the function that it
// was passed to calls it on Python's own thread, and no file is being read ahead. Only that one goroutine comes this
// way, and each callback is like the last. So the invocation stays ready between them, and the thread's state is known.

// A repetition is an invocation that has been started for a callback.
type repetition struct {
	*invocation
	frame wire.Frame // as it was then
}

// invoke is [Callback.InvokeFor] for a goroutine that is away from the user's code.
func (cb *Callback) invoke(
	g *goroutine.Local, caller *supervise.Supervisor, n int, give, take func(pycall.Conv),
) (interrupted bool, failure error) {
	role := g.Role()
	isCallersThread := role.Leads && role.Host == nil && role.Crew == &caller.Crew
	if cb.repeats == nil || !isCallersThread || cb.whole != nil || cb.reads || caller.BeforeCallback != nil {
		return cb.InvokeFor(caller, n, give, take)
	}

	r := cb.repeats
	in := r.invocation
	r.invocation = nil // in case the callback leaves it unfit
	if in == nil {
		in = newInvocation()
		r.frame = *cb.start(in, caller).Frame
	} else {
		*in.call.Frame = r.frame
	}
	c := in.call.conv()
	failure = failures.CatchPanic(func() {
		giveArguments(c, n, give)
		takeResults(c, in.python.RunAs(cb.Caller.Frame.Thread), take)
	})
	if failure != nil || !c.IsClean() {
		return in.finish(failure)
	}
	r.invocation = in
	return false, nil
}

// Close follows the call that has borrowed the callable.
func (r *repetition) Close() error {
	if r.invocation != nil {
		r.recycle()
		r.invocation = nil
	}
	return nil
}

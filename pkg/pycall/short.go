package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file is the path of a short call. C takes it, and keeps the GIL, if Python has a GIL, the function has a
// ShortUpTo, and every argument is within that. The function then starts no goroutine, waits for nothing and does not
// call Python. So it needs no supervision, and may lock all objects at once.
//
// The proof covers no more than that. Whatever else may take long or run other code, such as a wait for a lock, a hook
// or an error's methods, first calls ReleaseGIL. From there on the call is like any other.

// The GIL guards these.
var (
	spareShortCall *Call
	nobody         goroutine.Local // takes the marks of Start and Returned until the call has a leader
)

// A lockState says how far a short call has got with locking its objects.
type lockState uint8

const (
	asUsual   lockState = iota // it has its request, or needs none
	lockIsDue                  // it locks them when the function starts
	hasAll                     // it has locked all objects
)

// mayLockAll reports whether a function's short calls need nothing of a request but that it keeps others out.
func mayLockAll(fn *Function) bool {
	const relates = facts.Stored | facts.Returned
	return fn.shares && fn.ConvertsNoObjects && fn.modes&relates == 0 && fn.ResultsShare == 0 && fn.Mutex == nil
}

func dispatchShort(f *wire.Frame) {
	c := spareShortCall
	if c == nil {
		c = calls.Get().(*Call)
	}
	spareShortCall = nil
	c.begin(f)
	c.goroutine = &nobody

	failure := c.races.end(runShort(c))
	if failure != nil || c.isUnfinished() {
		c.ReleaseGIL()
		c.goroutine.SetAway(true)
	}
	if c.lockState == hasAll {
		objlock.UnlockAll(c.Fn.modes&objlock.Changing != 0)
	}
	c.lockState = asUsual
	if c.goroutine == &nobody {
		c.reset()
	} else if !c.end(failure) {
		return
	}
	if f.HasGIL != 0 {
		spareShortCall = c
	} else {
		calls.Put(c)
	}
}

// runShort is [failures.CatchPanic], but releases the GIL before a panic's value is printed.
func runShort(c *Call) (failure error) {
	returned := false
	defer func() {
		if !returned {
			value := recover()
			c.ReleaseGIL()
			failure = failures.Recovered(value)
		}
	}()
	if c.Fn.locksAll {
		c.lockState = lockIsDue
	} else {
		c.admit()
	}
	c.Fn.Run(c)
	returned = true
	return nil
}

// lockAtStart locks all objects if that needs no wait, and none of them can be unfit for the call.
func (c *Call) lockAtStart() {
	if c.Frame.HasGIL != 0 && !supervise.IsAnyDamaged() && !mayLackSettings() && objlock.TryLockAll() {
		c.lockState = hasAll
		return
	}
	c.admitIfDue()
}

// admitIfDue locks the objects of a call that had put that off.
func (c *Call) admitIfDue() {
	if c.lockState == lockIsDue {
		c.lockState = asUsual
		c.admit()
	}
}

// ensureLeader makes this goroutine the leader of a short call that has had none.
func (c *Call) ensureLeader() {
	if c.goroutine == &nobody {
		c.lead()
	}
}

// ReleaseGIL lets Python's other threads run for the rest of the call, if it has kept the GIL so far.
func (c *Call) ReleaseGIL() {
	if c.Frame.HasGIL == 0 {
		return
	}
	c.ensureLeader()
	if c.lockState == hasAll {
		c.lockState = asUsual
		c.own(newRequest(c))
		objlock.KeepOnly(c.Request)
	}
	c.Frame.ReleaseGIL()
}

package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file deals with what a function leaves behind when it is cut short: goroutines that have its arguments, and
// objects that are half changed or locked. A change is known from the analysis. A lock shows only when a later call
// waits for it.

// afterCutShort records the damage that a function may have done by being cut short, or by losing a goroutine. It
// returns the incident, or nil if no object is damaged, and whether goroutines still have the arguments.
func afterCutShort(c *Call, failure error) (incident *failures.Incident, isAbandoned bool) {
	s, isAtRest := c.Own, true
	if s.HasMembers() {
		isAtRest = s.AwaitRest()
	}
	isAbandoned = s.HasMembers() && c.Fn.GoroutinesUseArgs
	if isAbandoned {
		abandon(c)
	}
	if c.Request == nil {
		return nil, isAbandoned
	}
	// When the function itself panics, it is as a rule refusing an argument, and has not changed anything yet.
	user, isUsers := failure.(*failures.GoError)
	isRefusal := s.Failure() == nil && isUsers && user.Stack != "" && user.Python == nil
	for _, u := range c.Request.Uses {
		isObject := u.Value != nil // and not a package variable
		isHalfChanged := u.Mode&facts.LeavesHalfChanged != 0 && !isRefusal
		isStillWritten := u.Mode&facts.Writes != 0 && !isAtRest
		breaks := isObject && (isHalfChanged || isStillWritten)
		if breaks || u.Mode&facts.LeavesLock != 0 {
			if incident == nil {
				incident = failures.NewIncident(failure, c.Fn.Label)
			}
			supervise.RecordDamage(incident, u.Object, breaks)
		}
	}
	if incident != nil {
		goroutine.Alarm()
	}
	return incident, isAbandoned
}

// abandon keeps the arguments until the last of the call's goroutines has ended.
func abandon(c *Call) {
	owners, closers := c.Frame.TakeOwners(), c.deferred.closers
	c.deferred.closers = nil
	c.Own.Use()
	c.Own.WhenGone(func() {
		_ = closeAll(closers) // no call is left to raise a panic
		for i := range owners {
			owners[i].Release()
		}
	})
}

// refuseBroken ends the call if an argument is broken, or is part of an object that is.
func refuseBroken(c *Call) {
	if c.Fn.TakesBroken {
		return
	}
	c.eachObject(func(_ *wire.Value, o *handles.Object) {
		supervise.RefuseIfBroken(o.Lockable(), c.Fn.Label)
		if o.Part != nil {
			var around objlock.Request
			o.Part.AddSurroundings(&around, &readsAll)
			supervise.RefuseBrokenUses(around.Uses, c.Fn.Label)
		}
	})
}

package pycallback

import (
	"errors"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file tells Go that a callable has raised: by an error if its func has one, and otherwise by a panic.

var errOutlived = errors.New("the call that was given this callable has failed")

// Invoke calls the callable with the n values that give passes, and lets take read its results. Go may handle the
// error, unless it is an interrupt. The call then raises that, and the goroutine unwinds if Go tries again.
func (cb *Callback) Invoke(n int, give, take func(pycall.Conv)) error {
	g := goroutine.Current()
	defer g.SetAway(g.SetAway(true))
	s, isOutlived := cb.admit(g.Role(), true)
	if isOutlived {
		return errOutlived
	}
	interrupted, failure := cb.invoke(g, s, n, give, take)
	if failure == nil {
		return nil
	}
	if cb.Caller != nil || s == cb.Origin {
		s.OwnException(failure)
	} else {
		s.NoteException(failure)
	}
	if interrupted && !s.SetFailure(failure, true) {
		pycall.ReportUnclaimed(failure)
	}
	r, isGoError := failure.(*failures.Raised)
	if !isGoError {
		cb.noteLoss(s, failure)
		return failure
	}
	if _, hasOwnText := r.InGo.(*failures.Exception); hasOwnText {
		return failure
	}
	s.NoteReplaced(r)
	return r.InGo // which Go may compare with ==
}

// admit returns the supervisor for which a goroutine is calling the func, and whether the callable was only borrowed by
// a call that has ended. It unwinds the goroutine if that call is failing. With onlyUrgent, only an interrupt counts.
func (cb *Callback) admit(role goroutine.Role, onlyUrgent bool) (s *supervise.Supervisor, isOutlived bool) {
	s = cb.supervisor(role)
	// A goroutine that calls what Go keeps may serve later calls too.
	if failure := s.Pending(onlyUrgent); failure != nil && (role.Leads || cb.Caller != nil) {
		panic(&goroutine.Abort{Failure: failure, For: &s.Crew, IsKnown: true})
	}
	return s, cb.Caller != nil && s.HasEnded()
}

// noteLoss makes sure that Python hears of a failed read or write, whatever Go does with the error. If no call is left
// to raise it, the file's first such failure is reported as unraisable.
func (cb *Callback) noteLoss(s *supervise.Supervisor, failure error) {
	if !cb.movesData {
		return
	}
	if !s.HasEnded() {
		s.NoteUnreported(failures.RaisedAgain(failure))
		return
	}
	python := failures.PythonErrorIn(failure)
	if python != nil && cb.Caller == nil && cb.hasLost.CompareAndSwap(false, true) {
		wire.ReportUnraisable(python.Exception().Retain()) // Go may still return it from a later call
	}
}

// InvokeOrRaise is Invoke for a func without an error result, which panics instead.
func (cb *Callback) InvokeOrRaise(n int, give, take func(pycall.Conv)) {
	g := goroutine.Current()
	defer g.SetAway(g.SetAway(true))
	s, isOutlived := cb.admit(g.Role(), false)
	if isOutlived {
		panic(&goroutine.Abort{Failure: errOutlived, IsKnown: true})
	}
	if interrupted, failure := cb.invoke(g, s, n, give, take); failure != nil {
		cb.raise(s, failure, interrupted)
	}
}

// raise panics with a callable's failure. Go may recover from that, but not so that an interrupt is lost.
func (cb *Callback) raise(s *supervise.Supervisor, failure error, interrupted bool) {
	// The exception is recorded in case Go recovers and makes an error of its text. It must keep its traceback while
	// the goroutine unwinds, however many others raise meanwhile.
	if cb.Caller == nil || !s.OwnEarlyException(failure) {
		s.NoteException(failure)
		core.CollectSoon(true)
	}
	abort := &goroutine.Abort{Failure: failure, For: &s.Crew}
	if interrupted && s.SetFailure(failure, true) {
		s.OwnException(failure)
		abort.IsKnown = true
	}
	panic(abort)
}

// supervisor returns the supervisor of the call for which a goroutine is calling the func. That call may have ended.
//
// A callable that Go only borrows works for the call that it was passed to. One that Go keeps works for the goroutine's
// call. If that has ended, the goroutine may belong to a pool, and is taken to work for the call that brought the
// callable.
func (cb *Callback) supervisor(role goroutine.Role) *supervise.Supervisor {
	if cb.Caller != nil || role.Crew == nil {
		return cb.Origin
	}
	s := supervise.Of(role.Crew)
	if s.HasEnded() && !cb.Origin.HasEnded() {
		return cb.Origin
	}
	return s
}

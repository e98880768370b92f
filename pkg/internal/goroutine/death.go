package goroutine

import "runtime"

// An Abort is the value of a panic that stands for a failure which Python understands, such as a callable's exception.
type Abort struct {
	Failure error
	For     *Crew // whose call is to raise it, if not the goroutine's own
	IsKnown bool  // it has been raised or reported elsewhere, and only passes through here
}

func (a *Abort) Error() string { return a.Failure.Error() }
func (a *Abort) Unwrap() error { return a.Failure }

// A Reporter makes failures for Python, and takes those that no call can raise.
type Reporter interface {
	// Panicked, Exited and Goexited run on the goroutine in question, whose stack is still whole.
	Panicked(value any) error
	Exited(code int) error
	Goexited() error
	// Summary returns what is left of a failure without any Python object.
	Summary(failure error) error
	// Stranded returns the failure of a call that waits for a goroutine which an earlier failure has ended.
	Stranded(cause error) error
	Unclaimed(failure error)
}

var reporter Reporter

// Supervise starts all that this package does. It comes after the packages' initialisers, since nothing could go on without those.
func Supervise(r Reporter) {
	if reporter != nil {
		return
	}
	reporter = r
	hooks.left, hooks.exit, hooks.goexit, hooks.adopt = left, exit, goexit, adopt
	hooks.sending, hooks.woken, hooks.alarm, hooks.wait = sending, woken, alarm, wait
	hooks.sleep, hooks.signal, hooks.died = sleep, signal, died
}

// died runs when nothing has recovered a panic, and the goroutine then ends.
func died(value any) {
	l := Current()
	l.SetAway(true)
	abort, ok := value.(*Abort)
	if !ok {
		abort = &Abort{Failure: reporter.Panicked(value)}
	}
	crew := l.Role().Crew
	isClaimed := claim(abort, crew)
	crew.noteLoss(&abort.Failure)
	if u := l.unwinding.Load(); u != nil {
		u.failure.Store(&abort.Failure)
	}
	if !isClaimed && !abort.IsKnown {
		reporter.Unclaimed(abort.Failure)
	}
	runtime.KeepAlive(abort)
}

// claim reports whether there is a running call to raise the failure.
func claim(abort *Abort, own *Crew) bool {
	if abort.For != nil {
		own = abort.For
	}
	return own != nil && own.Fail(abort.Failure, !abort.IsKnown)
}

func exit(code int) { unwind(func() error { return reporter.Exited(code) }) }

// goexit stands in for runtime.Goexit on a leader, which may be Python's own thread.
func goexit() { unwind(reporter.Goexited) }

// unwind leaves a function that must not return. Go may recover the panic, so the failure is reported first.
func unwind(failure func() error) {
	l := Current()
	defer l.SetAway(l.SetAway(true))
	abort := &Abort{Failure: failure()}
	if !claim(abort, l.Role().Crew) && !l.Role().Leads {
		reporter.Unclaimed(abort.Failure)
	}
	abort.IsKnown = true
	panic(abort)
}

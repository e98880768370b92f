package goroutine

import "runtime"

// An Abort is the value of a panic that stands for a failure which Python understands, such as a callable's exception.
type Abort struct {
	Failure error
	For     *Crew // the crew whose call is to raise it, if that is not the goroutine's own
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

// Supervise installs the hooks. It is called after the packages' initialisers, since the program could not go on after
// a failure in one of those.
func Supervise(r Reporter) {
	if reporter != nil {
		return
	}
	reporter = r
	hooks.left = left
	hooks.exit = exit
	hooks.goexit = goexit
	hooks.adopt = adopt
	hooks.sending = sending
	hooks.woken = woken
	hooks.alarm = alarm
	hooks.wait = wait
	hooks.sleep = sleep
	hooks.signal = signal
	hooks.died = died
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

// claim gives the failure to a call, and reports whether that is still running and so can raise it.
func claim(abort *Abort, own *Crew) bool {
	if abort.For != nil {
		own = abort.For
	}
	return own != nil && own.Fail(abort.Failure, !abort.IsKnown)
}

// exit stands in for os.Exit.
func exit(code int) { unwind(func() error { return reporter.Exited(code) }) }

// goexit stands in for runtime.Goexit on a leader, which may be Python's own thread.
func goexit() { unwind(reporter.Goexited) }

// unwind leaves a function that must not return. Go may recover the panic, so the failure is reported first.
func unwind(failure func() error) {
	l := Current()
	wasAway := l.SetAway(true)
	defer l.SetAway(wasAway)
	abort := &Abort{Failure: failure()}
	if !claim(abort, l.Role().Crew) && !l.Role().Leads {
		reporter.Unclaimed(abort.Failure)
	}
	abort.IsKnown = true
	panic(abort)
}

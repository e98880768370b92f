package pycall

import (
	"cmp"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file lets Python handle its signals while a call runs or waits.

// Interruptible runs a function that takes the context. Python handles signals only on its main thread, so the function
// gets another goroutine, while this thread polls and runs its callbacks.
func (c *Call) Interruptible(run func()) {
	c.goroutine.SetAway(true)
	role := c.goroutine.Role()
	role.Host = goroutine.NewHost()
	role.Away = false
	role.Visits = false
	role.Host.Arrive()
	done := make(chan error, 1)
	go func() { done <- Lead(role, run) }()
	failure, interrupt := AwaitUnless(c, done, nil, role.Host)
	if interrupt != nil {
		// The arguments are only borrowed, so the call lasts as long as the function.
		c.Supervisor().SetFailure(interrupt, true)
		failure = serveUntil(done, role.Host)
	}
	c.InFunction = failure != nil
	failure = cmp.Or(interrupt, failure)
	if failure != nil {
		failures.AbortCall(failure)
	}
}

// Lead runs the user's code in some role on a goroutine of ours, and returns its failure.
func Lead(role goroutine.Role, run func()) error {
	g := goroutine.Current()
	g.Assume(role)
	defer g.Assume(goroutine.Role{})
	return failures.CatchPanic(run)
}

// serveUntil runs the host's errands until it receives from ch.
func serveUntil[T any](ch <-chan T, host *goroutine.Host) T {
	for {
		select {
		case x := <-ch:
			return x
		case errand := <-host.Errands():
			host.Serve(errand)
		}
	}
}

// Await receives from ch, unless a signal handler raises first.
func Await[T any](c *Call, ch <-chan T) (x T, interrupt error) {
	return AwaitUnless(c, ch, nil, nil)
}

// AwaitUnless is [Await], but also returns once cancelled is closed, and serves a host. Either may be nil.
func AwaitUnless[T any](c *Call, ch <-chan T, cancelled <-chan struct{}, host *goroutine.Host) (x T, interrupt error) {
	if c.Frame.Depth > 1 && cancelled == nil {
		// This is a thread of Go's, where Python handles no signals. There may be thousands, so they do not poll.
		return serveUntil(ch, host), nil
	}
	select {
	case x = <-ch:
		return x, nil
	default:
	}
	ticker := time.NewTicker(objlock.PollEvery)
	defer ticker.Stop()
	for {
		host.Linger(func() bool { return len(ch) > 0 })
		select {
		case x = <-ch:
			return x, nil
		case <-cancelled:
			return x, nil
		case errand := <-host.Errands():
			host.Serve(errand)
		case <-ticker.C:
			interrupt = checkSignalsApart(c)
			if interrupt != nil {
				return x, interrupt
			}
		}
	}
}

// checkSignalsApart is CheckSignals while the function runs on another goroutine. A call that a handler makes does not
// count as nested in this one, so it must wait for this one's locks.
func checkSignalsApart(c *Call) error {
	role := c.goroutine.Role()
	defer c.goroutine.Assume(role)
	apart := role
	apart.Chain = role.Chain.Outer
	c.goroutine.Assume(apart)
	return c.CheckSignals()
}

// CheckSignals runs Python's signal handlers, if this is the main thread, and returns what they raise.
func (c *Call) CheckSignals() error {
	if c.ForXLA() {
		return nil
	}
	return wire.RunSignalHandlers()
}

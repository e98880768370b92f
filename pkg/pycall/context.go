package pycall

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Context returns the context that Ctrl-C and to_thread cancel. Returning does not cancel it, since a result may
// go on using it.
func (c *Call) Context() context.Context {
	s := c.Supervisor()
	if s.Ctx == nil {
		s.StartContext(c.OuterContext())
	}
	return s.Ctx
}

// TakenContext returns what [Call.Context] has, or nil if the function takes none.
func (c *Call) TakenContext() context.Context {
	if c.Own == nil {
		return nil
	}
	return c.Own.Ctx
}

// A cancellation ends the contexts of all the calls that one to_thread makes.
type cancellation struct {
	ctx      context.Context
	cancel   func()
	observed atomic.Bool
}

// cancellations has those that are in force, by Python's thread.
var (
	cancellations sync.Map
	cancellable   atomic.Int64
)

// OuterContext returns that from which the call's own is derived. Whoever asks must stop soon after it is done.
func (c *Call) OuterContext() context.Context {
	if cancellable.Load() > 0 {
		if found, ok := cancellations.Load(c.Frame.Thread); ok {
			found.(*cancellation).observed.Store(true)
			return found.(*cancellation).ctx
		}
	}
	return context.Background()
}

var cancellationCodec = Receiver[*cancellation]("a cancellation")

func newCancellation(c Conv) {
	ctx, cancel := context.WithCancel(context.Background())
	c.GiveHandle(&cancellation{ctx: ctx, cancel: cancel}, false, facts.OpaqueClass, c.Next)
}

// setCancelScope puts a cancellation in force on this thread, or with None ends that.
func setCancelScope(c Conv) {
	if c.Arg(0).Kind == wire.KindNone {
		cancellations.Delete(c.Frame.Thread)
		cancellable.Add(-1)
	} else {
		cancellations.Store(c.Frame.Thread, cancellationCodec.Arg(c.Call, 0))
		cancellable.Add(1)
	}
}

// cancelCalls gives whether any call is going to notice.
func cancelCalls(c Conv) {
	x := cancellationCodec.Arg(c.Call, 0)
	x.cancel()
	c.Frame.Result = wire.BoolValue(x.observed.Load())
}

// Interruptible runs a function that takes the context. Python handles signals only on its main thread, so the function gets
// another goroutine, while this thread polls and runs its callbacks.
func (c *Call) Interruptible(run func()) {
	c.goroutine.SetAway(true)
	role := c.goroutine.Role()
	role.Host, role.Away, role.Visits = goroutine.NewHost(), false, false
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
	if failure = cmp.Or(interrupt, failure); failure != nil {
		failures.AbortCall(failure)
	}
}

// Lead runs the user's code on a goroutine of ours.
func Lead(role goroutine.Role, run func()) error {
	g := goroutine.Current()
	g.Assume(role)
	defer g.Assume(goroutine.Role{})
	return failures.CatchPanic(run)
}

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

// AwaitUnless is await, but also returns once cancelled is closed, and serves a host. Either may be nil.
func AwaitUnless[T any](c *Call, ch <-chan T, cancelled <-chan struct{}, host *goroutine.Host) (x T, interrupt error) {
	if c.Frame.Depth > 1 && cancelled == nil {
		return serveUntil(ch, host), nil // this is a thread of Go's, where Python handles no signals, and there may be thousands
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
			if interrupt = checkSignalsApart(c); interrupt != nil {
				return x, interrupt
			}
		}
	}
}

// checkSignalsApart is CheckSignals while the function runs elsewhere. What a handler calls must wait for that like any other.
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

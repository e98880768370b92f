package pycall

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Context returns the context that Ctrl-C and to_thread cancel. Returning does not cancel it, since a result may
// go on using it.
func (c *Call) Context() context.Context {
	r := c.extra()
	if r.ctx == nil {
		r.ctx, r.cancel = context.WithCancel(c.outerContext())
	}
	return r.ctx
}

// A cancellation ends the contexts of all the calls that one to_thread makes.
type cancellation struct {
	ctx    context.Context
	cancel func()
	heeded atomic.Bool
}

// cancellations has those that are in force, by Python's thread.
var (
	cancellations sync.Map
	cancellable   atomic.Int64
)

// outerContext returns that from which the call's own is derived. Whoever asks must stop soon after it is done.
func (c *Call) outerContext() context.Context {
	if cancellable.Load() > 0 {
		if found, ok := cancellations.Load(c.frame.thread); ok {
			found.(*cancellation).heeded.Store(true)
			return found.(*cancellation).ctx
		}
	}
	return context.Background()
}

var cancellationCodec = Receiver[*cancellation]("a cancellation")

func newCancellation(c *Call) {
	ctx, cancel := context.WithCancel(context.Background())
	c.giveHandle(&cancellation{ctx: ctx, cancel: cancel}, false, facts.OpaqueClass, c.next)
}

// obey puts a cancellation in force on this thread, or with None ends that.
func obey(c *Call) {
	if c.arg(0).kind == kindNone {
		cancellations.Delete(c.frame.thread)
		cancellable.Add(-1)
	} else {
		cancellations.Store(c.frame.thread, cancellationCodec.Arg(c, 0))
		cancellable.Add(1)
	}
}

// cancelCalls gives whether any call is going to notice.
func cancelCalls(c *Call) {
	x := cancellationCodec.Arg(c, 0)
	x.cancel()
	Number[bool]().Return(c, x.heeded.Load())
}

// Interruptible runs a function that takes the context. Python handles signals only on its main
// thread, so the function gets another goroutine while this thread polls.
func (c *Call) Interruptible(run func()) {
	done := make(chan error, 1)
	go func() {
		failure := error(errGoexit)
		defer func() { done <- failure }()
		failure = guard(run)
	}()
	failure, interrupt := await(c, done)
	if interrupt != nil {
		// The arguments are only borrowed, so the call lasts as long as the function.
		c.rare.cancel()
		<-done
		failure = interrupt
		c.supervisor().fail(interrupt, true)
	}
	if failure != nil {
		panic(&stop{failure})
	}
}

var errGoexit = &goFailure{message: "the goroutine called runtime.Goexit"}

// await receives from ch, unless a signal handler raises first.
func await[T any](c *Call, ch <-chan T) (x T, interrupt error) { return awaitUnless(c, ch, nil) }

// awaitUnless is await, but also returns once cancelled is closed.
func awaitUnless[T any](c *Call, ch <-chan T, cancelled <-chan struct{}) (x T, interrupt error) {
	if c.frame.depth > 1 && cancelled == nil {
		return <-ch, nil // this is a thread of Go's, where Python handles no signals, and there may be thousands
	}
	select {
	case x = <-ch:
		return x, nil
	default:
	}
	ticker := time.NewTicker(turns.PollEvery)
	defer ticker.Stop()
	for {
		select {
		case x = <-ch:
			return x, nil
		case <-cancelled:
			return x, nil
		case <-ticker.C:
			if interrupt = c.checkSignals(); interrupt != nil {
				return x, interrupt
			}
		}
	}
}

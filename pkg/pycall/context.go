package pycall

import (
	"context"
	"time"
)

// pollEvery is how often a waiting thread lets Python handle its signals.
const pollEvery = 20 * time.Millisecond

// Context returns the context that Ctrl-C cancels. Returning does not cancel it, since a result may
// go on using it.
func (c *Call) Context() context.Context {
	r := c.extra()
	if r.ctx == nil {
		r.ctx, r.cancel = context.WithCancel(context.Background())
		if r.raised != nil {
			r.raised.setCancel(r.cancel)
		}
	}
	return r.ctx
}

// Interruptible runs a function that takes the context. Python handles signals only on its main
// thread, so the function gets another goroutine while this thread polls.
func (c *Call) Interruptible(run func()) {
	done := make(chan error, 1)
	go func() {
		failure := error(errGoexit)
		defer func() { done <- failure }()
		failure = guard(run, func(run func()) { run() })
	}()
	failure, interrupt := await(c, done)
	if interrupt != nil {
		// The arguments are only borrowed, so the call lasts as long as the function.
		c.rare.cancel()
		<-done
		failure = interrupt
		c.raised().insist(interrupt, true)
	}
	if failure != nil {
		panic(&stop{failure})
	}
}

var errGoexit = &goFailure{message: "the goroutine called runtime.Goexit"}

// await receives from ch, unless a signal handler raises first.
func await[T any](c *Call, ch <-chan T) (x T, interrupt error) {
	if c.frame.depth > 1 {
		return <-ch, nil // this is a thread of Go's, where Python handles no signals, and there may be thousands
	}
	select {
	case x = <-ch:
		return x, nil
	default:
	}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case x = <-ch:
			return x, nil
		case <-ticker.C:
			if interrupt = checkSignals(); interrupt != nil {
				return x, interrupt
			}
		}
	}
}

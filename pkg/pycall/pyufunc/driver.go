package pyufunc

import (
	"context"
	"runtime"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Driver runs the loops of one call, one after another, until one fails or the call is interrupted.
type Driver struct {
	Cores int // how many goroutines may run the function at once

	c            pycall.Conv
	ctx          context.Context
	takesSignals bool   // it runs on the caller's thread
	tick         uint32 // when it last looked for signals
	interrupt    error  // what a signal handler has raised
	isCutShort   bool   // an interrupt or a cancellation has left elements undone

	done    int   // how many elements its loops have finished
	failed  *loop // or nil
	refusal error // the failure of a conversion
}

// Drive runs work as the call's function. If some elements fail, the call fails as the first of them did. locate names
// an element by its place among those of all the loops.
func Drive(c pycall.Conv, work func(*Driver), locate func(place int) string) {
	loops.Add(1)
	defer loops.Add(-1)
	keepTicking()
	d := &Driver{Cores: cores(c), c: c, ctx: c.TakenContext(), tick: Tick.Load()}
	c.Start()
	if d.ctx != nil {
		c.Interruptible(func() { d.drive(work) })
	} else {
		d.ctx = c.OuterContext()
		d.takesSignals = true
		d.drive(work)
	}
	c.Returned()
	if d.refusal != nil {
		failures.AbortCall(d.refusal)
	} else if d.failed != nil {
		d.abort(locate(d.done + d.failed.failedAt))
	}
}

// drive runs work, and ends the call if that was cut short.
func (d *Driver) drive(work func(*Driver)) {
	work(d)
	if d.takesSignals {
		d.c.Returned()
	}
	if d.interrupt != nil {
		d.c.FailWith(d.interrupt)
	} else if d.isCutShort && d.failed == nil {
		d.c.Check(d.ctx.Err())
	}
}

// abort ends the call with the failure of an element.
func (d *Driver) abort(element string) {
	failure := d.failed.failure
	d.c.InFunction = failure != nil
	if d.failed.returned != nil {
		failure = pycall.FailureOf(d.c, d.failed.returned)
	}
	if f, ok := failure.(*failures.GoError); ok {
		located := *f
		located.Message = "at " + element + ": " + f.Message
		failure = &located
	}
	failures.AbortCall(failure)
}

// Convert runs a conversion between two runs of the function, and reports whether that has succeeded. If not, work must
// return. The call then fails, but has left no object half changed.
func (d *Driver) Convert(convert func()) bool {
	d.refusal = failures.CatchPanic(convert)
	return d.refusal == nil
}

// Loop runs body over n elements of some operands, and reports whether it has finished them all.
func (d *Driver) Loop(body func(*Row) error, operands []StridedPtr, n int) bool {
	l := &loop{body: body, shape: []int{n}, size: n, claimSize: n, failedAt: n}
	for _, o := range operands {
		l.firsts = append(l.firsts, o.first)
		l.steps = append(l.steps, []int{o.step})
	}
	return d.run(l)
}

// run works on l, with helpers if it may, and reports whether it has finished.
func (d *Driver) run(l *loop) bool {
	defer l.stopped.Store(true) // for the helpers, if a failure elsewhere ends the wait for them
	poll := func() { l.stopped.Store(d.mustStop()) }
	poll()
	if helpers := min(d.Cores, l.size) - 1; helpers > 0 {
		// Small claims even out elements that differ in cost, and bound the work that follows a failure.
		l.claimSize = min(max(l.size/(helpers+1)/16, 1), 1<<14)
		l.workWith(helpers, poll)
	} else {
		l.work(poll)
	}
	switch {
	case l.failedAt < l.size:
		d.failed = l
		return false
	case l.stopped.Load():
		d.isCutShort = true
		return false
	}
	d.done += l.size
	return true
}

// mustStop looks for signals if a tick has passed, and reports whether the call has been interrupted or cancelled.
func (d *Driver) mustStop() bool {
	if now := Tick.Load(); now != d.tick && d.takesSignals && d.interrupt == nil {
		d.tick = now
		d.interrupt = d.c.CheckSignals()
	}
	return d.interrupt != nil || d.IsCancelled()
}

// IsCancelled reports whether the call's context is done. Any goroutine may ask.
func (d *Driver) IsCancelled() bool { return d.ctx.Err() != nil }

// cores returns how many goroutines may run the function at once. A function that writes to an object gets one, as
// calls from several threads would wait for its lock. So does one that writes to an argument that all elements share.
func cores(c pycall.Conv) int {
	if !c.Fn.Parallel {
		return 1
	}
	for i := 0; c.Request != nil && i < len(c.Request.Uses); i++ {
		if c.Request.Uses[i].Mode&facts.Writes != 0 {
			return 1
		}
	}
	for i, p := range c.Fn.Params {
		if p.Written && c.Arg(i).Kind != wire.KindColumn {
			return 1
		}
	}
	return runtime.GOMAXPROCS(0)
}

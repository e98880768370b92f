package pycall

import (
	"runtime"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// A Callback is a Python callable behind a Go func.
type Callback struct {
	callable *capsule.Object
	fn       Function // stands for it in messages, with the two parameters below
	modes    Modes
	param    *Param // that it was passed for
	noCopies uint32
	origin   *raised // of the call that it was passed to
	outer    *Call   // that call, if the func cannot outlive it
}

// What comes back from a callable: its result, and what it has put in a list or a dict that it was given. Go
// cannot keep the memory of either alive, so it is copied.
const (
	resultParam = iota
	editedParam
)

var callbackParams = []Param{
	resultParam: {Name: "result", Kept: true, Adopted: true},
	editedParam: {Name: "container", Kept: true, Adopted: true},
}

// Modes has the modes of a func's parameters and of its results.
type Modes struct{ Params, Results Mode }

// keptCallbacks counts the callables that Go holds beyond a call.
var keptCallbacks atomic.Int64

// Func takes a callable as the func that adapt builds.
func Func[F any](modes Modes, adapt func(*Callback) F) *Codec[F] {
	return &Codec[F]{take: func(c *Call, v *value) F {
		if v.kind != kindCallable {
			c.failType("a callable", v)
		}
		p := c.param
		cb := &Callback{callable: borrow(v.source), modes: modes, param: p, origin: c.raised()}
		cb.fn = Function{Label: c.fn.Label + " callback '" + p.Name + "'", Params: callbackParams}
		if p.Kept {
			cb.callable = cb.callable.Retain()
			keptCallbacks.Add(1)
			runtime.AddCleanup(cb, func(callable *capsule.Object) {
				keptCallbacks.Add(-1)
				go callable.Close()
			}, cb.callable)
			c.listen()
		} else {
			cb.outer, cb.noCopies = c, c.frame.noCopies
			Closing(c, cb.callable)
		}
		return adapt(cb)
	}}
}

// caller returns the running call for which Go is calling the func, or nil if that is not known.
func (cb *Callback) caller() *raised {
	if cb.outer != nil {
		return cb.origin
	}
	return listener()
}

// Invoke calls the callable with the n values that give returns, and lets take read its results. Go may
// handle the error, unless it is an interrupt such as KeyboardInterrupt: the call then raises that whatever
// Go returns, and unwinds if Go tries again.
func (cb *Callback) Invoke(n int, give, take func(*Call)) error {
	caller := cb.caller()
	if caller != nil {
		if interrupt := caller.interrupt(); interrupt != nil && isGuarded() {
			panic(&stop{interrupt})
		}
	}
	interrupted, failure := cb.invoke(caller, n, give, take)
	if interrupted {
		cb.insist(caller, failure, true)
	}
	return failure
}

// InvokeOrRaise is Invoke for a func without an error result. On the goroutine of a call, a failure
// unwinds Go up to that call. A panic anywhere else would end the process, so there the func returns
// zero values, from now on, and the call raises when it returns.
func (cb *Callback) InvokeOrRaise(n int, give, take func(*Call)) {
	caller, interrupted := cb.caller(), false
	failure := cb.origin.pending()
	if failure == nil && caller != nil {
		failure = caller.interrupt()
	}
	if failure == nil {
		if interrupted, failure = cb.invoke(caller, n, give, take); failure == nil {
			return
		}
	}
	guarded := isGuarded()
	if interrupted || !cb.origin.insist(failure, false) && !guarded {
		cb.insist(caller, failure, interrupted)
	}
	if guarded {
		panic(&stop{failure})
	}
}

// insist sees that a failure reaches Python.
func (cb *Callback) insist(caller *raised, failure error, urgent bool) {
	if caller == nil || !caller.insist(failure, urgent) {
		tellListeners(failure, urgent)
	}
}

func (cb *Callback) invoke(caller *raised, n int, give, take func(*Call)) (interrupted bool, failure error) {
	python := newPythonCall(cb.callable, cb.fn.Label, cb.modes)
	defer runtime.KeepAlive(cb)
	c := &Call{frame: python.frame(), fn: &cb.fn}
	c.frame.noCopies = cb.noCopies
	if caller != nil {
		c.frame.depth = caller.depth
	}
	tickets := ticketsOf(caller)
	c.rare = &rare{copyOut: !cb.param.Fresh, reuse: &cb.param.Reuse, writable: true, lending: true, outer: cb.outer}
	if caller != nil && len(tickets) > 0 {
		c.rare.origin = tickets[0]
	}
	failure = guard(c, func(c *Call) {
		if args := c.frame.sequence(&c.frame.result, kindTuple, n); n > 0 {
			c.next = &args[0]
			give(c)
		}
		tickets.pause()
		err := python.run()
		if tickets.resume(); err != nil {
			panic(&stop{err})
		}
		if take != nil {
			take(c)
		}
	})
	failure, interrupted = c.writeBack(failure), python.interrupted()

	// Letting go of Python's objects may run any Python code.
	tickets.pause()
	defer tickets.resume()
	for _, closer := range c.rare.closers {
		closer.Close()
	}
	if failure != nil {
		cb.origin.note(failure)
	}
	python.free()
	return interrupted, failure
}

// Result returns result i of the n that a callable returned.
func (k *Codec[T]) Result(c *Call, i, n int) T {
	c.param = &c.fn.Params[resultParam]
	v := c.arg(0)
	if n > 1 {
		if !v.isSequence() || int(v.count) != n {
			c.failType("a tuple of the Go func's results", v)
		}
		v = &v.items()[i]
	}
	return k.take(c, v)
}

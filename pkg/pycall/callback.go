package pycall

import (
	"runtime"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// A Callback is a Python callable behind a Go func.
type Callback struct {
	callable *capsule.Object
	fn       Function // stands for it in messages, with its result as the one parameter
	mode     Mode
	fresh    bool
	noCopies uint32
	origin   *raised // of the call that it was passed to
	outer    *Call   // that call, if the func cannot outlive it
}

// keptCallbacks counts the callables that Go holds beyond a call.
var keptCallbacks atomic.Int64

// Func takes a callable as the func that adapt builds. mode is that of the func's results.
func Func[F any](mode Mode, adapt func(*Callback) F) *Codec[F] {
	return &Codec[F]{take: func(c *Call, v *value) F {
		if v.kind != kindCallable {
			c.failType("a callable", v)
		}
		p := c.param
		cb := &Callback{callable: borrow(v.source), mode: mode, fresh: p.Fresh, origin: c.raised()}
		// Go cannot keep the memory of what the callable returns alive, so it is copied.
		cb.fn = Function{Label: c.fn.Label + " callback '" + p.Name + "'", Params: []Param{{Name: "result", Kept: true, Adopted: true}}}
		if p.Kept {
			cb.callable = cb.callable.Retain()
			keptCallbacks.Add(1)
			runtime.AddCleanup(cb, func(callable *capsule.Object) {
				keptCallbacks.Add(-1)
				go callable.Close()
			}, cb.callable)
		} else {
			cb.outer, cb.noCopies = c, c.frame.noCopies
			Closing(c, cb.callable)
		}
		return adapt(cb)
	}}
}

// Invoke calls the callable with the n values that give returns, and lets take read its results.
func (cb *Callback) Invoke(n int, give, take func(*Call)) error {
	python := newPythonCall(cb.callable, cb.fn.Label, cb.mode)
	defer python.free()
	defer runtime.KeepAlive(cb)
	c := &Call{frame: python.frame(), fn: &cb.fn}
	c.frame.noCopies = cb.noCopies
	c.rare = &rare{copyOut: !cb.fresh, writable: true, lending: true, outer: cb.outer}
	failure := guard(c, func(c *Call) {
		if args := c.frame.sequence(&c.frame.result, kindTuple, n); n > 0 {
			c.next = &args[0]
			give(c)
		}
		if err := python.run(); err != nil {
			panic(&stop{err})
		}
		if take != nil {
			take(c)
		}
	})
	failure = c.writeBack(failure)
	for _, closer := range c.rare.closers {
		closer.Close()
	}
	if failure != nil {
		cb.origin.note(failure)
	}
	return failure
}

// InvokeOrRaise is Invoke for a func without an error result. On the goroutine of a call, a failure
// unwinds Go up to that call. A panic anywhere else would end the process, so there the func returns
// zero values, from now on, and the call raises when it returns.
func (cb *Callback) InvokeOrRaise(n int, give, take func(*Call)) {
	failure := cb.origin.pending()
	if failure == nil {
		if failure = cb.Invoke(n, give, take); failure == nil {
			return
		}
	}
	guarded := isGuarded()
	if !cb.origin.insist(failure) && !guarded {
		tellListeners(failure)
	}
	if guarded {
		panic(&stop{failure})
	}
}

// Result returns result i of the n that a callable returned.
func (k *Codec[T]) Result(c *Call, i, n int) T {
	c.param = &c.fn.Params[0]
	v := c.arg(0)
	if n > 1 {
		if !v.isSequence() || int(v.count) != n {
			c.failType("a tuple of the Go func's results", v)
		}
		v = &v.items()[i]
	}
	return k.take(c, v)
}

package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Call is one crossing from Python into Go, or one callback the other way. It has what lasts for the whole crossing,
// and a [Conv] has what concerns a single value. Calls are reused.
type Call struct {
	Frame *wire.Frame
	// Fn is the function whose facts apply. A built-in that works on behalf of another, as a step of an iterator does
	// for the function that returned it, puts that one here before it converts anything.
	Fn   *Function
	Next *wire.Value // the result to write

	// The memory that Go borrows from Python.
	Loans  strided.Loans
	scope  dlpack.Scope // of the views over it
	viewed bool         // there is such a view

	// The objects that the call has locked. lock.go and mutex.go set these.
	Receiver     *handles.Object  // the first argument, once it has been looked up
	Request      *objlock.Request // nil unless the call uses objects that threads may share
	spareRequest *objlock.Request // of an earlier call, to which nothing else refers
	mutex        *handles.GoMutex // the receiver's own mutex, if the call must take it
	unlockMutex  func()           // nil unless it has taken that
	lockState    lockState        // of a short call

	// The goroutines that work for the call. A callback has only a supervisor, and only if it asks for one.
	goroutine  *goroutine.Local
	outerRole  goroutine.Role        // that the leader had before
	Own        *supervise.Supervisor // serves the next call too, unless this one uses it
	InFunction bool                  // the function has started, and has not returned

	races     raceState
	stringBuf []byte // room for short strings

	deferred *deferred // nil in most calls, which then take the short way out
}

// Start is called by generated code after it has converted the arguments, just before the function runs.
func (c *Call) Start() {
	if c.lockState == lockIsDue {
		c.lockAtStart()
	}
	if c.deferred != nil {
		c.runPhase(SnapshotPhase)
		c.runPhase(StartPhase)
	}
	if c.Fn.Settings.Changes != nil || c.Fn.Settings.Edits {
		noteSettings(c)
	}
	c.races.begin(c)
	c.Frame.Started = 1
	c.InFunction = true
	c.goroutine.SetAway(false)
}

// Apart returns a function in such a way that Go cannot inline it into generated code. A profiler would then show its
// time under the name of that code.
//
//go:noinline
func Apart[F any](function F) F { return function }

// Returned is called by generated code once the function has returned, before the results are converted.
func (c *Call) Returned() {
	c.goroutine.SetAway(true)
	c.InFunction = false
	if c.Request != nil && supervise.IsAnyDamaged() {
		supervise.ForgetLockDamage(c.Request.Uses)
	}
}

// Arg returns argument i as C has collected it.
func (c *Call) Arg(i int) *wire.Value {
	return core.At[wire.Value](c.Frame.Args + uintptr(i)*unsafe.Sizeof(wire.Value{}))
}

// Args returns all the arguments.
func (c *Call) Args() []wire.Value { return unsafe.Slice(c.Arg(0), len(c.Fn.Params)) }

// Tuple announces n results, or n arguments of a callable.
func (c *Call) Tuple(n int) {
	c.Next = unsafe.SliceData(c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, n))
}

// nextResult returns the place for one more result.
func (c *Call) nextResult() *wire.Value {
	out := c.Next
	c.Next = core.At[wire.Value](uintptr(unsafe.Pointer(out)) + unsafe.Sizeof(wire.Value{}))
	return out
}

// ForXLA reports whether XLA has made the call. It then has nothing of Python's, and must not wait for the GIL.
func (c *Call) ForXLA() bool { return c.Frame.Function == wire.XLAFunction }

// ViewScope returns the scope that ends with the call.
func (c *Call) ViewScope() *dlpack.Scope {
	c.viewed = true
	return &c.scope
}

// Check ends the call if the function returned an error.
func (c *Call) Check(err error) {
	if err != nil {
		c.ForResult().Check(err)
	}
}

// Note is [Call.Check] for a function that has other results. Those are still given, for the exception to carry.
func (c *Call) Note(err error) {
	if err == nil {
		return
	}
	f := FailureOf(c.ForResult(), err)
	if f.Python != nil || c.ForXLA() {
		failures.AbortCall(f)
	}
	c.ensureDeferred().returned = f
}

// HasReturnedError reports whether [Call.Note] has been given an error.
func (c *Call) HasReturnedError() bool { return c.deferred != nil && c.deferred.returned != nil }

// FailWith ends the call with an exception that Python has raised in the middle of it.
func (c *Call) FailWith(exception error) {
	c.Supervisor().OwnException(exception)
	failures.AbortCall(exception)
}

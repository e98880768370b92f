package failures

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
)

// An abort is the panic by which this package ends a call with an error.
type abort struct{ err error }

// AbortCall ends the running call with a failure. It does not return.
func AbortCall(failure error) { panic(&abort{failure}) }

// A GoError is an error that the user's code returned, or its panic. What Python needs of it is read
// at once: its methods are the user's code too, and may look at arguments that are about to go.
type GoError struct {
	Message string
	Class   core.Class
	Matches []string // the keys of the sentinels and error classes that it matches
	System  systemError
	Stack   string         // empty unless it is a panic
	Label   string         // the function that panicked, if that is not the one that raises
	Python  *capsule.Error // the exception that it wraps, or nil
	Sticky  bool           // Go may return it again, so raising it must not give the exception away
	Kept    error          // the error itself, if Python may look into it or pass it back

	HasResults bool // the frame has the results that the function returned beside the error
}

func (f *GoError) Error() string { return f.Message }

// CatchPanic calls run, and returns its panic or its [AbortCall] as a failure. It returns nil if run returns.
//
//go:noinline
func CatchPanic(run func()) (failure error) {
	returned := false // under GODEBUG=panicnil=1, a panic's value may be nil
	defer func() {
		if !returned {
			failure = Recovered(recover())
		}
	}()
	run()
	returned = true
	return nil
}

// Recovered turns a panic's value into a failure. It must run while the panicking stack is still there.
func Recovered(value any) error {
	switch value := value.(type) {
	case *abort:
		return value.err
	case *goroutine.Abort:
		if value.IsKnown {
			return RaisedAgain(value.Failure)
		}
		return value.Failure
	}
	if value == nil {
		value = new(runtime.PanicNilError)
	}
	f := &GoError{Message: fmt.Sprint(value), Stack: CurrentStack()}
	if err, ok := value.(error); ok {
		f.classify(err)
	}
	return f
}

// classify looks into the error that a panic was raised with. Its Unwrap may panic too, and then no more is known.
func (f *GoError) classify(err error) {
	defer func() { _ = recover() }()
	f.Class = core.ClassOf(err)
	f.Python, _ = errors.AsType[*capsule.Error](err)
}

// An Exit is the status that Go has given to os.Exit.
type Exit int

func (f Exit) Error() string { return fmt.Sprintf("Go called os.Exit(%d)", int(f)) }

// ErrGoexit is the failure of a goroutine of ours that leads no call, and has called runtime.Goexit.
var ErrGoexit = &GoError{Message: "the goroutine called runtime.Goexit", Stack: "(no stack)"}

// An Incident is a failure that has left objects half changed or locked. Its exception may refer to those objects, so
// Go has only a summary, and Python keeps the exception under the incident's number.
type Incident struct {
	Number int
	Cause  error
}

var incidents atomic.Int64

// NewIncident gives a number to a failure. label names the function that has failed.
func NewIncident(failure error, label string) *Incident {
	return &Incident{int(incidents.Add(1)), Summary(failure, label)}
}

// A BrokenError refuses a call because of an earlier incident. Python raises it as the class of the same name.
type BrokenError struct {
	Message  string
	Incident *Incident
}

func (f *BrokenError) Error() string { return f.Message }

// Summary returns a failure without its Python objects, so that it can be kept. label names the function that has
// failed.
func Summary(failure error, label string) error {
	switch f := failure.(type) {
	case *BrokenError:
		return &BrokenError{f.Message, &Incident{Cause: Summary(f.Incident.Cause, label), Number: f.Incident.Number}}
	case *GoError:
		return &GoError{Message: f.Message, Class: f.Class, Stack: f.Stack, Label: cmp.Or(f.Label, label)}
	}
	if PythonErrorIn(failure) != nil {
		return core.Errorf(core.RuntimeError, "%s", failure.Error())
	}
	return failure
}

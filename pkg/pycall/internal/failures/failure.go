package failures

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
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
	Stack   string // of a panic
	Label   string // of the function that panicked, if that is not the one that raises
	Python  *capsule.Error
	Sticky  bool  // Go may return that again
	Kept    error // the error itself, if Python may look into it or pass it back

	HasResults bool // the frame has those that the function returned beside it
}

func (f *GoError) Error() string { return f.Message }

// CatchPanic returns what ends run abnormally.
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

func Recovered(value any) error {
	if s, ok := value.(*abort); ok {
		return s.err
	}
	if abort, ok := value.(*goroutine.Abort); ok && abort.IsKnown {
		return RaisedAgain(abort.Failure)
	} else if ok {
		return abort.Failure
	}
	if value == nil {
		value = new(runtime.PanicNilError)
	}
	f := &GoError{Message: fmt.Sprint(value), Stack: panicStack()}
	if err, ok := value.(error); ok {
		// Unwrap may panic in its turn, and then nothing more is known.
		_ = func() (second any) {
			defer func() { second = recover() }()
			f.Class = core.ClassOf(err)
			f.Python, _ = errors.AsType[*capsule.Error](err)
			return nil
		}()
	}
	return f
}

// panicStack returns the stack of a panicking goroutine, without the frames that are recovering it.
func panicStack() string {
	stack := string(debug.Stack())
	header, _, _ := strings.Cut(stack, "\n")
	if at := strings.Index(stack, "\npanic("); at >= 0 {
		return header + stack[at:]
	}
	return stack
}

// An Exit is the status that Go has given to os.Exit.
type Exit int

func (f Exit) Error() string { return fmt.Sprintf("Go called os.Exit(%d)", int(f)) }

// ErrGoexit is for a goroutine of ours that leads no call.
var ErrGoexit = &GoError{Message: "the goroutine called runtime.Goexit", Stack: "(no stack)"}

// An Incident is one such failure. Its exception may lead back to the objects, so Python keeps that, by number.
type Incident struct {
	Number int
	Cause  error
}

var incidents atomic.Int64

// NewIncident numbers the failure of the function with some label.
func NewIncident(failure error, label string) *Incident {
	return &Incident{int(incidents.Add(1)), Summary(failure, label)}
}

// A BrokenError is a BrokenError.
type BrokenError struct {
	Message  string
	Incident *Incident
}

func (f *BrokenError) Error() string { return f.Message }

// Summary returns a failure of some function without its Python objects.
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

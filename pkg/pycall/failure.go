package pycall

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

// abortCall ends the running call with a failure. It does not return.
func abortCall(failure error) { panic(&abort{failure}) }

// A goFailure is an error that the user's code returned, or its panic. What Python needs of it is read
// at once: its methods are the user's code too, and may look at arguments that are about to go.
type goFailure struct {
	message string
	class   core.Class
	matches []string // the keys of the sentinels and error classes that it matches
	system  systemError
	stack   string // of a panic
	label   string // of the function that panicked, if that is not the one that raises
	python  *capsule.Error
	sticky  bool  // Go may return that again
	kept    error // the error itself, if Python may look into it or pass it back

	hasResults bool // the frame has those that the function returned beside it
}

func (f *goFailure) Error() string { return f.message }

// catchPanic returns what ends run abnormally.
//
//go:noinline
func catchPanic(run func()) (failure error) {
	returned := false // under GODEBUG=panicnil=1, a panic's value may be nil
	defer func() {
		if !returned {
			failure = recovered(recover())
		}
	}()
	run()
	returned = true
	return nil
}

func recovered(value any) error {
	if s, ok := value.(*abort); ok {
		return s.err
	}
	if abort, ok := value.(*goroutine.Abort); ok && abort.IsKnown {
		return raisedAgain(abort.Failure)
	} else if ok {
		return abort.Failure
	}
	if value == nil {
		value = new(runtime.PanicNilError)
	}
	f := &goFailure{message: fmt.Sprint(value), stack: panicStack()}
	if err, ok := value.(error); ok {
		// Unwrap may panic in its turn, and then nothing more is known.
		_ = func() (second any) {
			defer func() { second = recover() }()
			f.class = core.ClassOf(err)
			f.python, _ = errors.AsType[*capsule.Error](err)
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

// An exitFailure is the status that Go has given to os.Exit.
type exitFailure int

func (f exitFailure) Error() string { return fmt.Sprintf("Go called os.Exit(%d)", int(f)) }

// errGoexit is for a goroutine of ours that leads no call.
var errGoexit = &goFailure{message: "the goroutine called runtime.Goexit", stack: "(no stack)"}

// An incident is one such failure. Its exception may lead back to the objects, so Python keeps that, by number.
type incident struct {
	number int
	cause  error
}

var incidents atomic.Int64

// newIncident numbers the failure of the function with some label.
func newIncident(failure error, label string) *incident {
	return &incident{int(incidents.Add(1)), summary(failure, label)}
}

// A brokenFailure is a BrokenError.
type brokenFailure struct {
	message  string
	incident *incident
}

func (f *brokenFailure) Error() string { return f.message }

// summary returns a failure of some function without its Python objects.
func summary(failure error, label string) error {
	switch f := failure.(type) {
	case *brokenFailure:
		return &brokenFailure{f.message, &incident{cause: summary(f.incident.cause, label), number: f.incident.number}}
	case *goFailure:
		return &goFailure{message: f.message, class: f.class, stack: f.stack, label: cmp.Or(f.label, label)}
	}
	if pythonErrorIn(failure) != nil {
		return core.Errorf(core.RuntimeError, "%s", failure.Error())
	}
	return failure
}

package pycall

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A stop is the panic by which this package ends a call with an error.
type stop struct{ err error }

// abortCall ends the running call with a failure. It does not return.
func abortCall(failure error) { panic(&stop{failure}) }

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

// failureOf reads what Python needs of an error that the user's code has returned.
func failureOf(c Conv, err error) *goFailure {
	f := &goFailure{message: err.Error(), class: core.ClassOf(err), matches: matchesOf(err), system: systemErrorOf(err)}
	f.python, _ = errors.AsType[*capsule.Error](err)
	_, f.sticky = errors.AsType[stickyError](err)
	if errorsGoBack && f.python == nil {
		f.kept = c.lasting(err)
	}
	return f
}

// guard returns what ends run abnormally.
//
//go:noinline
func guard(run func()) (failure error) {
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
	if s, ok := value.(*stop); ok {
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

// report makes a failure the frame's result.
func (call *Call) report(failure error) {
	c := call.forResult()
	c.frame.failed = 1
	if c.forXLA() {
		// XLA takes a string of C's.
		c.frame.text(&c.frame.result, strings.ReplaceAll(c.textOf(failure), "\x00", `\x00`)+"\x00")
		return
	}
	if exception := exceptionOf(failure); exception != nil {
		c.giveObject(exception, &c.frame.result)
		return
	}
	// dlg_finish takes the description, and a tuple of the results beside the error.
	results := c.frame.result
	out := c.frame.sequence(&c.frame.result, kindTuple, 2)
	c.describeFailure(failure, &out[0])
	switch user, _ := failure.(*goFailure); {
	case user == nil || !user.hasResults:
		c.frame.sequence(&out[1], kindTuple, 0)
	case results.kind == kindTuple && results.class == 0:
		out[1] = results
	default:
		c.frame.sequence(&out[1], kindTuple, 1)[0] = results
	}
}

// exceptionOf returns a reference to the Python exception behind a failure. That is nil if there is none, or if another way out
// has raised it.
func exceptionOf(failure error) unsafe.Pointer {
	python := pythonErrorIn(failure)
	if python == nil {
		return nil
	}
	handle := python.Exception()
	if user, ok := failure.(*goFailure); ok && user.sticky {
		_ = guard(func() { handle = handle.Retain() })
	}
	return handle.Detach()
}

// textOf says all that an exception would of a failure.
func (c Conv) textOf(failure error) string {
	user, ok := failure.(*goFailure)
	if !ok {
		return failure.Error()
	} else if user.stack == "" {
		return c.fn.Label + ": " + user.message
	}
	return c.fn.Label + ": panic: " + user.message + "\n\n" + user.stack
}

func (c Conv) describeFailure(failure error, result *value) {
	f := c.frame
	// The order is that of the runtime package's build().
	out := f.sequence(result, kindTuple, 7)
	user, ok := failure.(*goFailure)
	if !ok {
		f.text(&out[0], string(cmp.Or(core.ClassOf(failure), core.RuntimeError)))
		f.text(&out[1], failure.Error())
		switch special := failure.(type) {
		case exitFailure:
			f.text(&out[0], "SystemExit")
			out[1] = intValue(int(special))
		case *brokenFailure:
			f.text(&out[0], "BrokenError")
			c.describeCause(special.wound, &out[6])
		}
		return
	}
	f.text(&out[0], strings.Join(append(user.system.classes, string(user.class)), " "))
	if user.stack == "" {
		f.text(&out[1], user.message)
	} else {
		f.text(&out[1], cmp.Or(user.label, c.fn.Label)+": panic: "+user.message)
		f.text(&out[3], user.stack)
	}
	if user.kept != nil {
		c.giveHandle(user.kept, false, facts.OpaqueClass, &out[4])
	}
	names := f.sequence(&out[2], kindTuple, len(user.matches))
	for i, name := range user.matches {
		f.text(&names[i], name)
	}
	if user.system.isOSError {
		details := f.sequence(&out[5], kindTuple, 1+len(user.system.paths))
		details[0] = intValue(int(user.system.number))
		for i, path := range user.system.paths {
			f.text(&details[1+i], path)
		}
	}
}

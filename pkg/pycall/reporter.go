package pycall

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// reporter is how package goroutine speaks to Python.
type reporter struct{}

// An exitFailure is the status that Go has given to os.Exit.
type exitFailure int

func (f exitFailure) Error() string { return fmt.Sprintf("Go called os.Exit(%d)", int(f)) }

// errGoexit is for a goroutine of ours that leads no call.
var errGoexit = &goFailure{message: "the goroutine called runtime.Goexit", stack: "(no stack)"}

func (reporter) Panicked(value any) error { return recovered(value) }

func (reporter) Exited(code int) error { return exitFailure(code) }

func (reporter) Goexited() error {
	return &goFailure{message: errGoexit.message, stack: string(debug.Stack())}
}

func (reporter) Summary(failure error) error { return summary(failure, anyGoroutine.Label) }

// summary returns a failure of some function without its Python objects.
func summary(failure error, label string) error {
	switch f := failure.(type) {
	case *brokenFailure:
		return &brokenFailure{f.message, &wound{cause: summary(f.wound.cause, label), number: f.wound.number}}
	case *goFailure:
		return &goFailure{message: f.message, class: f.class, stack: f.stack, label: cmp.Or(f.label, label)}
	}
	if pythonErrorIn(failure) != nil {
		return core.Errorf(core.RuntimeError, "%s", failure.Error())
	}
	return failure
}

func (reporter) Stranded(cause error) error {
	return &brokenFailure{"the call would wait for ever for a goroutine that an earlier failure has ended", &wound{cause: cause}}
}

// anyGoroutine stands in messages for the function of a failure that has no call.
var anyGoroutine = Function{Function: facts.Function{Label: "a goroutine"}}

func (reporter) Unclaimed(failure error) { reportUnclaimed(failure) }

// reportUnclaimed gives a failure that no call can raise to threading.excepthook.
func reportUnclaimed(failure error) {
	python := newPythonCall()
	defer python.free()
	c := &Call{frame: python.newFrame(), fn: &anyGoroutine}
	c.report(raisedAgain(failure))
	python.reportUnclaimed()
	python.end()
	core.CollectSoon(true)
}

package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// anyGoroutine stands in messages for the function of a failure that has no call.
var anyGoroutine = Function{Function: facts.Function{Label: "a goroutine"}}

// reporter is how package goroutine speaks to Python.
type reporter struct{}

func (reporter) Panicked(value any) error { return failures.Recovered(value) }

func (reporter) Exited(code int) error { return failures.Exit(code) }

func (reporter) Goexited() error {
	return &failures.GoError{Message: failures.ErrGoexit.Message, Stack: failures.CurrentStack()}
}

func (reporter) Summary(failure error) error { return failures.Summary(failure, anyGoroutine.Label) }

func (reporter) Stranded(cause error) error {
	return &failures.BrokenError{
		Message:  "the call would wait for ever for a goroutine that an earlier failure has ended",
		Incident: &failures.Incident{Cause: cause},
	}
}

func (reporter) Unclaimed(failure error) { ReportUnclaimed(failure) }

// ReportUnclaimed gives a failure that no call can raise to threading.excepthook.
func ReportUnclaimed(failure error) {
	python := wire.NewPythonCall()
	defer python.Free()
	c := &Call{Frame: python.NewFrame(), Fn: &anyGoroutine}
	report(c, failures.RaisedAgain(failure))
	python.ReportUnclaimed()
	python.End()
	core.CollectSoon(true)
}

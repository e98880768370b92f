package pycall

import (
	"errors"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// An exception is one of Python's as an error: its text, and the package's errors that it is an instance of.
type exception struct {
	message string
	is      []error
}

func (e *exception) Error() string { return e.message }

func (e *exception) Unwrap() []error { return e.is }

// A raised is a callable's exception that stands for one of Go's errors, which Go may be looking for.
type raised struct {
	python *capsule.Error
	inGo   error
}

func (r *raised) Error() string { return r.python.Error() }

func (r *raised) Unwrap() []error { return []error{r.python, r.inGo} }

// A stickyError is one that Go may store, as its writers do, and return from every later call.
type stickyError struct{ error }

func (e stickyError) Unwrap() error { return e.error }

// pythonErrorIn returns the Python exception behind a failure, if there is one.
func pythonErrorIn(failure error) *capsule.Error {
	if f, ok := failure.(*goFailure); ok {
		return f.python
	}
	python, _ := errors.AsType[*capsule.Error](failure)
	return python
}

// raisedAgain returns a failure as one whose exception is still there after it has been raised.
func raisedAgain(failure error) error {
	if failure == nil {
		return nil
	}
	if python := pythonErrorIn(failure); python != nil {
		return &goFailure{message: failure.Error(), python: python, sticky: true}
	}
	return failure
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
		_ = catchPanic(func() { handle = handle.Retain() })
	}
	return handle.Detach()
}

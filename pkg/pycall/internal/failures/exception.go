package failures

import (
	"errors"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// An Exception is a Python exception as a plain Go error. It has the text, and the package's errors that it matches.
type Exception struct {
	Message string
	Is      []error
}

func (e *Exception) Error() string { return e.Message }

func (e *Exception) Unwrap() []error { return e.Is }

// A Raised is a callable's exception that stands for one of Go's errors, which Go may be looking for.
type Raised struct {
	Python *capsule.Error
	InGo   error
}

func (r *Raised) Error() string { return r.Python.Error() }

func (r *Raised) Unwrap() []error { return []error{r.Python, r.InGo} }

// A stickyError is one that Go may store, as its writers do, and return from every later call.
type stickyError struct{ error }

func (e stickyError) Unwrap() error { return e.error }

// Sticky marks a callable's failure as one that Go may store and return again.
func Sticky(failure error) error { return stickyError{failure} }

// IsSticky reports whether an error is or wraps one that [Sticky] has marked.
func IsSticky(err error) bool {
	_, is := errors.AsType[stickyError](err)
	return is
}

// PythonErrorIn returns the Python exception behind a failure, if there is one.
func PythonErrorIn(failure error) *capsule.Error {
	if f, ok := failure.(*GoError); ok {
		return f.Python
	}
	python, _ := errors.AsType[*capsule.Error](failure)
	return python
}

// RaisedAgain returns a failure that can be raised more than once. Raising any other gives its exception away.
func RaisedAgain(failure error) error {
	if failure == nil {
		return nil
	}
	if python := PythonErrorIn(failure); python != nil {
		return &GoError{Message: failure.Error(), Python: python, Sticky: true}
	}
	return failure
}

// ExceptionOf returns a reference to the Python exception behind a failure. It returns nil if there is none, or if that
// has been given away already.
func ExceptionOf(failure error) unsafe.Pointer {
	python := PythonErrorIn(failure)
	if python == nil {
		return nil
	}
	handle := python.Exception()
	if user, ok := failure.(*GoError); ok && user.Sticky {
		_ = CatchPanic(func() { handle = handle.Retain() })
	}
	return handle.Detach()
}

package failures

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"syscall"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// This file finds the classes of which an error's exception is an instance, as errors.Is and errors.As would.

type sentinel struct {
	name string
	// As a rule its variable has the type error, and is read in place. A call for each would slow every error down.
	variable *error
	convert  func() error
}

func (s *sentinel) err() error {
	if s.variable != nil {
		return *s.variable
	}
	return s.convert()
}

type errorClass struct {
	name string
	t    reflect.Type
}

// has reports whether x is itself of the class, whatever it wraps.
func (k errorClass) has(x any) bool {
	t := reflect.TypeOf(x)
	return t == k.t || t == reflect.PointerTo(k.t)
}

var (
	sentinels    []sentinel
	errorClasses []errorClass
)

// AddSentinel makes errors that match a package's variable instances of the class with that name.
func AddSentinel[T error](name string, variable *T) {
	plain, _ := any(variable).(*error)
	sentinels = append(sentinels, sentinel{name, plain, func() error { return *variable }})
}

// SentinelNamed returns the present value of the variable that has the class with some name.
func SentinelNamed(name string) error {
	return sentinels[slices.IndexFunc(sentinels, func(s sentinel) bool { return s.name == name })].err()
}

// AddClass makes errors that are or wrap a t instances of the exception class with that name.
func AddClass(name string, t reflect.Type) {
	LetErrorsGoBack()
	errorClasses = append(errorClasses, errorClass{name, t})
}

// IsExceptional reports whether a value in an interface is given as an exception.
func IsExceptional(x any) bool {
	_, isError := x.(error)
	return isError && slices.ContainsFunc(errorClasses, func(k errorClass) bool { return k.has(x) })
}

// MatchesOf returns the names of the classes that an error belongs to. The error's own class comes before those of the
// errors that it wraps, so that its fields win.
func MatchesOf(err error) (names []string) {
	isAlone := standsAlone(err) // as most errors do, and a library may have a hundred sentinels
	for i := range sentinels {
		s := &sentinels[i]
		if isAlone && err == s.err() || !isAlone && errors.Is(err, s.err()) {
			names = append(names, s.name)
		}
	}
	var wrapped []string
	for _, k := range errorClasses {
		if k.has(err) {
			names = append(names, k.name)
		} else if isAlone && k.t.Kind() != reflect.Interface {
			continue
		} else if _, ok := FindError(err, k.t); ok {
			wrapped = append(wrapped, k.name)
		}
	}
	return append(names, wrapped...)
}

// standsAlone reports whether an error wraps none and poses as none, so that == tells all that errors.Is would.
func standsAlone(err error) bool {
	switch err.(type) {
	case interface{ Unwrap() error }, interface{ Unwrap() []error },
		interface{ Is(error) bool }, interface{ As(any) bool }:
		return false
	}
	return reflect.TypeOf(err).Comparable()
}

// FindError is errors.As for a type, a pointer to it, or what it points to, since Python has one class for those. It
// returns what it has found as a t.
func FindError(err error, t reflect.Type) (found reflect.Value, ok bool) {
	found, ok = findExactly(err, t)
	if ok || t.Kind() == reflect.Interface {
		return found, ok
	}
	if t.Kind() == reflect.Pointer {
		found, ok = findExactly(err, t.Elem())
		return found.Addr(), ok
	}
	found, ok = findExactly(err, reflect.PointerTo(t))
	return found.Elem(), ok
}

// findExactly is errors.As for one type. A nil pointer does not count.
func findExactly(err error, t reflect.Type) (reflect.Value, bool) {
	target := reflect.New(t)
	if !t.Implements(reflect.TypeFor[error]()) || !errors.As(err, target.Interface()) {
		return target.Elem(), false
	}
	return target.Elem(), !reflection.IsNil(target.Elem().Interface())
}

// A systemError is what makes an error one of Python's built-in exceptions too.
type systemError struct {
	Classes   []string
	IsOSError bool
	Number    syscall.Errno // 0 if it is not known
	Paths     []string
}

var builtInClasses = []struct {
	err       error
	class     string
	isOSError bool
}{
	{fs.ErrNotExist, "FileNotFoundError", true},
	{fs.ErrExist, "FileExistsError", true},
	{fs.ErrPermission, "PermissionError", true},
	{os.ErrDeadlineExceeded, "TimeoutError", true},
	{context.DeadlineExceeded, "TimeoutError", true},
	{io.EOF, "EOFError", false},
	{io.ErrUnexpectedEOF, "EOFError", false},
}

type timeout interface {
	error
	Timeout() bool
}

// SystemErrorOf finds the built-in exceptions that an error stands for, and the details of an OSError.
func SystemErrorOf(err error) (s systemError) {
	s.Number, s.IsOSError = errors.AsType[syscall.Errno](err)
	for _, builtIn := range builtInClasses {
		if errors.Is(err, builtIn.err) {
			s.Classes = append(s.Classes, builtIn.class)
			s.IsOSError = s.IsOSError || builtIn.isOSError
		}
	}
	if t, ok := errors.AsType[timeout](err); ok && t.Timeout() {
		s.Classes = append(s.Classes, "TimeoutError")
		s.IsOSError = true
	}
	if one, ok := errors.AsType[*fs.PathError](err); ok && one != nil {
		s.Paths = []string{one.Path}
	} else if two, ok := errors.AsType[*os.LinkError](err); ok && two != nil {
		s.Paths = []string{two.Old, two.New}
	}
	return s
}

var errorsGoBack bool

// LetErrorsGoBack says that Python can pass an exception to Go in this module, or look into the error behind one. It is
// called during package initialisation.
func LetErrorsGoBack() { errorsGoBack = true }

// ErrorsGoBack reports whether [LetErrorsGoBack] has been called. An exception then carries the error that it stands
// for.
func ErrorsGoBack() bool { return errorsGoBack }

// MayRecognise reports whether an exception of Python's can stand for one of Go's errors in this module.
func MayRecognise() bool { return errorsGoBack || len(sentinels) > 0 }

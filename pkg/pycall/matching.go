package pycall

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
	err  func() error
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

// Sentinel makes errors that match a package's variable instances of the class with that name.
func Sentinel(name string, variable func() error) {
	sentinels = append(sentinels, sentinel{name, variable})
}

// ErrorClass makes errors that are or wrap a T instances of the exception class with that name.
func ErrorClass[T any](name string) {
	errorsGoBack = true
	errorClasses = append(errorClasses, errorClass{name, reflect.TypeFor[T]()})
}

// isExceptional reports whether a value in an interface is given as an exception.
func isExceptional(x any) bool {
	_, isError := x.(error)
	return isError && slices.ContainsFunc(errorClasses, func(k errorClass) bool { return k.has(x) })
}

// matchesOf returns the names of an error's classes. Its own comes before those of what it wraps, so that its fields win.
func matchesOf(err error) (names []string) {
	for _, s := range sentinels {
		if errors.Is(err, s.err()) {
			names = append(names, s.name)
		}
	}
	var wrapped []string
	for _, k := range errorClasses {
		if k.has(err) {
			names = append(names, k.name)
		} else if _, ok := findError(err, k.t); ok {
			wrapped = append(wrapped, k.name)
		}
	}
	return append(names, wrapped...)
}

// A systemError is what makes an error one of Python's built-in exceptions too.
type systemError struct {
	classes   []string
	isOSError bool
	number    syscall.Errno // 0 if it is not known
	paths     []string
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

func systemErrorOf(err error) (s systemError) {
	s.number, s.isOSError = errors.AsType[syscall.Errno](err)
	for _, builtIn := range builtInClasses {
		if errors.Is(err, builtIn.err) {
			s.classes = append(s.classes, builtIn.class)
			s.isOSError = s.isOSError || builtIn.isOSError
		}
	}
	if t, ok := errors.AsType[timeout](err); ok && t.Timeout() {
		s.classes = append(s.classes, "TimeoutError")
		s.isOSError = true
	}
	if one, ok := errors.AsType[*fs.PathError](err); ok && one != nil {
		s.paths = []string{one.Path}
	} else if two, ok := errors.AsType[*os.LinkError](err); ok && two != nil {
		s.paths = []string{two.Old, two.New}
	}
	return s
}

// errorsGoBack is set in a module in which they can. There an exception carries the error that it stands for.
var errorsGoBack bool

// findError is errors.As for a type, a pointer to it, or what it points to. Python has one class for the three.
func findError(err error, t reflect.Type) (found reflect.Value, ok bool) {
	as := func(t reflect.Type) (reflect.Value, bool) {
		target := reflect.New(t)
		return target.Elem(), t.Implements(reflect.TypeFor[error]()) && errors.As(err, target.Interface()) && !reflection.IsNil(target.Elem().Interface())
	}
	if found, ok = as(t); ok || t.Kind() == reflect.Interface {
		return found, ok
	}
	if t.Kind() == reflect.Pointer {
		found, ok = as(t.Elem())
		return found.Addr(), ok
	}
	found, ok = as(reflect.PointerTo(t))
	return found.Elem(), ok
}

package pycall

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A stop is the panic by which this package ends a call with an error.
type stop struct{ err error }

// A goFailure is an error that the user's code returned, or its panic. What Python needs of it is read
// at once: its methods are the user's code too, and may look at arguments that are about to go.
type goFailure struct {
	message   string
	class     core.Class
	sentinels []string
	stack     string // of a panic
	python    *capsule.Error
}

func (f *goFailure) Error() string { return f.message }

type sentinel struct {
	name string
	err  func() error
}

var sentinels []sentinel

// Sentinel makes errors that match a package's variable instances of the class with that name.
func Sentinel(name string, variable func() error) {
	sentinels = append(sentinels, sentinel{name, variable})
}

func failureOf(err error) *goFailure {
	f := &goFailure{message: err.Error(), class: core.ClassOf(err)}
	f.python, _ = errors.AsType[*capsule.Error](err)
	for _, s := range sentinels {
		if errors.Is(err, s.err()) {
			f.sentinels = append(f.sentinels, s.name)
		}
	}
	return f
}

// Check ends the call if the function returned an error.
func (c *Call) Check(err error) {
	if err != nil {
		panic(&stop{failureOf(err)})
	}
}

// guard returns what ends run(arg) abnormally.
//
//go:noinline
func guard[T any](arg T, run func(T)) (failure error) {
	returned := false // under GODEBUG=panicnil=1, a panic's value may be nil
	defer func() {
		if !returned {
			failure = recovered(recover())
		}
	}()
	run(arg)
	returned = true
	return nil
}

func recovered(value any) error {
	if s, ok := value.(*stop); ok {
		return s.err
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

var packagePath = reflect.TypeFor[stop]().PkgPath()

// isGuarded reports whether a panic on this goroutine would be recovered by guard.
func isGuarded() bool { return isInside("guard[...]") }

// isInside reports whether a function of this package is on the goroutine's stack.
func isInside(function string) bool {
	name := packagePath + "." + function
	// It is usually near the top, and callbacks may nest very deep.
	for size := 64; ; size *= 4 {
		callers := make([]uintptr, size)
		callers = callers[:runtime.Callers(1, callers)]
		found := slices.ContainsFunc(callers, func(pc uintptr) bool { return runtime.FuncForPC(pc-1).Name() == name })
		if found || len(callers) < size {
			return found
		}
	}
}

// pythonErrorIn returns the Python exception behind a failure, if there is one.
func pythonErrorIn(failure error) *capsule.Error {
	if f, ok := failure.(*goFailure); ok {
		return f.python
	}
	python, _ := errors.AsType[*capsule.Error](failure)
	return python
}

// report makes a failure the frame's result.
func (c *Call) report(failure error) {
	f := c.frame
	f.failed = 1
	if python := pythonErrorIn(failure); python != nil {
		if exception := python.Exception().Detach(); exception != nil {
			c.giveObject(exception, &f.result)
			return
		}
	}

	// The order is that of the runtime package's exception().
	out := f.sequence(&f.result, kindTuple, 4)
	user, ok := failure.(*goFailure)
	if !ok {
		f.text(&out[0], string(cmp.Or(core.ClassOf(failure), core.RuntimeError)))
		f.text(&out[1], failure.Error())
		return
	}
	f.text(&out[0], string(user.class))
	if user.stack == "" {
		f.text(&out[1], user.message)
	} else {
		f.text(&out[1], c.fn.Label+": panic: "+user.message)
		f.text(&out[3], user.stack)
	}
	names := f.sequence(&out[2], kindTuple, len(user.sentinels))
	for i, name := range user.sentinels {
		f.text(&names[i], name)
	}
}

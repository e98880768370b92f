package failures

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
)

func panicWith(t *testing.T, value any) *GoError {
	failure := CatchPanic(func() { panic(value) })
	require.IsType(t, new(GoError), failure)
	return failure.(*GoError)
}

func TestAnAbortedCallFailsWithThatVeryError(t *testing.T) {
	failure := errors.New("refused")
	assert.NoError(t, CatchPanic(func() {}))
	assert.Same(t, failure, CatchPanic(func() { AbortCall(failure) }))
}

func TestAPanicsStackStartsAtThePanic(t *testing.T) {
	f := CatchPanic(func() { _ = strings.Repeat("x", -1) }).(*GoError)
	assert.Equal(t, "strings: negative Repeat count", f.Message)
	assert.Regexp(t, `^goroutine \d+ .*\nstrings.Repeat\(`, f.Stack)
	assert.NotContains(t, f.Stack, "Recovered")
	assert.Equal(t, "42", panicWith(t, 42).Message)
}

func TestAPanicWithNilIsAFailure(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=1")
	assert.Contains(t, panicWith(t, nil).Message, "panic called with nil argument")
}

func TestAPanicWithAnErrorKeepsItsClassAndItsException(t *testing.T) {
	exception := new(capsule.Error)
	f := panicWith(t, fmt.Errorf("%w, after %w", dlpack.ErrShape, exception))
	assert.Equal(t, core.ValueError, f.Class)
	assert.Same(t, exception, f.Python)
}

type treacherous struct{}

func (treacherous) Error() string { return "treacherous" }
func (treacherous) Unwrap() error { panic("again") }

func TestASecondPanicInUnwrapLeavesTheFirst(t *testing.T) {
	f := panicWith(t, treacherous{})
	assert.Equal(t, "treacherous", f.Message)
	assert.Empty(t, f.Class)
}

func TestAnExceptionThatOnlyPassesThroughIsNotGivenAway(t *testing.T) {
	exception := new(capsule.Error)
	assert.Same(t, exception, CatchPanic(func() { panic(&goroutine.Abort{Failure: exception}) }))
	known := panicWith(t, &goroutine.Abort{Failure: exception, IsKnown: true})
	assert.True(t, known.Sticky)
	assert.Same(t, exception, known.Python)
}

func TestASummaryHasNoPythonObject(t *testing.T) {
	exception := new(capsule.Error)
	panicked := &GoError{Message: "boom", Stack: "stack", Python: exception, Kept: exception}
	want := &GoError{Message: "boom", Stack: "stack", Label: "f()"}
	assert.Equal(t, want, Summary(panicked, "f()"))
	assert.Equal(t, want, Summary(want, "g()"), "the first label stays")

	broken := &BrokenError{"broken", &Incident{7, panicked}}
	assert.Equal(t, &BrokenError{"broken", &Incident{7, want}}, Summary(broken, "f()"))
	assert.Nil(t, PythonErrorIn(Summary(exception, "f()")))
	assert.Equal(t, Exit(3), Summary(Exit(3), "f()"))
}

func TestAStickyErrorIsFoundInsideOthers(t *testing.T) {
	failure := errors.New("write failed")
	wrapped := fmt.Errorf("flush: %w", Sticky(failure))
	assert.True(t, IsSticky(wrapped))
	assert.ErrorIs(t, wrapped, failure)
	assert.False(t, IsSticky(failure))
}

package supervise

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

var (
	errFirst    = errors.New("first")
	errSecond   = errors.New("second")
	errReturned = errors.New("returned")
)

// newException makes one without Python. Its object is only borrowed, so closing that needs no interpreter.
func newException(text string) *capsule.Error {
	exception := new(capsule.Error)
	fields := reflect.ValueOf(exception).Elem()
	reflection.FieldOf(fields, 0).Set(reflect.ValueOf(capsule.Borrow(unsafe.Pointer(new(int)))))
	reflection.FieldOf(fields, 1).SetString(text)
	return exception
}

func isClosed(exception *capsule.Error) bool {
	return failures.CatchPanic(func() { exception.Exception().Pointer() }) != nil
}

// finish ends a call as package pycall does, and returns what it raises.
func finish(s *Supervisor, returned error) error {
	defer s.Outlive(new(wire.Frame))
	return s.FinalError(returned)
}

func TestTheFirstFailureWinsAndCancelsTheContext(t *testing.T) {
	s := New(nil)
	s.StartContext(context.Background())
	assert.True(t, s.SetFailure(errFirst, false))
	assert.True(t, s.SetFailure(errSecond, false))
	assert.Equal(t, context.Canceled, s.Ctx.Err())
	assert.NoError(t, s.Pending(true))
	assert.Same(t, errFirst, s.Pending(false))
	assert.Same(t, errFirst, finish(s, errReturned))
}

func TestOnlyTheFirstUrgentFailureReplacesAnother(t *testing.T) {
	s := New(nil)
	s.Fail(errFirst, true)
	s.Fail(failures.Exit(3), true)
	s.SetFailure(errSecond, true)
	assert.Equal(t, failures.Exit(3), s.Pending(true))
	assert.Equal(t, failures.Exit(3), finish(s, nil))
}

func TestACallThatHasReturnedCannotFail(t *testing.T) {
	s := New(nil)
	s.StartContext(context.Background())
	require.NoError(t, finish(s, nil))
	assert.True(t, s.HasEnded())
	assert.False(t, s.Fail(errFirst, true))
	assert.False(t, s.SetFailure(errFirst, true))
	assert.NoError(t, s.Ctx.Err(), "a result may go on using the context")
}

func TestAFailedReadIsRaisedUnlessGoReturnsAnError(t *testing.T) {
	for returned, want := range map[error]error{nil: errFirst, errReturned: errReturned} {
		s := New(nil)
		s.NoteUnreported(errFirst)
		s.NoteUnreported(errSecond)
		assert.Same(t, want, finish(s, returned))
	}
}

func TestAnExceptionIsRecognisedByItsText(t *testing.T) {
	owned, noted := newException("KeyError: 1"), newException("OSError: 2")
	replaced := &failures.Raised{Python: newException("EOFError"), InGo: errFirst}
	for message, want := range map[string]failures.GoError{
		"walk: KeyError: 1": {Python: owned},
		"walk: OSError: 2":  {Python: noted, Sticky: true},
		"walk: first":       {Python: replaced.Python},
		"walk: unrelated":   {},
	} {
		s := New(nil)
		s.OwnException(owned)
		s.NoteException(noted)
		s.NoteReplaced(replaced)
		want.Message = message
		assert.Equal(t, &want, s.FinalError(&failures.GoError{Message: message}))
	}
}

func TestOnlyEarlyAndLateExceptionsLastUntilTheCallEnds(t *testing.T) {
	const raised, half = 100, exceptionsKept / 2
	const fatal = raised / 2
	s := New(nil)
	var all []*capsule.Error
	for i := range raised {
		all = append(all, newException(fmt.Sprint(i)))
		if i == fatal {
			s.SetFailure(all[i], false)
		}
		s.OwnException(all[i])
	}
	for i, exception := range all {
		assert.Equal(t, half <= i && i < raised-half && i != fatal, isClosed(exception), i)
	}
	assert.False(t, s.OwnEarlyException(newException("one more")))

	assert.Same(t, all[fatal], finish(s, nil))
	assert.True(t, isClosed(all[0]))
	assert.True(t, isClosed(all[raised-1]))
}

func TestACallIsNestedOnlyInCallsThatHaveNotEnded(t *testing.T) {
	g := new(goroutine.Local)
	outer, middle := New(nil), New(nil)
	outer.Begin(g, 1)
	middle.Begin(g, 2)
	assert.Same(t, &outer.Root, middle.Root.Outer)
	assert.True(t, outer.IsUsed())

	require.NoError(t, finish(middle, nil))
	inner := New(nil)
	previous := inner.Begin(g, 2)
	assert.Same(t, &middle.Root, previous.Chain)
	assert.Same(t, &outer.Root, inner.Root.Outer)
}

func TestGoTakesOverTheContextVariablesOnlyIfTheyOutliveTheCall(t *testing.T) {
	const object = 8
	for _, isKept := range []bool{false, true} {
		s, frame := New(nil), &wire.Frame{Context: object}
		s.ContextVars.Lend(object)
		if isKept {
			require.True(t, s.ContextVars.Acquire())
		}
		s.Outlive(frame)
		assert.Equal(t, isKept, frame.Context == 0)
		assert.Equal(t, isKept, s.ContextVars.Acquire())
	}
}

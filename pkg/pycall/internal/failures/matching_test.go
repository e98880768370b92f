package failures

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type codeError struct{ Code int }

func (codeError) Error() string { return "code" }

type outerError struct{ inner error }

func (*outerError) Error() string   { return "outer" }
func (e *outerError) Unwrap() error { return e.inner }

func forgetClassesAfter(t *testing.T) {
	t.Cleanup(func() {
		sentinels = nil
		errorClasses = nil
		errorsGoBack = false
	})
}

func TestAnErrorsOwnClassComesBeforeThoseItWraps(t *testing.T) {
	forgetClassesAfter(t)
	AddClass("Code", reflect.TypeFor[codeError]())
	AddClass("Outer", reflect.TypeFor[outerError]())
	assert.Equal(t, []string{"Outer", "Code"}, MatchesOf(&outerError{codeError{1}}))
	assert.Empty(t, MatchesOf(io.EOF))
	assert.True(t, IsExceptional(&codeError{}))
	assert.False(t, IsExceptional(fmt.Errorf("%w", codeError{})))
}

func TestASentinelIsReadWhenItIsMatched(t *testing.T) {
	forgetClassesAfter(t)
	first, second := errors.New("first"), errors.New("second")
	variable := first
	assert.False(t, MayRecognise())
	AddSentinel("ErrX", &variable)
	assert.True(t, MayRecognise())

	variable = second
	assert.Empty(t, MatchesOf(first))
	assert.Equal(t, []string{"ErrX"}, MatchesOf(fmt.Errorf("wrapped: %w", second)))
	assert.Same(t, second, SentinelNamed("ErrX"))
}

type listError []string

func (listError) Error() string { return "a list" }

func TestAnErrorThatWrapsNothingMatchesAsErrorsIsWould(t *testing.T) {
	forgetClassesAfter(t)
	AddSentinel("ErrSeven", new(codeError{7}))
	AddSentinel("ErrList", new(listError{"a"}))
	AddSentinel("ErrNotExist", &fs.ErrNotExist)
	assert.Equal(t, []string{"ErrSeven"}, MatchesOf(codeError{7}))
	assert.Empty(t, MatchesOf(codeError{8}))
	assert.Empty(t, MatchesOf(listError{"a"}), "it cannot be compared")
	assert.Equal(t, []string{"ErrNotExist"}, MatchesOf(syscall.ENOENT), "it has an Is method")
}

func TestFindErrorTakesAValueAndAPointerForEachOther(t *testing.T) {
	for _, err := range []error{codeError{7}, &codeError{7}} {
		for _, want := range []any{codeError{7}, &codeError{7}} {
			found, ok := FindError(&outerError{err}, reflect.TypeOf(want))
			require.True(t, ok)
			assert.Equal(t, want, found.Interface())
		}
	}
	_, ok := FindError(&outerError{(*codeError)(nil)}, reflect.TypeFor[*codeError]())
	assert.False(t, ok, "a nil pointer has no fields to show")
}

func TestSystemErrorsMatchBuiltInExceptions(t *testing.T) {
	missing := &fs.PathError{Op: "open", Path: "a", Err: syscall.ENOENT}
	assert.Equal(t, systemError{
		Classes:   []string{"FileNotFoundError"},
		IsOSError: true,
		Number:    syscall.ENOENT,
		Paths:     []string{"a"},
	}, SystemErrorOf(missing))
	assert.Equal(t, []string{"a", "b"}, SystemErrorOf(&os.LinkError{Old: "a", New: "b", Err: fs.ErrExist}).Paths)
	assert.Equal(t, systemError{Classes: []string{"EOFError"}}, SystemErrorOf(io.ErrUnexpectedEOF))
	assert.Contains(t, SystemErrorOf(context.DeadlineExceeded).Classes, "TimeoutError")
	assert.Zero(t, SystemErrorOf(errors.New("plain")))
}

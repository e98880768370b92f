package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// This file converts errors that are values like any other: exceptions that are not raised, and exceptions that go back
// to Go.

// Sentinel makes errors that match a package's variable instances of the exception class with that name.
func Sentinel[T error](name string, variable *T) { failures.AddSentinel(name, variable) }

// ErrorClass makes errors that are or wrap a T instances of the exception class with that name.
func ErrorClass[T any](name string) { failures.AddClass(name, reflect.TypeFor[T]()) }

// Error converts an error, as an exception or None.
func Error() *pycall.Codec[error] {
	failures.LetErrorsGoBack()
	return &pycall.Codec[error]{ToPython: giveError, FromPython: func(c pycall.Conv, v *wire.Value) error {
		if err, ok := GoValueAs[error](c, v); ok || v.Kind == wire.KindNone {
			return err
		}
		err := takeException(c, v)
		if err == nil {
			c.FailType("an exception or None", v)
		}
		return err
	}}
}

// Exception is k for a type that has an [ErrorClass]: Python has its values as exceptions.
func Exception[T any](k *pycall.Codec[T]) *pycall.Codec[T] {
	exception := &pycall.Codec[T]{
		ForKeys: k.ForKeys,
		FromPython: func(c pycall.Conv, v *wire.Value) T {
			if x, ok := failures.FindError(takeException(c, v), reflect.TypeFor[T]()); ok {
				return x.Interface().(T)
			}
			return k.FromPython(c, v)
		},
		ToPython: func(c pycall.Conv, x T, out *wire.Value) {
			if err, ok := any(x).(error); ok && !reflection.IsNil(x) && !reflection.IsNilContainer(x) {
				giveError(c, err, out)
			} else if err, ok := any(&x).(error); ok && !reflection.IsNilContainer(x) {
				giveError(c, err, out)
			}
		},
	}
	exception.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		err, ok := at.Variable.Addr().Interface().(error)
		if ok && at.Variable.Kind() == reflect.Struct && !at.IsCopy() {
			giveError(c, err, out) // so that its own fields can be set
		} else {
			exception.GiveFrom(c, at.Variable, out)
		}
	}
	return exception
}

func giveError(c pycall.Conv, err error, out *wire.Value) {
	if err != nil {
		pycall.DescribeFailure(c, pycall.FailureOf(c, err), out)
		out.Class = facts.ErrorClass
	}
}

// takeException returns nil for what is no exception. It reads what _converters.as_error gives.
func takeException(c pycall.Conv, v *wire.Value) error {
	if v.Kind != wire.KindPython && v.Kind != wire.KindCallable {
		return nil
	}
	answer := c.CallHook(wire.HookError, v, "", facts.Plain)
	if answer.Kind == wire.KindNone {
		return nil
	}
	errorOrText := answer.Field("error")
	if err, isGos := GoValueAs[error](c, errorOrText); isGos {
		return err
	}
	err := &failures.Exception{Message: pyvalue.Strings.FromPython(c, errorOrText)}
	matches := answer.Field("matches").Items()
	for i := range matches {
		part, isGos := GoValueAs[error](c, &matches[i])
		if !isGos {
			part = failures.SentinelNamed(pyvalue.Strings.FromPython(c, &matches[i]))
		}
		err.Is = append(err.Is, part)
	}
	if len(err.Is) == 1 && (err.Message == "" || err.Message == err.Is[0].Error()) {
		return err.Is[0]
	}
	return err
}

// Recognise returns a callable's failure as a [failures.Raised] if its exception stands for a Go error, and otherwise
// as it is.
func Recognise(c pycall.Conv, failure error) error {
	r := &failures.Raised{Python: failures.PythonErrorIn(failure)}
	if r.Python != nil && failures.MayRecognise() {
		_ = failures.CatchPanic(func() {
			exception := wire.Value{Kind: wire.KindPython, Source: uintptr(r.Python.Exception().Pointer())}
			r.InGo = takeException(c, &exception)
		})
	}
	if e, ok := r.InGo.(*failures.Exception); r.InGo == nil || ok && e.Is == nil {
		return failure
	}
	return r
}

// errorOfClass gives the part of an error that is of a class, as the object or the value that has its fields and
// methods.
func errorOfClass(c pycall.Conv) {
	number := pyvalue.Number[int]().Arg(c.Call, 1)
	err, _ := GoValueAs[error](c.ForArg(0), c.Arg(0))
	k := classes[number]
	found, ok := failures.FindError(err, k.t)
	if !ok {
		c.ForArg(0).Fail(core.Errorf(core.TypeError, "it is no longer a %v", k.t))
	}
	if k.take != nil {
		k.giveNamed(c, found.Interface(), c.Next)
	} else {
		c.GiveHandle(found.Interface(), k.byValue, number, c.Next)
	}
}

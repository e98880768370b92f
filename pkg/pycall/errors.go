package pycall

import (
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// errorsGoBack is set in a module that has errors as values. There an exception carries the error that it stands for.
var errorsGoBack bool

// Error converts an error that is a value like any other: an exception that is not raised, or None.
func Error() *Codec[error] {
	errorsGoBack = true
	return &Codec[error]{
		take: func(c *Call, v *value) error {
			if err, ok := goValueAs[error](c, v); ok || v.kind == kindNone {
				return err
			}
			return c.takeException(v)
		},
		give: func(c *Call, err error, out *value) {
			if err != nil {
				c.describeFailure(c.failureOf(err), out)
				out.class = facts.ErrorClass
			}
		},
	}
}

// takeException reads what _forms.as_error gives: Go's own error, or else a text and the names of sentinels.
func (c *Call) takeException(v *value) error {
	parts := c.ask(hookError, v, "", facts.Plain).items()
	if parts == nil {
		c.failType("an exception or None", v)
	}
	if parts[0].kind == kindObject {
		return c.object(&parts[0]).Value.(error)
	}
	err := &exception{message: text.take(c, &parts[0])}
	for i := range parts[1:] {
		name := text.take(c, &parts[1+i])
		err.is = append(err.is, sentinels[slices.IndexFunc(sentinels, func(s sentinel) bool { return s.name == name })].err())
	}
	if len(err.is) == 1 && (err.message == "" || err.message == err.is[0].Error()) {
		return err.is[0]
	}
	return err
}

// An exception is one of Python's as an error: its text, and the package's errors that it is an instance of.
type exception struct {
	message string
	is      []error
}

func (e *exception) Error() string   { return e.message }
func (e *exception) Unwrap() []error { return e.is }

// A raised is a callable's exception that stands for one of Go's errors, which Go may be looking for.
type raised struct {
	python *capsule.Error
	inGo   error
}

func (r *raised) Error() string   { return r.python.Error() }
func (r *raised) Unwrap() []error { return []error{r.python, r.inGo} }

// recognise returns a callable's failure as a *raised, if it is one.
func (c *Call) recognise(failure error) error {
	r := &raised{python: pythonErrorIn(failure)}
	if c.param = &c.fn.Params[resultParam]; r.python != nil && (len(sentinels) > 0 || errorsGoBack) {
		_ = guard(func() { r.inGo = c.takeException(&value{source: uintptr(r.python.Exception().Pointer())}) })
	}
	if e, ok := r.inGo.(*exception); r.inGo == nil || ok && e.is == nil {
		return failure
	}
	return r
}

// outlivesCall reports whether an error may be read after the call. The analysis does not count it as keeping an argument.
func (c *Call) outlivesCall(err error) bool {
	return !c.borrows() || isSelfContained(reflect.ValueOf(err), new(1000))
}

// borrows reports whether Go may have something only for now: an argument that is lent or is to be closed, or what it
// passes to a callback or yields, and may then reuse.
func (c *Call) borrows() bool {
	r := c.rare
	return len(c.lent.all) > 0 || c.viewed || r != nil && (r.closers != nil || r.writable || r.copyOut)
}

// isSelfContained reports whether v surely holds no tensor's memory, looking at no more than *budget values.
func isSelfContained(v reflect.Value, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	var parts []reflect.Value
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return true
		}
		return (v.Kind() == reflect.Interface || v.Elem().Kind() == reflect.Struct) && isSelfContained(v.Elem(), budget)
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if _, isNumber := dtypeOf(v.Type().Elem()); isNumber && v.Kind() == reflect.Array {
			return true
		} else if kind := v.Type().Elem().Kind(); v.Len() > *budget || kind != reflect.Interface && kind != reflect.String && !v.IsZero() {
			return false
		}
		for i := range v.Len() {
			parts = append(parts, v.Index(i))
		}
	case reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return v.IsNil()
	}
	return !slices.ContainsFunc(parts, func(part reflect.Value) bool { return !isSelfContained(part, budget) })
}

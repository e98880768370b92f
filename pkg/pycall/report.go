package pycall

import (
	"cmp"
	"errors"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// FailureOf reads what Python needs of an error that the user's code has returned.
func FailureOf(c Conv, err error) *failures.GoError {
	c.ReleaseGIL()
	f := &failures.GoError{
		Message: err.Error(),
		Class:   core.ClassOf(err),
		Matches: failures.MatchesOf(err),
		System:  failures.SystemErrorOf(err),
	}
	f.Python, _ = errors.AsType[*capsule.Error](err)
	f.Sticky = failures.IsSticky(err)
	if failures.ErrorsGoBack() && f.Python == nil {
		f.Kept = withoutLoans(c, err)
	}
	return f
}

// report makes a failure the frame's result.
func report(call *Call, failure error) {
	c := call.ForResult()
	c.Frame.Failed = 1
	if c.ForXLA() {
		// XLA takes a string of C's.
		c.Frame.SetText(&c.Frame.Result, strings.ReplaceAll(textOf(c, failure), "\x00", `\x00`)+"\x00")
		return
	}
	if exception := failures.ExceptionOf(failure); exception != nil {
		c.GiveObject(exception, &c.Frame.Result)
		return
	}
	results := c.Frame.Result
	out := c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, wire.FailureItems)
	user, _ := failure.(*failures.GoError)
	if user != nil && user.Stack == "" && !user.System.IsOSError {
		describePlainError(c, user, &out[wire.FailureDescription])
	} else {
		DescribeFailure(c, failure, &out[wire.FailureDescription])
	}
	beside := &out[wire.FailureResults]
	switch {
	case user == nil || !user.HasResults:
		c.Frame.SetSequence(beside, wire.KindTuple, 0)
	case results.Kind == wire.KindTuple && results.Class == 0:
		*beside = results
	default:
		c.Frame.SetSequence(beside, wire.KindTuple, 1)[0] = results
	}
}

// textOf says all that an exception would of a failure.
func textOf(c Conv, failure error) string {
	user, ok := failure.(*failures.GoError)
	if !ok {
		return failure.Error()
	}
	if user.Stack == "" {
		return c.Fn.Label + ": " + user.Message
	}
	return c.Fn.Label + ": panic: " + user.Message + "\n\n" + user.Stack
}

// DescribeFailure gives the dict from which _errors.exception_from makes a failure's exception.
func DescribeFailure(c Conv, failure error, out *wire.Value) {
	const mostFields = 7
	fields := c.Frame.SetFields(out, mostFields)
	switch failure := failure.(type) {
	case *failures.GoError:
		describeGoError(c, failure, fields)
	case *failures.BrokenError:
		fields.AddText("message", failure.Error())
		*fields.Add("incident") = wire.IntValue(failure.Incident.Number)
		describeCause(c, failure.Incident.Cause, fields.Add("cause"))
	case failures.Exit:
		fields.AddText("kinds", "SystemExit")
		*fields.Add("message") = wire.IntValue(int(failure))
	default:
		fields.AddText("kinds", string(cmp.Or(core.ClassOf(failure), core.RuntimeError)))
		fields.AddText("message", failure.Error())
	}
}

// describeGoError describes an error or a panic of the user's code.
func describeGoError(c Conv, user *failures.GoError, fields wire.Fields) {
	fields.AddText("kinds", kindsOf(user))
	if user.Stack == "" {
		fields.AddText("message", user.Message)
	} else {
		fields.AddText("message", cmp.Or(user.Label, c.Fn.Label)+": panic: "+user.Message)
		fields.AddText("stack", user.Stack)
		giveFrames(c, failures.FramesOf(user.Stack), fields.Add("frames"))
	}
	giveMatches(c, user, fields.Add("matches"))
	if user.Kept != nil {
		c.GiveHandle(user.Kept, false, facts.OpaqueClass, fields.Add("in_go"))
	}
	if user.System.IsOSError {
		// Pickles have stored this tuple: the number, and then the paths.
		system := c.Frame.SetSequence(fields.Add("system"), wire.KindTuple, 1+len(user.System.Paths))
		number, paths := &system[0], system[1:]
		*number = wire.IntValue(int(user.System.Number))
		for i, path := range user.System.Paths {
			c.Frame.SetText(&paths[i], path)
		}
	}
}

// giveFrames gives a tuple of each call's file, line and function.
func giveFrames(c Conv, frames []failures.Frame, out *wire.Value) {
	all := c.Frame.SetSequence(out, wire.KindTuple, len(frames))
	for i, frame := range frames {
		parts := c.Frame.SetSequence(&all[i], wire.KindTuple, 3)
		c.Frame.SetText(&parts[0], frame.File)
		parts[1] = wire.IntValue(frame.Line)
		c.Frame.SetText(&parts[2], frame.Function)
	}
}

// These are the items of the tuple that describes the usual error.
const (
	plainKinds = iota
	plainMessage
	plainMatches
	plainInGo
	plainItems
)

// describePlainError is describeGoError for the usual error, which a program may meet in a loop. It gives a tuple,
// because making the keys of a dict would take a sixth of such a call.
func describePlainError(c Conv, user *failures.GoError, out *wire.Value) {
	items := c.Frame.SetSequence(out, wire.KindTuple, plainItems)
	c.Frame.SetText(&items[plainKinds], kindsOf(user))
	c.Frame.SetText(&items[plainMessage], user.Message)
	giveMatches(c, user, &items[plainMatches])
	if user.Kept != nil {
		c.GiveHandle(user.Kept, false, facts.OpaqueClass, &items[plainInGo])
	}
}

// kindsOf names the classes of an error that are not the package's.
func kindsOf(user *failures.GoError) string {
	if user.System.Classes == nil {
		return string(user.Class)
	}
	return strings.Join(append(user.System.Classes, string(user.Class)), " ")
}

func giveMatches(c Conv, user *failures.GoError, out *wire.Value) {
	matches := c.Frame.SetSequence(out, wire.KindTuple, len(user.Matches))
	for i, name := range user.Matches {
		c.Frame.SetText(&matches[i], name)
	}
}

// describeCause gives the exception of the failure that began an incident, or else a description of it.
func describeCause(c Conv, cause error, out *wire.Value) {
	if exception := failures.ExceptionOf(failures.RaisedAgain(cause)); exception != nil {
		c.GiveObject(exception, out)
	} else {
		DescribeFailure(c, failures.Summary(cause, anyGoroutine.Label), out)
	}
}

// showIncident asks Python to have the damaged arguments keep the exception.
func showIncident(c *Call, incident *failures.Incident) {
	if incident == nil || c.ForXLA() {
		return
	}
	var sources []uintptr
	c.eachObject(func(v *wire.Value, o *handles.Object) {
		_, isIterator := o.Value.(handles.Stopper)
		if d := supervise.DamageOf(o.Lockable()); isIterator || d != nil && d.Incident == incident {
			sources = append(sources, v.Source)
		}
	})
	shown := &wire.Allocate[wire.Value](c.Frame, 1)[0]
	fields := c.Frame.SetFields(shown, 2)
	*fields.Add("incident") = wire.IntValue(incident.Number)
	objects := c.Frame.SetSequence(fields.Add("objects"), wire.KindTuple, len(sources))
	for i, source := range sources {
		c.ForResult().GiveObject(wire.Borrow(source).Detach(), &objects[i])
	}
	c.Frame.Damaged = uintptr(unsafe.Pointer(shown))
}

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
	f := &failures.GoError{Message: err.Error(), Class: core.ClassOf(err), Matches: failures.MatchesOf(err), System: failures.SystemErrorOf(err)}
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
	// dlg_finish takes the description, and a tuple of the results beside the error.
	results := c.Frame.Result
	out := c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 2)
	DescribeFailure(c, failure, &out[0])
	switch user, _ := failure.(*failures.GoError); {
	case user == nil || !user.HasResults:
		c.Frame.SetSequence(&out[1], wire.KindTuple, 0)
	case results.Kind == wire.KindTuple && results.Class == 0:
		out[1] = results
	default:
		c.Frame.SetSequence(&out[1], wire.KindTuple, 1)[0] = results
	}
}

// textOf says all that an exception would of a failure.
func textOf(c Conv, failure error) string {
	user, ok := failure.(*failures.GoError)
	if !ok {
		return failure.Error()
	} else if user.Stack == "" {
		return c.Fn.Label + ": " + user.Message
	}
	return c.Fn.Label + ": panic: " + user.Message + "\n\n" + user.Stack
}

func DescribeFailure(c Conv, failure error, result *wire.Value) {
	f := c.Frame
	// The order is that of the runtime package's build().
	out := f.SetSequence(result, wire.KindTuple, 7)
	user, ok := failure.(*failures.GoError)
	if !ok {
		f.SetText(&out[0], string(cmp.Or(core.ClassOf(failure), core.RuntimeError)))
		f.SetText(&out[1], failure.Error())
		switch special := failure.(type) {
		case failures.Exit:
			f.SetText(&out[0], "SystemExit")
			out[1] = wire.IntValue(int(special))
		case *failures.BrokenError:
			f.SetText(&out[0], "BrokenError")
			describeCause(c, special.Incident, &out[6])
		}
		return
	}
	f.SetText(&out[0], strings.Join(append(user.System.Classes, string(user.Class)), " "))
	if user.Stack == "" {
		f.SetText(&out[1], user.Message)
	} else {
		f.SetText(&out[1], cmp.Or(user.Label, c.Fn.Label)+": panic: "+user.Message)
		f.SetText(&out[3], user.Stack)
	}
	if user.Kept != nil {
		c.GiveHandle(user.Kept, false, facts.OpaqueClass, &out[4])
	}
	names := f.SetSequence(&out[2], wire.KindTuple, len(user.Matches))
	for i, name := range user.Matches {
		f.SetText(&names[i], name)
	}
	if user.System.IsOSError {
		details := f.SetSequence(&out[5], wire.KindTuple, 1+len(user.System.Paths))
		details[0] = wire.IntValue(int(user.System.Number))
		for i, path := range user.System.Paths {
			f.SetText(&details[1+i], path)
		}
	}
}

// describeCause gives the number of an incident, and its exception or a description of that.
func describeCause(c Conv, w *failures.Incident, out *wire.Value) {
	parts := c.Frame.SetSequence(out, wire.KindTuple, 2)
	parts[0] = wire.IntValue(w.Number)
	if exception := failures.ExceptionOf(failures.RaisedAgain(w.Cause)); exception != nil {
		c.GiveObject(exception, &parts[1])
	} else {
		DescribeFailure(c, failures.Summary(w.Cause, anyGoroutine.Label), &parts[1])
	}
}

// showIncident asks Python to have the damaged arguments keep the exception.
func showIncident(c *Call, w *failures.Incident) {
	if w == nil || c.ForXLA() {
		return
	}
	var sources []uintptr
	c.eachObject(func(v *wire.Value, o *handles.Object) {
		_, isIterator := o.Value.(handles.Stopper)
		if d := supervise.DamageOf(o.Lockable()); isIterator || d != nil && d.Incident == w {
			sources = append(sources, v.Source)
		}
	})
	shown := &wire.Allocate[wire.Value](c.Frame, 1)[0]
	items := c.Frame.SetSequence(shown, wire.KindTuple, 1+len(sources))
	items[0] = wire.IntValue(w.Number)
	for i, source := range sources {
		c.ForResult().GiveObject(wire.Borrow(source).Detach(), &items[1+i])
	}
	c.Frame.Damaged = uintptr(unsafe.Pointer(shown))
}

package pycall

import (
	"cmp"
	"errors"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// failureOf reads what Python needs of an error that the user's code has returned.
func failureOf(c Conv, err error) *goFailure {
	f := &goFailure{message: err.Error(), class: core.ClassOf(err), matches: matchesOf(err), system: systemErrorOf(err)}
	f.python, _ = errors.AsType[*capsule.Error](err)
	_, f.sticky = errors.AsType[stickyError](err)
	if errorsGoBack && f.python == nil {
		f.kept = withoutLoans(c, err)
	}
	return f
}

// report makes a failure the frame's result.
func report(call *Call, failure error) {
	c := call.forResult()
	c.frame.Failed = 1
	if c.forXLA() {
		// XLA takes a string of C's.
		c.frame.SetText(&c.frame.Result, strings.ReplaceAll(textOf(c, failure), "\x00", `\x00`)+"\x00")
		return
	}
	if exception := exceptionOf(failure); exception != nil {
		c.giveObject(exception, &c.frame.Result)
		return
	}
	// dlg_finish takes the description, and a tuple of the results beside the error.
	results := c.frame.Result
	out := c.frame.SetSequence(&c.frame.Result, wire.KindTuple, 2)
	describeFailure(c, failure, &out[0])
	switch user, _ := failure.(*goFailure); {
	case user == nil || !user.hasResults:
		c.frame.SetSequence(&out[1], wire.KindTuple, 0)
	case results.Kind == wire.KindTuple && results.Class == 0:
		out[1] = results
	default:
		c.frame.SetSequence(&out[1], wire.KindTuple, 1)[0] = results
	}
}

// textOf says all that an exception would of a failure.
func textOf(c Conv, failure error) string {
	user, ok := failure.(*goFailure)
	if !ok {
		return failure.Error()
	} else if user.stack == "" {
		return c.fn.Label + ": " + user.message
	}
	return c.fn.Label + ": panic: " + user.message + "\n\n" + user.stack
}

func describeFailure(c Conv, failure error, result *wire.Value) {
	f := c.frame
	// The order is that of the runtime package's build().
	out := f.SetSequence(result, wire.KindTuple, 7)
	user, ok := failure.(*goFailure)
	if !ok {
		f.SetText(&out[0], string(cmp.Or(core.ClassOf(failure), core.RuntimeError)))
		f.SetText(&out[1], failure.Error())
		switch special := failure.(type) {
		case exitFailure:
			f.SetText(&out[0], "SystemExit")
			out[1] = wire.IntValue(int(special))
		case *brokenFailure:
			f.SetText(&out[0], "BrokenError")
			describeCause(c, special.incident, &out[6])
		}
		return
	}
	f.SetText(&out[0], strings.Join(append(user.system.classes, string(user.class)), " "))
	if user.stack == "" {
		f.SetText(&out[1], user.message)
	} else {
		f.SetText(&out[1], cmp.Or(user.label, c.fn.Label)+": panic: "+user.message)
		f.SetText(&out[3], user.stack)
	}
	if user.kept != nil {
		c.giveHandle(user.kept, false, facts.OpaqueClass, &out[4])
	}
	names := f.SetSequence(&out[2], wire.KindTuple, len(user.matches))
	for i, name := range user.matches {
		f.SetText(&names[i], name)
	}
	if user.system.isOSError {
		details := f.SetSequence(&out[5], wire.KindTuple, 1+len(user.system.paths))
		details[0] = wire.IntValue(int(user.system.number))
		for i, path := range user.system.paths {
			f.SetText(&details[1+i], path)
		}
	}
}

// describeCause gives the number of an incident, and its exception or a description of that.
func describeCause(c Conv, w *incident, out *wire.Value) {
	parts := c.frame.SetSequence(out, wire.KindTuple, 2)
	parts[0] = wire.IntValue(w.number)
	if exception := exceptionOf(raisedAgain(w.cause)); exception != nil {
		c.giveObject(exception, &parts[1])
	} else {
		describeFailure(c, summary(w.cause, anyGoroutine.Label), &parts[1])
	}
}

// showIncident asks Python to have the damaged arguments keep the exception.
func showIncident(c *Call, w *incident) {
	if w == nil || c.forXLA() {
		return
	}
	var sources []uintptr
	c.eachObject(func(v *wire.Value, o *handles.Object) {
		_, isIterator := o.Value.(handles.Stopper)
		if d := damageOf(o.Lockable()); isIterator || d != nil && d.incident == w {
			sources = append(sources, v.Source)
		}
	})
	shown := &wire.Allocate[wire.Value](c.frame, 1)[0]
	items := c.frame.SetSequence(shown, wire.KindTuple, 1+len(sources))
	items[0] = wire.IntValue(w.number)
	for i, source := range sources {
		c.forResult().giveObject(wire.Borrow(source).Detach(), &items[1+i])
	}
	c.frame.Damaged = uintptr(unsafe.Pointer(shown))
}

package pycall

import (
	"fmt"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Conv is the context of one conversion: the call, the parameter that the value is for, and what Go goes on doing
// with a value that it gives. It is passed by value, so a write-back still has the one under which it was queued.
type Conv struct {
	*Call
	Param  *facts.Param // nil for a result, a yielded value or a callable's argument
	Policy *Policy      // never nil
}

// A Policy says what Go does with a value after Python has got it. The zero Policy is that of a result: nothing.
type Policy struct {
	MustCopy   bool         // Go may reuse the memory of an array
	Reuse      *facts.Reuse // and this much of what lies inside structs; nil for a result
	InCallback bool         // it is a callable's argument, and Go expects to see what Python writes

	Caller *Call            // for a callable, the call whose loans may be among the values; nil if unknown
	Origin *objlock.Request // of the call whose objects they may be part of
	Edits  *[]func()        // for an iterator, the steps that give Go what Python has written to its copies
}

var resultPolicy Policy

// ForResult returns the context of the call's results, and of whatever concerns no one argument.
func (c *Call) ForResult() Conv { return Conv{c, nil, &resultPolicy} }

// ForArg returns the context of argument i.
func (c *Call) ForArg(i int) Conv { return Conv{c, &c.Fn.Params[i], &resultPolicy} }

// WithParam returns the same context for another parameter, or for none.
func (c Conv) WithParam(p *facts.Param) Conv { return Conv{c.Call, p, c.Policy} }

// WithPolicy returns the same context under another policy.
func (c Conv) WithPolicy(p *Policy) Conv { return Conv{c.Call, c.Param, p} }

// Fail ends the call with an error about the value.
func (c Conv) Fail(err error) {
	failures.AbortCall(fmt.Errorf("%s: %w", c.Fn.where(c.Param), err))
}

// FailType ends the call since the value is not what the parameter wants.
func (c Conv) FailType(want string, v *wire.Value) {
	if v.Kind == wire.KindColumn && !c.Fn.Elementwise {
		c.Fail(core.Errorf(core.TypeError,
			"want %s, got %v; no column can hold the function's results, so call it for each row", want, v))
	}
	if v.Kind == wire.KindPython && c.CallHook(wire.HookOtherModules, v, "", facts.Plain).Word != 0 {
		c.Fail(core.Errorf(core.TypeError,
			"want %s, got %v, which belongs to another Go module or to an earlier build of this one", want, v))
	}
	c.Fail(core.Errorf(core.TypeError, "want %s, got %v", want, v))
}

// Must ends the call if err is not nil.
func (c Conv) Must(err error) {
	if err != nil {
		c.Fail(err)
	}
}

// Check ends the call if the user's code returned an error.
func (c Conv) Check(err error) {
	if err != nil {
		failures.AbortCall(FailureOf(c, err))
	}
}

// Copied accounts for an implicit copy, which no_copies() forbids.
func (c Conv) Copied(why string) {
	if c.Frame.NoCopies != 0 {
		c.Fail(core.Errorf(core.BufferError, "a copy is needed because %s, and no_copies() forbids it", why))
	}
	core.CountCopy()
	if c.Frame.Started != 0 { // a result may have any size
		c.ReleaseGIL()
	}
}

// GoKeepsOwnership reports whether Go keeps the tensors that it gives: a field's, a callable's arguments, and
// what is written back.
func (c Conv) GoKeepsOwnership() bool {
	return c.Fn.IsAccessor || c.Policy.InCallback || c.Param != nil
}

// CallHook calls a hook on an argument that C could not read, since only its Go type tells what to look for. It
// returns the answer as another argument, or ends the call with the exception.
func (c Conv) CallHook(h wire.Hook, v *wire.Value, detail string, mode facts.Mode) *wire.Value {
	var text wire.Value
	c.Frame.SetText(&text, detail)
	return c.CallHookWith(h, v, text, mode)
}

// CallHookWith is [Conv.CallHook] for a hook whose detail is more than a text.
func (c Conv) CallHookWith(h wire.Hook, v *wire.Value, detail wire.Value, mode facts.Mode) *wire.Value {
	c.ReleaseGIL()
	where := wire.Where{Text: c.Fn.where(c.Param)}
	if c.Param != nil {
		where.Argument = c.Param.Name
	}
	answer, err := c.Frame.CallHook(h, v, where, detail, mode)
	if err != nil {
		c.FailWith(err)
	}
	return answer
}

// StringBlock is the size of the blocks that short strings share, since allocating each costs more than converting it.
// It is small, because any of them keeps its whole block alive.
const StringBlock = 256

// IsShortString reports whether a value is a str that belongs in such a block.
func IsShortString(v *wire.Value) bool { return v.Kind == wire.KindStr && v.Count-1 < StringBlock/8 }

// TakeString copies a str or bytes into Go.
func (c Conv) TakeString(v *wire.Value) string {
	if v.Kind != wire.KindStr && v.Kind != wire.KindBytes {
		c.FailType("a str", v)
	}
	text := v.Bytes()
	if !IsShortString(v) {
		return string(text)
	}
	if len(text) > len(c.stringBuf) {
		c.stringBuf = make([]byte, StringBlock)
	}
	s := unsafe.String(&c.stringBuf[0], copy(c.stringBuf, text))
	c.stringBuf = c.stringBuf[len(text):]
	return s
}

// Directed returns what directives say of the value that is being given. They say nothing of what is written back.
func (c Conv) Directed() facts.Returns {
	if c.Param != nil {
		return facts.Returns{}
	}
	return c.Fn.Returns
}

package pycallback

import (
	"reflect"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// A Callback is a Python callable behind a Go func.
type Callback struct {
	Callable *capsule.Object
	name     string          // of its method to call, or ""
	whole    *Callback       // for a method, the callback of the object, which keeps that alive
	Fn       pycall.Function // stands for it in messages, with pycall.CallbackParams as parameters
	modes    facts.Modes
	Param    *facts.Param // that it was passed for
	noCopies uint32
	form     uint32                   // the facts.Form of its arrays. Atomic: each call that passes an object sets it
	Origin   *supervise.Supervisor    // of the call that it was passed to
	Caller   *pycall.Call             // that call, if the func cannot outlive it
	repeats  *repetition              // nil unless that call is one from Python
	context  *supervise.SharedContext // of that call, or nil

	movesData  bool         // it reads or writes a file, so Go must not pass over its failure
	reads      bool         // it reads a file
	hasLost    *atomic.Bool // a failure to move data, which no call could raise, has been reported for its object
	isReleased uint32       // atomic. It was part of a cycle, and its callable has gone
	isQuiet    bool         // it looks at no file that is being read ahead, other than its own
}

// Func converts a func, whose type has the given name. adapt builds one that calls a Python callable. If adapt is nil,
// only funcs that Go has made are accepted.
//
//go:noinline
func Func[F any](name string, modes facts.Modes, adapt func(*Callback) F) *pycall.Codec[F] {
	return &pycall.Codec[F]{
		FromPython: func(c pycall.Conv, v *wire.Value) (f F) {
			inGo := goFunc(c, v)
			if inGo.IsValid() && inGo.Type().AssignableTo(reflect.TypeFor[F]()) {
				reflect.ValueOf(&f).Elem().Set(inGo)
				return f
			}
			isGoFunc := v.Kind == wire.KindObject && inGo.Kind() == reflect.Func
			if isGoFunc && adapt != nil && !inGo.CanConvert(reflect.TypeFor[F]()) {
				c.Fail(core.Errorf(core.TypeError,
					"want a %s, got a Go %v; to convert between them, wrap it in a lambda", name, inGo.Type()))
			}
			switch {
			case v.Kind == wire.KindNone && (c.Param.Nilable || c.Param.AlwaysKept):
				return f
			case adapt == nil:
				c.FailType("a "+name+" that Go has made", v)
			case v.Kind != wire.KindCallable && v.Flags&wire.FlagCalls == 0:
				c.FailType("a callable", v)
			}
			if v.Flags&wire.FlagAsync != 0 {
				c.Fail(core.Errorf(core.TypeError, "Go cannot await an async function, so it would never run; "+
					"pass one that calls asyncio.run_coroutine_threadsafe(...).result()"))
			}
			return adapt(NewCallback(c, v, c.Param, modes))
		},
		ToPython: func(c pycall.Conv, f F, out *wire.Value) { pyobject.GiveValue(c, f, facts.OpaqueClass, out) },
	}
}

// goFunc returns the Go value that an argument stands for, if that may be a func.
func goFunc(c pycall.Conv, v *wire.Value) reflect.Value {
	if fn := pycall.FunctionOf(v); fn != nil {
		return reflect.ValueOf(fn.Func)
	}
	if v.Kind != wire.KindObject || v.Flags&wire.FlagSubclass != 0 {
		return reflect.Value{}
	}
	return reflect.Indirect(reflect.ValueOf(c.Object(v).Value))
}

// NewCallback returns the callback for an argument. p says how Go uses it, and above all whether Go keeps it.
func NewCallback(c pycall.Conv, v *wire.Value, p *facts.Param, modes facts.Modes) *Callback {
	cb := &Callback{
		Callable: wire.Borrow(v.Source),
		modes:    modes,
		Param:    p,
		form:     uint32(arrays.ArrayForm(c)),
		Origin:   c.Supervisor(),
	}
	cb.Fn.Label = c.Fn.Label + " callback '" + c.Param.Name + "'"
	cb.Fn.Params = pycall.CallbackParams
	if !p.Kept {
		cb.Caller, cb.noCopies = c.Call, c.Frame.NoCopies
		pycall.Closing(c.Call, cb.Callable)
		if c.Frame.Thread != 0 {
			cb.repeats = new(repetition)
			pycall.Closing(c.Call, cb.repeats)
		}
		return cb
	}
	cb.hasLost = new(atomic.Bool)
	if c.Policy.InCallback { // a callable has returned it, to a call that has its own supervisor
		cb.Origin = supervise.Ended
	} else if c.Own.ContextVars.Acquire() {
		cb.context = &c.Own.ContextVars
	}
	keepCallable(c, cb, v)
	return cb
}

// method returns a callback that calls a method of this one's object, which implements the given interface.
func (cb *Callback) method(iface, name string, modes facts.Modes) *Callback {
	m := *cb
	m.name = name
	m.whole = cb
	m.modes = modes
	m.Fn.Label = iface + "." + name + "()"
	if cb.Caller == nil {
		// An object that Go keeps may be passed to many calls, so the one that it first came with has no special part.
		m.Origin = supervise.Ended
	}
	return &m
}

package pycallback

import (
	"cmp"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// A Callback is a Python callable behind a Go func.
type Callback struct {
	Callable *capsule.Object
	name     string          // of its method to call, or ""
	whole    *Callback       // for a method, the one that keeps the object alive
	Fn       pycall.Function // stands for it in messages, with the two parameters below
	modes    facts.Modes
	Param    *facts.Param // that it was passed for
	noCopies uint32
	form     uint32                   // the facts.Form of its arrays; atomic, since each call that passes an object sets it anew
	Origin   *supervise.Supervisor    // of the call that it was passed to
	Caller   *pycall.Call             // that call, if the func cannot outlive it
	context  *supervise.SharedContext // of that call, or nil

	movesData  bool         // it reads or writes a file, so Go must not pass over its failure
	reads      bool         // it reads one
	hasLost    *atomic.Bool // of an object with such methods: a failure has been reported that no call could raise
	isReleased uint32       // atomic. It was part of a cycle, and its callable has gone
	isQuiet    bool         // it looks at no file that is being read ahead, other than its own
}

// Func converts a func, whose type has the given name. adapt, if it is not nil, builds one that calls a Python callable.
func Func[F any](name string, modes facts.Modes, adapt func(*Callback) F) *pycall.Codec[F] {
	return &pycall.Codec[F]{
		FromPython: func(c pycall.Conv, v *wire.Value) (f F) {
			if inGo := goFunc(c, v); inGo.IsValid() && inGo.Type().AssignableTo(reflect.TypeFor[F]()) {
				reflect.ValueOf(&f).Elem().Set(inGo)
				return f
			} else if v.Kind == wire.KindObject && inGo.Kind() == reflect.Func && adapt != nil && !inGo.CanConvert(reflect.TypeFor[F]()) {
				c.Fail(core.Errorf(core.TypeError, "want a %s, got a Go %v; to convert between them, wrap it in a lambda", name, inGo.Type()))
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

// NewCallback returns an argument as one, to which Go does what p says.
func NewCallback(c pycall.Conv, v *wire.Value, p *facts.Param, modes facts.Modes) *Callback {
	cb := &Callback{Callable: wire.Borrow(v.Source), modes: modes, Param: p, form: uint32(arrays.ArrayForm(c)), Origin: c.Supervisor()}
	cb.Fn.Label, cb.Fn.Params = c.Fn.Label+" callback '"+c.Param.Name+"'", pycall.CallbackParams
	if !p.Kept {
		cb.Caller, cb.noCopies = c.Call, c.Frame.NoCopies
		pycall.Closing(c.Call, cb.Callable)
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
	m.name, m.whole, m.modes, m.Fn.Label = name, cb, modes, iface+"."+name+"()"
	if cb.Caller == nil {
		// An object that Go keeps may be passed to many calls, so the one that it first came with has no special part.
		m.Origin = supervise.Ended
	}
	return &m
}

// An invocation is what one callback needs. Making that takes as long as a short callback, so a few are kept.
type invocation struct {
	python wire.PythonCall
	call   *callbackCall // nil unless nothing refers to it
}

// A callbackCall is the Call of a callback, with the policy under which its arguments are given.
type callbackCall struct {
	pycall.Call
	policy pycall.Policy
}

var invocations struct {
	sync.Mutex
	spare []*invocation
}

func newInvocation() *invocation {
	invocations.Lock()
	defer invocations.Unlock()
	last := len(invocations.spare) - 1
	if last < 0 {
		return &invocation{python: wire.NewPythonCall()}
	}
	in := invocations.spare[last]
	invocations.spare = invocations.spare[:last]
	return in
}

func (in *invocation) recycle() {
	const most = 64
	invocations.Lock()
	isSurplus := len(invocations.spare) == most
	if !isSurplus {
		invocations.spare = append(invocations.spare, in)
	}
	if invocations.Unlock(); isSurplus {
		in.python.Free()
	}
}

// InvokeFor makes one callback, for the call that caller supervises. give passes its n arguments, and take, unless it is
// nil, reads its results.
func (cb *Callback) InvokeFor(caller *supervise.Supervisor, n int, give, take func(pycall.Conv)) (interrupted bool, failure error) {
	g := goroutine.Current()
	role := g.Role()
	defer g.Assume(role)
	g.Assume(caller.RoleInside(role))
	defer runtime.KeepAlive(cb)

	in := newInvocation()
	python, call := &in.python, in.call
	in.call = nil
	if call == nil {
		call = new(callbackCall)
	}
	c := cb.start(python, call, caller)
	failure = failures.CatchPanic(func() {
		if caller.BeforeCallback != nil && !cb.isQuiet {
			c.Check(caller.BeforeCallback())
		}
		c.Tuple(n)
		if n > 0 {
			give(c)
		}
		if c.Frame.Form == facts.ListForm {
			arrays.ListArrays(c, &c.Frame.Result)
		}
		if err := cb.run(python, g.Role(), caller, c.Policy.Origin); err != nil {
			failures.AbortCall(pyobject.Recognise(c.WithParam(&c.Fn.Params[pycall.ResultParam]), err))
		}
		if take != nil {
			take(c.WithParam(&c.Fn.Params[pycall.ResultParam]))
		}
	})

	if failure == nil && c.IsClean() {
		call.Fn, call.policy = nil, pycall.Policy{}
		in.call = call
		in.recycle()
		return false, nil
	}
	interrupted = python.Interrupted()
	failure = c.FinishCallback(failure)
	python.End()
	in.recycle()
	return interrupted, failure
}

// start readies a frame and a Call for the callback, and returns the context of its arguments.
func (cb *Callback) start(python *wire.PythonCall, call *callbackCall, caller *supervise.Supervisor) pycall.Conv {
	f := python.Start(cb.Callable, cb.Fn.Label, cb.name, cb.modes)
	f.NoCopies = cb.noCopies
	f.Form = facts.Form(atomic.LoadUint32(&cmp.Or(cb.whole, cb).form))
	if !caller.HasEnded() {
		f.Depth = caller.Depth
	}
	call.Frame, call.Fn = f, &cb.Fn
	call.policy = pycall.Policy{
		MustCopy:   !cb.Param.FreshArgs,
		Reuse:      &cb.Param.Reuse,
		InCallback: true,
		Caller:     cb.Caller,
		Origin:     objlock.Of(&caller.Crew),
	}
	return call.ForResult().WithPolicy(&call.policy)
}

// run runs the callable: on the caller's thread if this goroutine leads a call, and otherwise here, in a copy of the
// caller's context variables.
func (cb *Callback) run(python *wire.PythonCall, role goroutine.Role, caller *supervise.Supervisor, ticket *objlock.Request) error {
	if cb.reads && ticket != nil {
		ticket.BeginRead()
		defer ticket.EndRead()
	}
	if role.Leads && role.Host == nil {
		return python.Run(0)
	}
	if role.Host != nil {
		if isHosted, err := runOn(role.Host, role.Chain, python); isHosted {
			return err
		}
	}
	for _, context := range [...]*supervise.SharedContext{&caller.ContextVars, cb.context} {
		if context != nil && context.Acquire() {
			defer context.Release()
			return python.Run(context.Object)
		}
	}
	return python.Run(0)
}

func runOn(host *goroutine.Host, chain *goroutine.Chain, python *wire.PythonCall) (isHosted bool, err error) {
	isHosted = host.Run(func() {
		g := goroutine.Current()
		role := g.Role()
		defer g.Assume(role)
		hosting := role
		hosting.Chain = chain
		g.Assume(hosting)
		err = python.Run(0)
	})
	return isHosted, err
}

// Result returns result i of the n that a callable returned.
func Result[T any](c pycall.Conv, k *pycall.Codec[T], i, n int) T {
	v := c.Arg(0)
	if n > 1 {
		if !v.IsSequence() || int(v.Count) != n {
			c.FailType("a tuple of the Go func's results", v)
		}
		v = &v.Items()[i]
	}
	return k.FromPython(c, v)
}

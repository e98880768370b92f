package pycallback

import (
	"cmp"
	"runtime"
	"sync/atomic"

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

// InvokeFor calls the callable once, for the call that caller supervises. give passes its n arguments, and take, unless
// it is nil, reads its results. interrupted says that the failure is an interrupt, such as KeyboardInterrupt.
func (cb *Callback) InvokeFor(
	caller *supervise.Supervisor, n int, give, take func(pycall.Conv),
) (interrupted bool, failure error) {
	g := goroutine.Current()
	role := g.Role()
	defer g.Assume(role)
	g.Assume(caller.RoleInside(role))
	defer runtime.KeepAlive(cb)

	in := newInvocation()
	c := cb.start(in, caller)
	failure = failures.CatchPanic(func() {
		if caller.BeforeCallback != nil && !cb.isQuiet {
			c.Check(caller.BeforeCallback())
		}
		giveArguments(c, n, give)
		takeResults(c, cb.run(&in.python, g.Role(), caller, c.Policy.Origin), take)
	})
	if failure == nil && c.IsClean() {
		in.recycle()
		return false, nil
	}
	return in.finish(failure)
}

func giveArguments(c pycall.Conv, n int, give func(pycall.Conv)) {
	c.Tuple(n)
	if n > 0 {
		give(c)
	}
	if c.Frame.Form == facts.ListForm {
		arrays.ListArrays(c, &c.Frame.Result)
	}
}

// takeResults ends the callback if the callable has raised.
func takeResults(c pycall.Conv, raised error, take func(pycall.Conv)) {
	c = c.WithParam(&c.Fn.Params[pycall.ResultParam])
	if raised != nil {
		failures.AbortCall(pyobject.Recognise(c, raised))
	}
	if take != nil {
		take(c)
	}
}

// start readies a frame and a Call for the callback, and returns the context of its arguments.
func (cb *Callback) start(in *invocation, caller *supervise.Supervisor) pycall.Conv {
	if in.call == nil {
		in.call = new(callbackCall)
	}
	call := in.call
	f := in.python.Start(cb.Callable, cb.Fn.Label, cb.name, cb.modes)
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
	return call.conv()
}

// run runs the callable: on the caller's thread if this goroutine leads a call, and otherwise here, in a copy of the
// caller's context variables.
func (cb *Callback) run(
	python *wire.PythonCall, role goroutine.Role, caller *supervise.Supervisor, request *objlock.Request,
) error {
	if cb.reads && request != nil {
		request.BeginRead()
		defer request.EndRead()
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

// runOn has a host's thread run the callable inside a chain of calls. isHosted is false if no thread was waiting to.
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

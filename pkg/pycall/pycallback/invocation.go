package pycallback

import (
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An invocation is what one call of a callable needs. Making one takes as long as a short callback does, so a few are
// kept for reuse.
type invocation struct {
	python wire.PythonCall
	call   *callbackCall // of an earlier callback, if nothing else refers to it; otherwise nil
}

// A callbackCall is the Call of a callback, with the policy under which its arguments are given.
type callbackCall struct {
	pycall.Call
	policy pycall.Policy
}

func (call *callbackCall) conv() pycall.Conv { return call.ForResult().WithPolicy(&call.policy) }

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

// finish ends a callback that has failed, or has left something to undo. Others may then refer to its Call.
func (in *invocation) finish(failure error) (interrupted bool, _ error) {
	call := in.call
	in.call = nil
	interrupted = in.python.Interrupted()
	failure = call.FinishCallback(failure)
	in.python.End()
	in.recycle()
	return interrupted, failure
}

func (in *invocation) recycle() {
	const most = 64
	if in.call != nil {
		in.call.Fn, in.call.policy = nil, pycall.Policy{}
	}
	invocations.Lock()
	isSurplus := len(invocations.spare) == most
	if !isSurplus {
		invocations.spare = append(invocations.spare, in)
	}
	invocations.Unlock()
	if isSurplus {
		in.python.Free()
	}
}

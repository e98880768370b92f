package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file locks the objects and the package variables that a call uses, for as long as it runs.

// lockObjects waits until the call may use its objects and package variables.
func lockObjects(c *Call) {
	c.ensureLeader()
	request := newRequest(c)
	if len(request.Uses) == 0 && c.Fn.ResultsShare == 0 {
		request.Chain = nil
		c.spareRequest = request
		return
	}
	if mutex := guardingMutex(c); mutex != nil {
		c.ReleaseGIL()
		lockWithMutex(c, mutex, request)
	} else {
		c.Lock(request)
	}
}

// newRequest returns a request for those.
func newRequest(c *Call) *objlock.Request {
	request := c.spareRequest
	c.spareRequest = nil
	if request == nil {
		request = new(objlock.Request)
	}
	request.Chain = &c.Own.Root
	request.Uses = append(request.Uses, c.Fn.variables...)
	for i := range c.Fn.Params {
		if c.Fn.Params[i].Access.Mode != 0 || c.Frame.HasParts != 0 {
			addObjects(c.ForArg(i), request, c.Arg(i))
		}
	}
	return request
}

// addObjects adds the objects in an argument to a request.
func addObjects(c Conv, request *objlock.Request, v *wire.Value) {
	if v.Kind == wire.KindObject {
		switch o := c.LookUp(v); {
		case v.Flags&wire.FlagLocksAround != 0:
			usePart(c, request, v, o.Part)
		case c.Param.Access.Mode != 0:
			request.Add(o.Lockable(), &c.Param.Access)
		}
		return
	}
	items := v.Items()
	for i := range items {
		addObjects(c, request, &items[i])
	}
}

// Lock makes a request the call's own, and waits until it is granted.
func (c *Call) Lock(request *objlock.Request) {
	c.own(request)
	if c.Frame.HasGIL != 0 && request.TryAcquire() {
		return
	}
	c.ReleaseGIL()
	c.acquire(request)
}

func (c *Call) own(request *objlock.Request) {
	request.Function = &c.Fn.Function
	request.Thread = c.Frame.Thread
	c.Request = request
}

// acquire waits until a request is granted, unless a signal handler raises or the wait could never end.
func (c *Call) acquire(request *objlock.Request) {
	var interrupt error
	err := request.Acquire(func() bool {
		interrupt = c.CheckSignals()
		return interrupt == nil
	})
	if interrupt != nil {
		c.FailWith(interrupt)
	}
	if err != nil {
		c.ForResult().Fail(err)
	}
}

// unlockObjects releases all that the call has locked.
func unlockObjects(c *Call) {
	if c.unlockMutex != nil {
		c.unlockMutex()
		c.mutex, c.unlockMutex = nil, nil
	}
	c.Request.Release()
	if c.Request.TryReset() {
		c.spareRequest = c.Request
	}
	c.Request = nil
}

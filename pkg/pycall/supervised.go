package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Goroutines that a call leaves running are taken to serve its objects. If one of them dies, a later call on those
// objects may be waiting for it.

// eachObject visits the arguments that are objects, and those in lists.
func (c *Call) eachObject(visit func(v *wire.Value, o *handles.Object)) {
	for i := range int(c.Frame.Arity) {
		c.Arg(i).Each(wire.KindObject, func(v *wire.Value) bool {
			if o := handles.Handle(v.Word).Object(); o != nil {
				visit(v, o)
			}
			return true
		})
	}
}

// noteBackground notes the call's crew on each object among its arguments and results.
func noteBackground(c *Call) {
	crew := &c.Own.Crew
	c.eachObject(func(_ *wire.Value, o *handles.Object) { o.AddBackground(crew) })
	results := []wire.Value{c.Frame.Result}
	if c.Frame.Result.Kind == wire.KindTuple {
		results = c.Frame.Result.Items()
	}
	for _, v := range results {
		if v.Kind == wire.KindObject {
			handles.Handle(v.Reference().Owner.Ref).Object().AddBackground(crew)
		}
	}
}

// Supervisor returns the call's supervisor, and marks it as used, so that it will not serve another call.
func (c *Call) Supervisor() *supervise.Supervisor {
	if c.Own == nil { // in a callback
		c.Own = supervise.New(nil)
	}
	c.Own.Use()
	return c.Own
}

// retire separates a call that has returned from its supervisor, which goroutines and leases may still need.
func retire(c *Call, succeeded bool) {
	s := c.Own
	if succeeded && s.HasMembers() {
		noteBackground(c)
	}
	if succeeded && s.HasLeases() {
		leaseToObjects(c)
	}
	c.Own = nil
	s.Outlive(c.Frame)
}

// leaseToObjects gives a lease to each object among the results, since it may use the context as the iterators do.
func leaseToObjects(c *Call) {
	c.Frame.Result.Each(wire.KindObject, func(v *wire.Value) bool {
		if given := v.Reference(); given.Class != facts.IteratorClass && given.IsPart == 0 {
			handles.Handle(given.Owner.Ref).Object().OnFree = c.Own.LeaseToObject().End
		}
		return true
	})
}

// running is a Call as its supervisor sees it.
type running struct{ *Call }

func (c running) Label() string { return c.Fn.Label }

func (c running) LockRequest() *objlock.Request { return c.Request }

func (c running) BackgroundCrews() (found []*goroutine.Crew) {
	c.eachObject(func(_ *wire.Value, o *handles.Object) { found = append(found, o.Crews()...) })
	return found
}

// StopWithCall arranges to stop an argument that Go reads from, such as an iterator, once Go has done with it. That is
// when the call returns, unless Go keeps the argument. Then it is when the call's last lease goes out of use, if it has
// any.
func StopWithCall(c Conv, stop func()) {
	if !c.Param.Kept {
		c.DeferWriteBack(stop)
		return
	}
	c.Supervisor().StopWithLeases(stop)
}

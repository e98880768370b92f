package pycall

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
)

// Goroutines that a call leaves running are taken to serve its objects. If one of them dies, a later call on those objects
// may be waiting for it.

// eachObject visits the arguments that are objects, and those in lists.
func (c *Call) eachObject(visit func(v *value, o *object)) {
	for i := range int(c.frame.arity) {
		c.arg(i).each(kindObject, func(v *value) bool {
			if o := handle(v.word).object(); o != nil {
				visit(v, o)
			}
			return true
		})
	}
}

// leaveServants tells the call's arguments and results of its crew.
func (c *Call) leaveServants() {
	crew := &c.own.Crew
	c.eachObject(func(_ *value, o *object) { o.addServant(crew) })
	results := []value{c.frame.result}
	if c.frame.result.kind == kindTuple {
		results = c.frame.result.items()
	}
	for _, v := range results {
		if v.kind == kindObject {
			handle(v.reference().owner.Ref).object().addServant(crew)
		}
	}
}

// servantsKept bounds the cost of an object that starts a lasting goroutine in each call. The first are most often its own.
const servantsKept = 16

func (o *object) addServant(crew *goroutine.Crew) {
	for isStored := false; !isStored; {
		old := o.servants.Load()
		all := slices.DeleteFunc(slices.Clone(o.crews()), func(other *goroutine.Crew) bool { return !other.HasMembers() && !other.HasLost() })
		all = append(all[:min(len(all), servantsKept-1)], crew)
		isStored = o.servants.CompareAndSwap(old, &all)
	}
}

func (o *object) crews() []*goroutine.Crew {
	if all := o.servants.Load(); all != nil {
		return *all
	}
	return nil
}

// Servants returns the crews that serve the call's objects.
func (s *supervisor) Servants() []*goroutine.Crew {
	if s.call == nil {
		return nil
	}
	return s.call.servants()
}

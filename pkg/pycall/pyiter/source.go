package pyiter

import (
	"iter"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A source is a sequence or a channel that a call has returned.
type source struct {
	fn         *pycall.Function      // that returned it
	supervisor *supervise.Supervisor // of that call, whose goroutines the producer joins
	uses       []objlock.Use         // the objects of the call, which each step uses again
	stepped    *steppedArguments     // nil if the call has none

	form facts.Form // of the arrays that it yields

	runsAhead bool // each of its items is a batch

	restarts bool            // it is a sequence, which each iterator runs from its start
	inGo     reflect.Value   // the channel or the func, if Go can take that back as it is
	bind     func(*iterator) // sets the run and the item of an iterator over it
}

// newSource returns a source whose items the reader converts with give. The channel that items gets is closed when the
// iterator is to stop.
func newSource[T any](
	c pycall.Conv, give func(pycall.Conv, T, *wire.Value), items func(stop <-chan struct{}) iter.Seq[T],
) *source {
	src := &source{fn: c.Fn, supervisor: c.Supervisor(), form: arrays.ArrayForm(c)}
	mayChange := !isScalar[T]()
	src.bind = func(it *iterator) {
		var offered T
		it.item = func(c pycall.Conv, out *wire.Value) {
			item := offered
			if mayChange {
				c = c.WithPolicy(&pycall.Policy{
					MustCopy: !c.Fn.FreshYields,
					Reuse:    &c.Fn.Reuse,
					Origin:   c.Request,
					Edits:    &it.edits,
				})
				offered = *new(T) // so that it is garbage once Python drops it
			}
			give(c, item, out)
		}
		it.run = func() {
			defer func() { offered = *new(T) }()
			<-it.resume
			goroutine.Current().SetAway(false)
			items(it.life.Done())(func(x T) (goesOn bool) {
				g := goroutine.Current()
				defer g.SetAway(g.SetAway(true))
				offered = x
				goesOn = it.offer()
				if !goesOn {
					it.unwinding.Store(true)
				}
				return goesOn
			})
		}
	}
	return src
}

// isScalar reports whether Go cannot change a T after it has yielded it.
func isScalar[T any]() bool { return reflection.IsScalarType(reflect.TypeFor[T]()) }

// inheritLocks makes each step wait for the objects that the call used.
func (src *source) inheritLocks(c pycall.Conv) {
	if c.Request != nil {
		src.uses = slices.Clone(c.Request.Uses) // the request may be reused
	}
}

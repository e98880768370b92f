package pyiter

import (
	"cmp"
	"context"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A source is a sequence or a channel that a call has returned.
type source struct {
	fn         *pycall.Function      // that returned it
	supervisor *supervise.Supervisor // of callables, on any goroutine of the call or of the sequence
	uses       []objlock.Use         // the objects of the call, which each step uses again
	stepped    *steppedArguments     // or nil

	form facts.Form // of the arrays that it yields

	restarts bool            // it is a sequence, which each iterator runs from its start
	inGo     reflect.Value   // the channel or the func, if Go can take that back as it is
	bind     func(*iterator) // sets the run and the item of an iterator over it
}

// An iterator runs a source on its own goroutine, one step for each next(). The goroutine waits
// inside yield while its value is converted, so a buffer that it reuses is copied in time.
type iterator struct {
	*source
	handles.Stoppable

	run   func()
	lease *supervise.Lease

	turn       chan struct{} // holds a token while no next() runs
	started    atomic.Bool
	spinPolicy goroutine.SpinPolicy // guarded by turn
	resume     chan bool            // asks for a step, and says whether to spin for the next
	steps      chan step
	handoff    *goroutine.SpinHandoff // stands in for those two while both sides spin
	host       *goroutine.Host        // the thread of a next() that waits
	taken      int                    // how many steps. Guarded by turn
	edits      []func()               // store what Python has written to its copy of the last item. Guarded by turn
	item       step                   // gives the one that the sequence has offered
	life       context.Context        // ends when the sequence is to stop
	signalStop func()
	done       chan struct{}
	unwinding  atomic.Bool // yield has returned false
	cutShort   atomic.Bool // by the interpreter's exit

	// For a reader that may give up waiting: see prepare.go.
	prepared  atomic.Pointer[step] // taken from the sequence, but not yet given to Python
	mu        sync.Mutex
	preparing chan struct{} // guarded by mu; nil unless a goroutine is at it
}

var iterators = pycall.Receiver[*iterator]("an iterator")

// A step gives one value, or fails. The nil step ends the sequence.
type step func(c pycall.Conv, out *wire.Value)

// A cell has the item in the baton's cache line, so that the two cross between cores together. Its size is one that the
// runtime aligns, if the item is small.
type cell[T any] struct {
	goroutine.SpinHandoff
	item T
	_    [232]byte
}

// stopWait bounds how long dropping an iterator waits for its goroutine's deferred calls.
const stopWait = time.Second

// isScalar reports whether Go cannot change a T after it has yielded it.
func isScalar[T any]() bool { return reflection.IsScalarType(reflect.TypeFor[T]()) }

// newSource returns one whose items the reader converts with give. items is told when its iterator is to stop.
func newSource[T any](c pycall.Conv, give func(pycall.Conv, T, *wire.Value), items func(stop <-chan struct{}) iter.Seq[T]) *source {
	src, mayChange := &source{fn: c.Fn, supervisor: c.Supervisor(), form: arrays.ArrayForm(c)}, !isScalar[T]()
	src.bind = func(it *iterator) {
		shared := new(cell[T])
		it.handoff = &shared.SpinHandoff
		it.item = func(c pycall.Conv, out *wire.Value) {
			item := shared.item
			if mayChange {
				c = c.WithPolicy(&pycall.Policy{MustCopy: !c.Fn.FreshYields, Reuse: &c.Fn.Reuse, Origin: c.Request, Edits: &it.edits})
				shared.item = *new(T) // so that it is garbage once Python drops it
			}
			give(c, item, out)
		}
		it.run = func() {
			defer func() { shared.item = *new(T) }()
			spins := <-it.resume
			goroutine.Current().SetAway(false)
			items(it.life.Done())(func(x T) (goesOn bool) {
				g := goroutine.Current()
				defer g.SetAway(g.SetAway(true))
				shared.item = x
				spins, goesOn = it.offer(spins)
				if !goesOn {
					it.unwinding.Store(true)
				}
				return goesOn
			})
		}
	}
	return src
}

// inheritLocks makes each step wait for the objects that the call used.
func (src *source) inheritLocks(c pycall.Conv) {
	if c.Request != nil {
		src.uses = slices.Clone(c.Request.Uses) // the ticket may be reused
	}
}

func giveIterator(c pycall.Conv, src *source, out *wire.Value) {
	life, end := context.WithCancel(context.Background())
	it := &iterator{
		source: src, lease: src.supervisor.LeaseToIterator(), life: life, host: goroutine.NewHost(),
		turn: make(chan struct{}, 1), resume: make(chan bool, 1), steps: make(chan step, 1), done: make(chan struct{}),
	}
	it.signalStop = func() {
		end()
		it.lease.StopUsing()
	}
	it.Stoppable.Stop = it.stop
	src.bind(it)
	it.turn <- struct{}{}
	c.GiveHandle(it, false, facts.IteratorClass, out)
	out.Reference().MustClose = src.stepped != nil
}

func (it *iterator) isStopped() bool { return it.life.Err() != nil }

// tryTurn takes the turn unless that would mean waiting, and reports whether it did.
func (it *iterator) tryTurn() bool {
	select {
	case <-it.turn:
		return true
	default:
		return false
	}
}

func (it *iterator) produce() {
	var failure error
	defer func() {
		it.noteProducing(false)
		close(it.done)
		if failure != nil {
			it.send(func(c pycall.Conv, _ *wire.Value) {
				c.InFunction = true
				failures.AbortCall(failure)
			})
		}
		close(it.steps)
		it.handoff.End()
	}()
	if it.stepped != nil {
		if !it.stepped.users.Acquire() {
			return // it was stopped before it began
		}
		defer it.stepped.release()
	}
	failure = pycall.Lead(goroutine.Role{Crew: &it.supervisor.Crew, Host: it.host, Leads: true, Away: true}, it.run)
	it.supervisor.Settle()
}

func (it *iterator) send(s step) bool {
	select {
	case it.steps <- s: // as a rule, and much sooner than a choice of two
		return true
	default:
	}
	select {
	case it.steps <- s:
		return true
	case <-it.life.Done():
		return false
	}
}

// offer gives the reader the item, and waits until it asks for another.
func (it *iterator) offer(spin bool) (spinsNext, goesOn bool) {
	if !it.handoff.Offer(spin) {
		if !it.send(it.item) {
			return false, false
		} else if spin {
			runtime.Gosched() // the reader is queued behind this goroutine
		}
	}
	if spin {
		if asked, spinsNext := it.handoff.AwaitRequest(); asked {
			return spinsNext, true
		}
	}
	select {
	case spinsNext = <-it.resume:
		return spinsNext, true
	case <-it.life.Done():
	}
	// A value that was taken is being read until the turn is over, whatever else happens.
	select {
	case <-it.resume:
	case token := <-it.turn:
		it.turn <- token
	}
	return false, false
}

// request asks the sequence for a step, and reports whether its item has come already. If not, the step comes through steps.
func (it *iterator) request(spin bool) (offered bool) {
	if it.edits != nil {
		it.storeEdits()
	}
	taken := it.handoff.Request(spin)
	if !taken {
		select {
		case it.resume <- spin:
		default: // the sequence is over
		}
	}
	if !it.started.Load() {
		it.started.Store(true)
		it.noteProducing(true)
		go it.produce() // its call has returned, so it has only copies of the arguments
	}
	return taken && spin && it.handoff.AwaitOffer(it.host)
}

// storeEdits needs the turn, and a sequence that is still waiting in its yield.
func (it *iterator) storeEdits() {
	for _, store := range slices.Backward(it.edits) {
		store()
	}
	it.edits = nil
}

// advance runs the sequence up to its next step, unless that has been done.
func (it *iterator) advance(c pycall.Conv) (s step, interrupt error) {
	if it.prepared.Load() != nil {
		return *it.prepared.Swap(nil), nil
	}
	var host *goroutine.Host
	if c.Frame.Context != 0 { // otherwise Go has no callable
		host = it.host
	}
	host.Arrive()
	defer host.Leave()
	if it.request(it.spinPolicy.ShouldSpin()) {
		return it.item, nil
	}
	return pycall.AwaitUnless(c.Call, it.steps, nil, host)
}

// next gives a tuple of the next value, or None at the end.
func (it *iterator) next(c pycall.Conv) {
	// Threads take turns, but a callable that a sequence calls would be waiting for itself.
	if len(it.turn) == 0 && c.Own.Root.Outer.Has(&it.supervisor.Crew) {
		c.Fail(core.Errorf(core.ValueError, "the iterator is already running"))
	}
	if cancelled := c.OuterContext().Done(); cancelled != nil {
		it.nextUnless(c, cancelled)
		return
	}
	if _, interrupt := pycall.Await(c.Call, it.turn); interrupt != nil {
		failures.AbortCall(interrupt)
	}
	it.giveStep(c)
}

// giveStep does the work of next, and ends the turn that its caller has taken.
func (it *iterator) giveStep(c pycall.Conv) {
	defer func() { it.turn <- struct{}{} }()
	if it.isStopped() {
		it.giveEnd(c)
		return
	}
	c.Fn, c.Frame.Form = it.fn, it.form
	if len(it.uses) > 0 {
		c.Lock(it.newRequest(c.Own.Root.Outer))
		supervise.RefuseBrokenUses(c.Request.Uses, c.Fn.Label)
	} else if c.Frame.Context != 0 {
		it.supervisor.StepInside(c.Own.Root.Outer)
	}
	it.taken++
	args := it.stepped.read(c, it.taken)
	if args != nil && it.prepared.Load() == nil {
		beforeStep(c, args)
	}
	s, interrupt := it.advance(c)
	if s == nil && interrupt == nil {
		args = it.stepped.read(c, everyArgument)
	}
	if args != nil && interrupt == nil {
		afterStep(c, args)
	}
	if failure := cmp.Or(interrupt, failures.RaisedAgain(it.supervisor.Pending(false))); failure != nil {
		c.InFunction = interrupt == nil
		it.signalStop()
		failures.AbortCall(failure)
	}
	unreported := it.supervisor.TakeUnreported()
	if s != nil {
		s(c, &c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 1)[0]) // which may be Go's report of it
	}
	if s == nil || unreported != nil {
		it.signalStop()
	}
	if unreported != nil {
		failures.AbortCall(unreported)
	}
	if s == nil {
		it.giveEnd(c)
	}
}

// giveEnd gives None, unless that would let a daemon thread take the interpreter's exit for the end of its items.
func (it *iterator) giveEnd(c pycall.Conv) {
	if it.cutShort.Load() {
		c.Fail(core.Errorf("SystemExit", "the interpreter is exiting"))
	}
}

// newRequest returns the place of such a step in the queue for the source's objects.
func (it *iterator) newRequest(outer *goroutine.Chain) *objlock.Request {
	return objlock.Sharing(&it.fn.Function, it.uses, it.supervisor.StepInside(outer))
}

// stop ends the sequence, and gives its goroutine a moment to finish.
func (it *iterator) stop() {
	deadline := time.Now().Add(stopWait)
	if !it.stopLocked(goroutine.Current().Role().Chain, func() bool { return time.Now().Before(deadline) }) {
		go it.stopLocked(nil, func() bool { return true })
	}
}

// stopLocked reports false if it did not get its turn. What the sequence defers may use its objects.
func (it *iterator) stopLocked(outer *goroutine.Chain, keepWaiting func() bool) bool {
	// A step that is running has a ticket already.
	if len(it.uses) > 0 && len(it.turn) > 0 && it.started.Load() && !it.isStopped() {
		t := it.newRequest(outer)
		defer t.Release()
		if t.Acquire(keepWaiting) != nil {
			return false
		}
	}
	defer it.lease.End()
	if it.tryTurn() {
		if !it.isStopped() {
			it.storeEdits()
		}
		it.turn <- struct{}{}
	}
	it.signalStop()
	timeout := time.NewTimer(stopWait)
	defer timeout.Stop()
	select {
	case <-it.turn:
	case <-timeout.C:
		return true
	}
	it.turn <- struct{}{}
	if it.started.Load() {
		select {
		case <-it.done:
		case <-timeout.C:
		}
	}
	return true
}

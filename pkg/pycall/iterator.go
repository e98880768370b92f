package pycall

import (
	"cmp"
	"context"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An iterator runs a sequence on its own goroutine, one step for each next(). The goroutine waits
// inside yield while its value is converted, so a buffer that it reuses is copied in time.
type iterator struct {
	fn         *Function // that returned it
	run        func()
	supervisor *supervisor   // of callables, on any goroutine of the call or of the sequence
	channel    reflect.Value // that it receives from, if any
	uses       []turns.Use   // the objects of the call, which each step uses again

	turn       chan struct{} // holds a token while no next() runs
	started    bool          // guarded by turn, as is pace
	pace       goroutine.Pace
	resume     chan bool // asks for a step, and says whether to spin for the next
	steps      chan step
	baton      *goroutine.Baton // stands in for those two while both sides spin
	item       step             // gives the one that the sequence has offered
	life       context.Context  // ends when the sequence is to stop
	signalStop func()
	done       chan struct{}
}

// A step gives one value, or fails. The nil step ends the sequence.
type step func(c *Call, out *value)

// A cell has the item in the baton's cache line, so that the two cross between cores together. Its size is one that the
// runtime aligns, if the item is small.
type cell[T any] struct {
	goroutine.Baton
	item T
	_    [232]byte
}

// stopWait bounds how long dropping an iterator waits for its goroutine's deferred calls.
const stopWait = time.Second

// Seq converts an iter.Seq. C reads the items of an argument in the given mode.
func Seq[S ~func(func(T) bool), T any](mode facts.Mode, elem *Codec[T]) *Codec[S] {
	return &Codec[S]{
		take: func(c *Call, v *value) S {
			return ranging(c, v, mode, func(c *Call, item *value) func(func(T) bool) bool {
				x := elem.take(c, item)
				return func(yield func(T) bool) bool { return yield(x) }
			}, nil)
		},
		give: func(c *Call, seq S, out *value) {
			if seq != nil {
				giveIterator(c, out, elem.give, func(yield func(T) bool) {
					seq(func(x T) bool { return yield(x) || discard(x) })
				})
			}
		},
	}
}

// SeqOrError converts an iter.Seq2 of values and errors. An error is what next() raises.
func SeqOrError[S ~func(func(T, error) bool), T any](mode facts.Mode, elem *Codec[T]) *Codec[S] {
	return seq2[S](mode,
		func(c *Call, item *value) (T, error) { return elem.take(c, item), nil },
		func(c *Call, x T, err error, out *value) {
			c.Check(err)
			elem.give(c, x, out)
		},
		func(yield func(T, error) bool, err error) { yield(*new(T), err) })
}

// SeqOfPairs converts any other iter.Seq2, as tuples.
func SeqOfPairs[S ~func(func(K, V) bool), K, V any](mode facts.Mode, key *Codec[K], elem *Codec[V]) *Codec[S] {
	return seq2[S](mode,
		func(c *Call, item *value) (K, V) {
			if !item.isSequence() || item.count != 2 {
				c.failType("a pair", item)
			}
			return key.take(c, &item.items()[0]), elem.take(c, &item.items()[1])
		},
		func(c *Call, k K, x V, out *value) {
			pair := c.frame.sequence(out, kindTuple, 2)
			key.give(c, k, &pair[0])
			elem.give(c, x, &pair[1])
		}, nil)
}

type pair[K, V any] struct {
	key   K
	value V
}

func seq2[S ~func(func(K, V) bool), K, V any](
	mode facts.Mode, take func(*Call, *value) (K, V), give func(*Call, K, V, *value), onError func(func(K, V) bool, error),
) *Codec[S] {
	givePair := func(c *Call, p pair[K, V], out *value) { give(c, p.key, p.value, out) }
	return &Codec[S]{
		take: func(c *Call, v *value) S {
			return ranging(c, v, mode, func(c *Call, item *value) func(func(K, V) bool) bool {
				k, x := take(c, item)
				return func(yield func(K, V) bool) bool { return yield(k, x) }
			}, onError)
		},
		give: func(c *Call, seq S, out *value) {
			if seq != nil {
				giveIterator(c, out, givePair, func(yield func(pair[K, V]) bool) {
					seq(func(k K, x V) bool { return yield(pair[K, V]{k, x}) || discard(k, x) })
				})
			}
		},
	}
}

// discard closes the tensors that a stopped sequence has given away, and returns false.
func discard(values ...any) bool {
	for _, x := range values {
		if t, ok := x.(*dlpack.Tensor); ok && t != nil {
			t.Close()
		}
	}
	return false
}

// giveIterator gives a sequence, whose items the reader converts with give.
func giveIterator[T any](c *Call, out *value, give func(*Call, T, *value), seq iter.Seq[T]) *iterator {
	it, shared := c.newIterator(), new(cell[T])
	it.baton = &shared.Baton
	kind := reflect.TypeFor[T]().Kind()
	isScalar := kind <= reflect.Complex128 || kind == reflect.String
	it.item = func(c *Call, out *value) {
		if !isScalar {
			r := c.extra()
			r.copyOut, r.reuse, r.origin = !c.fn.Fresh, &c.fn.Reuse, c.ticket
		}
		give(c, shared.item, out)
	}
	it.run = func() {
		defer func() { shared.item = *new(T) }()
		spins := <-it.resume
		seq(func(x T) (goesOn bool) {
			shared.item = x
			spins, goesOn = it.offer(spins)
			return goesOn
		})
	}
	c.giveHandle(it, false, facts.IteratorClass, out)
	return it
}

func (c *Call) newIterator() *iterator {
	c.mark()
	life, end := context.WithCancel(context.Background())
	cancelCall := c.rare.cancel
	it := &iterator{
		fn: c.fn, supervisor: c.supervisor(), life: life,
		turn: make(chan struct{}, 1), resume: make(chan bool, 1), steps: make(chan step, 1), done: make(chan struct{}),
		signalStop: func() {
			if end(); cancelCall != nil {
				cancelCall()
			}
		},
	}
	it.supervisor.lasting.Store(true)
	it.turn <- struct{}{}
	if c.ticket != nil {
		it.uses = slices.Clone(c.ticket.Uses) // the ticket may be reused
	}
	return it
}

//go:noinline
func (it *iterator) produce() {
	goroutine.SetMark(it.supervisor.mark)
	failure := error(errGoexit)
	defer func() {
		close(it.done)
		if failure != nil {
			it.send(func(*Call, *value) { panic(&stop{failure}) })
		}
		close(it.steps)
		it.baton.End()
	}()
	failure = guard(it.run)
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
	if !it.baton.Offer(spin) {
		if !it.send(it.item) {
			return false, false
		} else if spin {
			runtime.Gosched() // the reader is queued behind this goroutine
		}
	}
	if spin {
		if asked, spinsNext := it.baton.AwaitRequest(); asked {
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

// advance runs the sequence up to its next step.
func (it *iterator) advance(c *Call) (s step, interrupt error) {
	spin := it.pace.Turn()
	taken := it.baton.Request(spin)
	if !taken {
		select {
		case it.resume <- spin:
		default: // the sequence is over
		}
	}
	if !it.started {
		it.started = true
		goroutine.Detach(it.produce) // its call has returned, so it has only copies of the arguments
	}
	if taken && spin && it.baton.AwaitOffer() {
		return it.item, nil
	}
	return await(c, it.steps)
}

// next gives a tuple of the next value, or None at the end.
func (it *iterator) next(c *Call) {
	// Threads take turns, but a callable that a sequence calls would be waiting for itself.
	if len(it.turn) == 0 && goroutine.Inside((*iterator).produce) {
		c.fail(core.Errorf(core.ValueError, "the iterator is already running"))
	}
	if _, interrupt := await(c, it.turn); interrupt != nil {
		panic(&stop{interrupt})
	}
	defer func() { it.turn <- struct{}{} }()
	if it.life.Err() != nil {
		return
	}
	c.fn, c.param = it.fn, nil
	if len(it.uses) > 0 {
		t := &turns.Ticket{Uses: it.uses}
		t.BelongTo(it.supervisor, true) // so it is never emptied, and can share the list
		c.enterWith(t)
	}
	s, interrupt := it.advance(c)
	// After an exception elsewhere, the value may be made of the zeros that stood in for a result.
	if failure := cmp.Or(interrupt, it.supervisor.pending(false)); failure != nil {
		it.signalStop()
		panic(&stop{failure})
	}
	if s == nil {
		it.signalStop()
		return
	}
	s(c, &c.frame.sequence(&c.frame.result, kindTuple, 1)[0])
}

// stop ends the sequence, and gives its goroutine a moment to finish.
func (it *iterator) stop() {
	defer it.supervisor.end()
	// What the sequence defers may use its objects. A step that is running has a ticket already.
	if len(it.uses) > 0 && len(it.turn) > 0 && it.life.Err() == nil {
		t := &turns.Ticket{Function: &it.fn.Function, Uses: it.uses, Nested: true}
		t.BelongTo(it.supervisor, true)
		defer t.Leave()
		deadline := time.Now().Add(stopWait)
		t.Enter(func() bool { return time.Now().Before(deadline) })
	}
	it.signalStop()
	timeout := time.NewTimer(stopWait)
	defer timeout.Stop()
	select {
	case <-it.turn:
	case <-timeout.C:
		return
	}
	started := it.started
	it.turn <- struct{}{}
	if started {
		select {
		case <-it.done:
		case <-timeout.C:
		}
	}
}

package pycall

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// An iterator runs a sequence on its own goroutine, one step for each next(). The goroutine waits
// inside yield while its value is converted, so a buffer that it reuses is copied in time.
type iterator struct {
	fn     *Function // that returned it
	run    func(yield func(step) bool)
	cancel context.CancelFunc // nil without a context
	raised *raised            // by callables, on any goroutine of the call or of the sequence
	uses   []access           // the objects of the call, which each step uses again

	turn    chan struct{} // holds a token while no next() runs
	started bool          // guarded by turn
	resume  chan struct{}
	steps   chan step
	once    sync.Once
	stopped chan struct{}
	done    chan struct{}
}

// A step gives one value, or fails. The nil step ends the sequence.
type step func(c *Call, out *value)

// stopWait bounds how long dropping an iterator waits for its goroutine's deferred calls.
const stopWait = time.Second

// Seq gives an iter.Seq.
func Seq[S ~func(func(T) bool), T any](elem *Codec[T]) *Codec[S] {
	return &Codec[S]{give: func(c *Call, seq S, out *value) {
		if seq != nil {
			c.giveIterator(out, func(yield func(step) bool) {
				seq(func(x T) bool {
					return yield(func(c *Call, out *value) { elem.give(c, x, out) }) || discard(x)
				})
			})
		}
	}}
}

// SeqOrError gives an iter.Seq2 of values and errors. An error is raised by next().
func SeqOrError[S ~func(func(T, error) bool), T any](elem *Codec[T]) *Codec[S] {
	return seq2[S](func(c *Call, x T, err error, out *value) {
		c.Check(err)
		elem.give(c, x, out)
	})
}

// SeqOfPairs gives any other iter.Seq2, as tuples.
func SeqOfPairs[S ~func(func(K, V) bool), K, V any](key *Codec[K], elem *Codec[V]) *Codec[S] {
	return seq2[S](func(c *Call, k K, x V, out *value) {
		pair := c.frame.sequence(out, kindTuple, 2)
		key.give(c, k, &pair[0])
		elem.give(c, x, &pair[1])
	})
}

func seq2[S ~func(func(K, V) bool), K, V any](give func(*Call, K, V, *value)) *Codec[S] {
	return &Codec[S]{give: func(c *Call, seq S, out *value) {
		if seq != nil {
			c.giveIterator(out, func(yield func(step) bool) {
				seq(func(k K, x V) bool {
					return yield(func(c *Call, out *value) { give(c, k, x, out) }) || discard(k, x)
				})
			})
		}
	}}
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

func (c *Call) giveIterator(out *value, run func(yield func(step) bool)) {
	c.listen()
	it := &iterator{
		fn: c.fn, run: run, cancel: c.rare.cancel, raised: c.raised(),
		turn: make(chan struct{}, 1), resume: make(chan struct{}), steps: make(chan step),
		stopped: make(chan struct{}), done: make(chan struct{}),
	}
	it.raised.outlivesCall.Store(true)
	it.turn <- struct{}{}
	if c.ticket != nil {
		it.uses = slices.Clone(c.ticket.uses) // the ticket may be reused
	}
	c.giveHandle(&object{value: it}, iteratorClass, out)
}

func (it *iterator) produce() {
	setGoroutineLabel(it.raised.label)
	failure := error(errGoexit)
	defer func() {
		close(it.done)
		if failure != nil {
			it.send(func(*Call, *value) { panic(&stop{failure}) })
		}
		close(it.steps)
	}()
	failure = guard(it, func(it *iterator) {
		it.run(func(s step) bool {
			if !it.send(s) {
				return false
			}
			// A value that was taken is being read until the turn is over, whatever else happens.
			select {
			case <-it.resume:
				return true
			case <-it.stopped:
				it.turn <- <-it.turn
				return false
			}
		})
	})
}

func (it *iterator) send(s step) bool {
	select {
	case it.steps <- s:
		return true
	case <-it.stopped:
		return false
	}
}

// next gives a tuple of the next value, or None at the end.
func (it *iterator) next(c *Call) {
	// Threads take turns, but a callable that a sequence calls would be waiting for itself.
	if len(it.turn) == 0 && isInside("(*iterator).produce") {
		c.fail(core.Errorf(core.ValueError, "the iterator is already running"))
	}
	if _, interrupt := await(c, it.turn); interrupt != nil {
		panic(&stop{interrupt})
	}
	defer func() { it.turn <- struct{}{} }()
	if it.isOver() {
		return
	}
	c.fn, c.param = it.fn, nil
	if len(it.uses) > 0 {
		c.enterWith(&ticket{uses: it.uses})
		c.ticket.belongTo(it.raised, true)
	}
	if it.started {
		select {
		case it.resume <- struct{}{}:
		case <-it.done:
		case <-it.stopped:
			return
		}
	} else {
		it.started = true
		go it.produce()
	}

	s, interrupt := await(c, it.steps)
	// After an exception elsewhere, the value may be made of the zeros that stood in for a result.
	if failure := cmp.Or(interrupt, it.raised.pending()); failure != nil {
		it.signalStop()
		panic(&stop{failure})
	}
	if s == nil {
		it.signalStop()
		return
	}
	r := c.extra()
	r.copyOut, r.reuse, r.origin = !it.fn.Fresh, &it.fn.Reuse, c.ticket
	s(c, &c.frame.sequence(&c.frame.result, kindTuple, 1)[0])
}

func (it *iterator) signalStop() {
	it.once.Do(func() {
		close(it.stopped)
		if it.cancel != nil {
			it.cancel()
		}
	})
}

func (it *iterator) isOver() bool {
	select {
	case <-it.stopped:
		return true
	default:
		return false
	}
}

// stop ends the sequence, and gives its goroutine a moment to finish.
func (it *iterator) stop() {
	defer it.raised.end()
	// What the sequence defers may use its objects. A step that is running has a ticket already.
	if len(it.uses) > 0 && len(it.turn) > 0 && !it.isOver() {
		t := &ticket{fn: it.fn, uses: it.uses, nested: true, elsewhere: true, owner: it.raised}
		defer t.leave()
		deadline := time.Now().Add(stopWait)
		t.enter(func() bool { return time.Now().Before(deadline) })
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

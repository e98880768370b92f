// Package objlock lets Python's threads share Go objects whose types were never meant for that: calls that would
// race (conflict.go) take turns.
//
// The objects behave as under a reentrant readers-writer lock, which is held for the whole call. A call waits for all of its
// objects at once, so only one that is made inside another can close a cycle of waits, and that one fails.
package objlock

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// PollEvery is how often a waiting thread lets Python handle its signals.
const PollEvery = 20 * time.Millisecond

// fairAfter is how long a waiting call lets later ones go first. Strict order would have every turn wait for a
// thread to wake, which makes short calls tens of times slower.
const fairAfter = 5 * time.Millisecond

// These are why a ticket may not get its turn.
var (
	ErrGaveUp   = errors.New("gave up waiting for a turn")
	ErrDeadlock = errors.New("deadlock: it needs an object that another call is using, and that call cannot end before this one")
)

// A Request is a call's place in the queue.
type Request struct {
	Function *facts.Function
	Uses     []Use
	Thread   uintptr          // of Python's, that made the call; or 0
	Chain    *goroutine.Chain // that starts with the call
	HasMutex bool             // the call has taken the one that guards what it uses

	modes           facts.AccessMode // of all its Uses
	inSignalHandler atomic.Bool      // it is waiting, but its thread is in Python, and may not come back

	// The queue's lock guards the rest.
	running  bool
	arrived  time.Time // when it began to wait
	reading  int       // how many of its callbacks are reading a file
	isShared bool      // a callback has found it, or other tickets have its Uses
	results  aliasInfo // the family of the objects that it gives
}

var queue struct {
	sync.Mutex
	tickets []*Request
	changed chan struct{} // closed at the next change; nil if nobody waits
}

// Activity has the number of tickets in its lower half, and counts those that have entered in its upper half. Whoever
// finds it the same before and after reading a word, with no tickets, has had a turn.
var Activity atomic.Uint64

// Changes counts the calls that have left after a turn to write. What was read before it last changed may be out of date.
var Changes atomic.Uint64

func announce() {
	if queue.changed != nil {
		close(queue.changed)
		queue.changed = nil
	}
}

// Sharing returns a ticket that shares its list of uses with others, and so is never emptied.
func Sharing(fn *facts.Function, uses []Use, chain *goroutine.Chain) *Request {
	return &Request{Function: fn, Uses: uses, Chain: chain, isShared: true}
}

// Add makes the call use an object.
func (t *Request) Add(o *Object, how *facts.Access) {
	if how.Mode&facts.MayWait != 0 && synchronises(o.Value) {
		how = new(*how)
		how.Mode &^= facts.Reads | facts.Writes
	}
	t.Uses = append(t.Uses, Use{o, how})
}

// Acquire joins the queue, and waits for the ticket's turn or until keepWaiting returns false. Leave must follow either way.
func (t *Request) Acquire(keepWaiting func() bool) (err error) {
	queue.Lock()
	defer queue.Unlock()
	t.join()
	if len(queue.tickets) > 1 {
		err = t.wait(keepWaiting)
	}
	t.running = err == nil
	return err
}

// TryAcquire is Enter if that need not wait, and reports whether it was.
func (t *Request) TryAcquire() bool {
	queue.Lock()
	defer queue.Unlock()
	t.join()
	t.running = !t.isBlocked()
	if !t.running {
		t.quit()
	}
	return t.running
}

func (t *Request) join() {
	for _, u := range t.Uses {
		t.modes |= u.Mode
	}
	if t.modes&facts.Stored != 0 {
		joinAll(t.Uses, facts.Stored)
	}
	queue.tickets = append(queue.tickets, t)
	Activity.Add(1<<32 + 1)
}

func (t *Request) quit() {
	i := slices.Index(queue.tickets, t)
	queue.tickets, t.running = slices.Delete(queue.tickets, i, i+1), false
	Activity.Add(math.MaxUint64)
}

// Release ends the turn.
func (t *Request) Release() {
	queue.Lock()
	defer queue.Unlock()
	t.quit()
	if t.modes&(facts.Writes|facts.ChangesMap) != 0 {
		Changes.Add(1)
	}
	announce()
}

// TryReset makes a ticket that has left as good as new, and reports whether it did. It leaves alone one that a callback may
// have found, and one with more room than is worth keeping.
func (t *Request) TryReset() bool {
	if t.isShared || cap(t.Uses) > 1<<14 {
		return false
	}
	clear(t.Uses)
	*t = Request{Uses: t.Uses[:0]}
	return true
}

// wait needs the queue's lock, and lets go of it meanwhile.
func (t *Request) wait(keepWaiting func() bool) error {
	if !t.isBlocked() {
		return nil
	}
	t.arrived = time.Now()
	defer func() { t.arrived = time.Time{} }()
	ticker := time.NewTicker(PollEvery)
	defer ticker.Stop()
	for t.isBlocked() {
		if t.isNested() && t.waitsFor(t, map[*Request]bool{}) {
			return ErrDeadlock
		}
		if !t.pause(ticker.C, keepWaiting) {
			return ErrGaveUp
		}
	}
	return nil
}

// pause lets go of the queue's lock until a change or a tick, and reports whether to go on waiting.
func (t *Request) pause(tick <-chan time.Time, keepWaiting func() bool) bool {
	if queue.changed == nil {
		queue.changed = make(chan struct{})
	}
	changed := queue.changed
	queue.Unlock()
	defer queue.Lock()
	select {
	case <-changed:
		return true
	case <-tick:
		t.inSignalHandler.Store(true)
		defer t.inSignalHandler.Store(false)
		return keepWaiting()
	}
}

func (t *Request) isWaiting() bool { return !t.arrived.IsZero() }

// isBlocked reports whether a running call is in the way, or an earlier one that has waited long enough.
func (t *Request) isBlocked() bool {
	// Those in line may be waiting for the call around a nested one.
	keepsToLine := !t.isNested()
	for _, other := range queue.tickets {
		switch {
		case other == t:
			keepsToLine = false
		case other.running && other.excludes(t):
			return true
		case keepsToLine && other.isWaiting() && !other.inSignalHandler.Load() && time.Since(other.arrived) >= fairAfter && other.excludes(t):
			return true
		}
	}
	return false
}

// excludes reports whether another call must wait while this one has its turn.
func (t *Request) excludes(other *Request) bool {
	switch {
	case other.descendsFrom(t):
		return false
	case other.Function.Closes && t.reading > 0:
		return false // which is how a read that blocks is ended
	case other.isSingleWord() && !t.Function.IsDirectAccess, t.isSingleWord() && !other.Function.IsDirectAccess:
		return false
	}
	return conflicts(t, other) || skipsLock(t, other) || skipsLock(other, t)
}

// isSingleWord reports whether the call only loads or stores one word where it lies. That takes turns only with the operations on
// fields and views, which are short and may move it. A thread can so watch a long call, or set a flag that ends it.
func (t *Request) isSingleWord() bool {
	return t.Function.SingleWordAccess && t.modes&facts.HoldsView == 0
}

func (t *Request) descendsFrom(other *Request) bool {
	return t.Chain != nil && other.Chain != nil && t.Chain.Outer.Has(other.Chain.Call)
}

// isInside reports whether another call cannot end before this one. A signal handler's is inside all on its thread.
func (t *Request) isInside(other *Request) bool {
	return t != other && (t.descendsFrom(other) || t.Thread == other.Thread && t.Thread != 0)
}

func (t *Request) isNested() bool {
	return t.Chain != nil && t.Chain.Outer != nil || slices.ContainsFunc(queue.tickets, t.isInside)
}

// waitsFor reports whether a waiting call is kept from its turn, directly or not, until the goal has had its own.
func (t *Request) waitsFor(goal *Request, seen map[*Request]bool) bool {
	seen[t] = true
	for _, holder := range queue.tickets {
		if holder == t || !holder.running || !holder.excludes(t) {
			continue
		}
		for _, inner := range queue.tickets {
			if inner.isWaiting() && inner.isInside(holder) && (inner == goal || !seen[inner] && inner.waitsFor(goal, seen)) {
				return true
			}
		}
	}
	return false
}

// Of returns the ticket of a running call, or nil.
func Of(call *goroutine.Crew) *Request {
	if uint32(Activity.Load()) == 0 {
		return nil
	}
	queue.Lock()
	defer queue.Unlock()
	for _, t := range queue.tickets {
		if t.running && t.Chain != nil && t.Chain.Call == call {
			t.isShared = true
			return t
		}
	}
	return nil
}

// Lockers returns the running calls that may hold a mutex in an object.
func Lockers(o *Object) (found []*goroutine.Crew) {
	queue.Lock()
	defer queue.Unlock()
	for _, t := range queue.tickets {
		locks := func(u Use) bool { return (u.Mode&facts.Locks != 0 || t.HasMutex) && u.address() == o.address() }
		if t.running && t.Chain != nil && slices.ContainsFunc(t.Uses, locks) {
			found = append(found, t.Chain.Call)
		}
	}
	return found
}

// BeginRead precedes a callback that reads a file, during which another thread may close the call's objects.
func (t *Request) BeginRead() {
	queue.Lock()
	defer queue.Unlock()
	t.reading++
	announce()
}

// EndRead follows it, and waits for a Close that was let in.
func (t *Request) EndRead() {
	queue.Lock()
	defer queue.Unlock()
	t.reading--
	isClosing := func(other *Request) bool {
		return other != t && other.running && other.Function.Closes && !t.descendsFrom(other) && !other.descendsFrom(t) && conflicts(t, other)
	}
	for t.running && slices.ContainsFunc(queue.tickets, isClosing) {
		t.pause(nil, nil)
	}
}

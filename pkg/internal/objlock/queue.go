// Package objlock lets Python's threads share Go objects whose types were never meant for that.
//
// The objects behave as under a reentrant readers-writer lock, which a call holds for as long as it runs. A [Request]
// lists all that one call reads and writes, and is granted once no holder conflicts with it (conflict.go). The lock is
// reentrant in that a call which is made inside a callback never waits for the calls around it.
//
// A call acquires all of its objects at once. So only a nested call can close a cycle of waits, and that call fails.
//
// The package owns one queue for the process, which has every request that is granted or waiting.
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

// fairAfter is how long a waiting request lets later ones go first. In strict order, each release would have to wait
// for a thread to wake, which makes short calls tens of times slower.
const fairAfter = 5 * time.Millisecond

// These are the reasons why a request may not be granted.
var (
	ErrGaveUp   = errors.New("gave up waiting for a lock")
	ErrDeadlock = errors.New(
		"deadlock: it needs an object that another call is using, and that call cannot end before this one")
)

// A Request asks for the lock on all the objects that one call uses.
type Request struct {
	Function *facts.Function
	Uses     []Use
	Thread   uintptr          // the Python thread that made the call, or 0
	Chain    *goroutine.Chain // the call, and the calls around it
	HasMutex bool             // the call has taken the Go mutex that guards what it uses

	modes           facts.AccessMode // the union of the modes of its Uses
	inSignalHandler atomic.Bool      // it is waiting, but its thread is in Python, and may not come back

	// The queue's lock guards the rest.
	granted  bool
	arrived  time.Time // when it began to wait
	reading  int       // how many of its callbacks are reading a file
	isShared bool      // a callback has found it, or other requests have its Uses
	results  aliasInfo // the alias group of the objects that the call returns
}

var queue struct {
	sync.Mutex
	requests []*Request
	changed  chan struct{} // closed at the next change; nil if nobody waits
}

// Activity is a sequence lock, by which C reads a field without entering Go. The low 32 bits count the requests in the
// queue, and the high 32 bits count all requests so far. A read is safe if the low bits were 0 before it, and the value
// is the same after it.
var Activity atomic.Uint64

// Changes counts the write locks that have been released. What was read before it last changed may be out of date.
// The queue's lock guards it, and only C reads it.
var Changes uint64

// Changing has the modes that count in Changes.
const Changing = facts.Writes | facts.ChangesMap

// DisableOptimisticReads makes C ask Go for every field, until a matching call of [EnableOptimisticReads].
func DisableOptimisticReads() { Activity.Add(1) }

// EnableOptimisticReads undoes one call of [DisableOptimisticReads].
func EnableOptimisticReads() { Activity.Add(math.MaxUint64) }

// wakeWaiters has each waiting request check the queue again. It needs the queue's lock.
func wakeWaiters() {
	if queue.changed != nil {
		close(queue.changed)
		queue.changed = nil
	}
}

// Sharing returns a request whose list of uses belongs to others too, so that [Request.TryReset] leaves it alone.
func Sharing(fn *facts.Function, uses []Use, chain *goroutine.Chain) *Request {
	return &Request{Function: fn, Uses: uses, Chain: chain, isShared: true}
}

// Add puts an object in the request. A function that may wait for another thread, on an object that can synchronise
// threads, does not lock it: that would keep out the thread that it waits for.
func (r *Request) Add(o *Object, how *facts.Access) {
	if how.Mode&facts.MayWait != 0 && synchronises(o.Value) {
		how = new(*how)
		how.Mode &^= facts.Reads | facts.Writes
	}
	r.Uses = append(r.Uses, Use{o, how})
}

// Acquire waits until the request is granted, or until keepWaiting returns false. Release must follow either way.
func (r *Request) Acquire(keepWaiting func() bool) (err error) {
	queue.Lock()
	defer queue.Unlock()
	r.enqueue()
	if len(queue.requests) > 1 {
		err = r.wait(keepWaiting)
	}
	r.granted = err == nil
	return err
}

// TryAcquire grants the request if that needs no wait, and reports whether it did. Release must follow only then.
func (r *Request) TryAcquire() bool {
	queue.Lock()
	defer queue.Unlock()
	r.enqueue()
	r.granted = !r.isBlocked()
	if !r.granted {
		r.dequeue()
	}
	return r.granted
}

func (r *Request) enqueue() {
	for _, u := range r.Uses {
		r.modes |= u.Mode
	}
	if r.modes&facts.Stored != 0 {
		joinAll(r.Uses, facts.Stored)
	}
	queue.requests = append(queue.requests, r)
	Activity.Add(1<<32 + 1) // one more in each half
}

func (r *Request) dequeue() {
	i := slices.Index(queue.requests, r)
	queue.requests = slices.Delete(queue.requests, i, i+1)
	r.granted = false
	Activity.Add(math.MaxUint64) // one less in the low half
}

// Release unlocks the objects, or withdraws a request that was not granted.
func (r *Request) Release() {
	queue.Lock()
	defer queue.Unlock()
	r.dequeue()
	if r.modes&Changing != 0 {
		Changes++
	}
	wakeWaiters()
}

// TryReset empties a released request for another call, and reports whether it did. It leaves alone one that a callback
// may have found, and one with more room than is worth keeping.
func (r *Request) TryReset() bool {
	if r.isShared || cap(r.Uses) > 1<<14 {
		return false
	}
	clear(r.Uses)
	*r = Request{Uses: r.Uses[:0]}
	return true
}

// wait returns once nothing blocks the request. It needs the queue's lock, and lets go of it meanwhile.
func (r *Request) wait(keepWaiting func() bool) error {
	if !r.isBlocked() {
		return nil
	}
	r.arrived = time.Now()
	defer func() { r.arrived = time.Time{} }()
	ticker := time.NewTicker(PollEvery)
	defer ticker.Stop()
	for r.isBlocked() {
		if r.isNested() && r.waitsFor(r, map[*Request]bool{}) {
			return ErrDeadlock
		}
		if !r.pause(ticker.C, keepWaiting) {
			return ErrGaveUp
		}
	}
	return nil
}

// pause lets go of the queue's lock until a change or a tick, and reports whether to go on waiting.
func (r *Request) pause(tick <-chan time.Time, keepWaiting func() bool) bool {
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
		r.inSignalHandler.Store(true)
		defer r.inSignalHandler.Store(false)
		return keepWaiting()
	}
}

func (r *Request) isWaiting() bool { return !r.arrived.IsZero() }

// isOverdue reports whether later requests must let this one go first.
func (r *Request) isOverdue() bool {
	return r.isWaiting() && !r.inSignalHandler.Load() && time.Since(r.arrived) >= fairAfter
}

// isBlocked reports whether a holder excludes the request, or an earlier request that has waited long enough.
func (r *Request) isBlocked() bool {
	// A nested request goes ahead of earlier ones, which may be waiting for the call around it.
	yieldsToEarlier := !r.isNested()
	for _, other := range queue.requests {
		switch {
		case other == r:
			yieldsToEarlier = false
		case other.granted && other.excludes(r):
			return true
		case yieldsToEarlier && other.isOverdue() && other.excludes(r):
			return true
		}
	}
	return false
}

// excludes reports whether another request must wait while this one holds its lock.
func (r *Request) excludes(other *Request) bool {
	switch {
	case other.descendsFrom(r):
		return false
	case other.Function.Closes && r.reading > 0:
		return false // which is how a read that blocks is ended
	case other.isSingleWord() && !r.Function.IsDirectAccess, r.isSingleWord() && !other.Function.IsDirectAccess:
		return false
	}
	return conflicts(r, other) || skipsLock(r, other) || skipsLock(other, r)
}

// isSingleWord reports whether the call only loads or stores one word in place. Such a call waits only for operations
// on fields and views, which are short and may move the word. So a thread can watch the progress of a long call, or set
// a flag that ends it.
func (r *Request) isSingleWord() bool {
	return r.Function.SingleWordAccess && r.modes&facts.HoldsView == 0
}

// descendsFrom reports whether the call was made inside a callback of the other, at any depth.
func (r *Request) descendsFrom(other *Request) bool {
	return r.Chain != nil && other.Chain != nil && r.Chain.Outer.Has(other.Chain.Call)
}

// isInside reports whether another call cannot end before this one. A call from a signal handler is inside all the
// other calls on its thread.
func (r *Request) isInside(other *Request) bool {
	return r != other && (r.descendsFrom(other) || r.Thread == other.Thread && r.Thread != 0)
}

func (r *Request) isNested() bool {
	return r.Chain != nil && r.Chain.Outer != nil || slices.ContainsFunc(queue.requests, r.isInside)
}

// waitsFor reports whether a waiting request cannot be granted until the goal has been, directly or through others.
func (r *Request) waitsFor(goal *Request, seen map[*Request]bool) bool {
	seen[r] = true
	for _, holder := range queue.requests {
		if holder == r || !holder.granted || !holder.excludes(r) {
			continue
		}
		for _, inner := range queue.requests {
			if !inner.isWaiting() || !inner.isInside(holder) {
				continue
			}
			if inner == goal || !seen[inner] && inner.waitsFor(goal, seen) {
				return true
			}
		}
	}
	return false
}

// Of returns the granted request of a call, or nil.
func Of(call *goroutine.Crew) *Request {
	if uint32(Activity.Load()) == 0 {
		return nil
	}
	queue.Lock()
	defer queue.Unlock()
	for _, r := range queue.requests {
		if r.granted && r.Chain != nil && r.Chain.Call == call {
			r.isShared = true
			return r
		}
	}
	return nil
}

// Lockers returns the running calls that may hold a mutex in an object.
func Lockers(o *Object) (found []*goroutine.Crew) {
	queue.Lock()
	defer queue.Unlock()
	for _, r := range queue.requests {
		locks := func(u Use) bool { return (u.Mode&facts.Locks != 0 || r.HasMutex) && u.address() == o.address() }
		if r.granted && r.Chain != nil && slices.ContainsFunc(r.Uses, locks) {
			found = append(found, r.Chain.Call)
		}
	}
	return found
}

// BeginRead precedes a callback that reads a file, during which another thread may close the call's objects.
func (r *Request) BeginRead() {
	queue.Lock()
	defer queue.Unlock()
	r.reading++
	wakeWaiters()
}

// EndRead follows that callback, and waits for any Close that was let in meanwhile.
func (r *Request) EndRead() {
	queue.Lock()
	defer queue.Unlock()
	r.reading--
	isClosing := func(other *Request) bool {
		if other == r || !other.granted || !other.Function.Closes {
			return false
		}
		return !r.descendsFrom(other) && !other.descendsFrom(r) && conflicts(r, other)
	}
	for r.granted && slices.ContainsFunc(queue.requests, isClosing) {
		r.pause(nil, nil)
	}
}

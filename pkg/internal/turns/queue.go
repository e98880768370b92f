// Package turns lets Python's threads share Go objects whose types were never meant for that: calls that would
// race (race.go) take turns.
//
// A call waits for all of its objects at once, and never again, so only a callback can make two of them wait for
// each other. For that reason a call that is in a callback lets in any call made from a callback. It also lets in
// other threads once that callback seems to be waiting for one, unless its own goroutines may still be at work.
package turns

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// PollEvery is how often a waiting thread lets Python handle its signals.
const PollEvery = 20 * time.Millisecond

// fairAfter is how long a waiting call lets later ones go first. Strict order would have every turn wait for a
// thread to wake, which makes short calls tens of times slower.
const fairAfter = 5 * time.Millisecond

// handOffAfter is how long a callback runs before it may be waiting for another thread.
const handOffAfter = 100 * time.Millisecond

// glanceAfter is how long a call keeps another from one word. A thread can then watch its progress, or set a flag
// that ends it.
const glanceAfter = time.Second

// A Ticket is a call's place in the queue.
type Ticket struct {
	Function *facts.Function
	Uses     []Use
	Thread   uintptr // of Python's, that made the call
	Nested   bool    // it was made from inside a callback

	modes facts.AccessMode // of all its Uses
	away  atomic.Bool      // it is waiting, but its thread is in Python, and may not come back

	// The queue's lock guards the rest.
	caller    any  // by which its callbacks find it
	elsewhere bool // it runs on another goroutine, while its thread runs signal handlers
	running   bool
	arrived   time.Time // when it began to wait
	resisted  time.Time // when it was first found in another's way
	callbacks int       // that are running
	since     time.Time // when the first of those began
	results   kin       // the family of the objects that it gives
}

var queue struct {
	sync.Mutex
	tickets []*Ticket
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

// Add makes the call use an object.
func (t *Ticket) Add(o *Object, how *facts.Access) {
	if how.Mode&facts.MayWait != 0 && synchronises(o.Value) {
		how = new(*how)
		how.Mode &^= facts.Reads | facts.Writes
	}
	t.Uses = append(t.Uses, Use{o, how})
}

// Enter joins the queue, and waits for the ticket's turn or until patient returns false.
func (t *Ticket) Enter(patient func() bool) {
	for _, u := range t.Uses {
		t.modes |= u.Mode
	}
	queue.Lock()
	defer queue.Unlock()
	if t.modes&facts.Stored != 0 {
		joinAll(t.Uses, facts.Stored)
	}
	queue.tickets = append(queue.tickets, t)
	Activity.Add(1<<32 + 1)
	t.running = len(queue.tickets) == 1 || t.wait(patient)
}

// Leave ends the turn.
func (t *Ticket) Leave() {
	queue.Lock()
	defer queue.Unlock()
	i := slices.Index(queue.tickets, t)
	queue.tickets, t.running = slices.Delete(queue.tickets, i, i+1), false
	Activity.Add(math.MaxUint64)
	if t.modes&facts.Writes != 0 {
		Changes.Add(1)
	}
	announce()
}

// Empty makes a ticket that has left as good as new, and reports whether it did. It leaves alone one that a callback may
// have found, and one with more room than is worth keeping.
func (t *Ticket) Empty() bool {
	if t.caller != nil || t.Function.Delegates || cap(t.Uses) > 1<<14 {
		return false
	}
	clear(t.Uses)
	*t = Ticket{Uses: t.Uses[:0]}
	return true
}

// wait reports whether the ticket's turn came. It needs the queue's lock, and lets go of it meanwhile.
func (t *Ticket) wait(patient func() bool) bool {
	if !t.isBlocked() {
		return true
	}
	t.arrived = time.Now()
	ticker := time.NewTicker(PollEvery)
	defer ticker.Stop()
	for stay := true; stay; {
		if queue.changed == nil {
			queue.changed = make(chan struct{})
		}
		changed := queue.changed
		queue.Unlock()
		select {
		case <-changed:
		case <-ticker.C:
			t.away.Store(true)
			stay = patient()
			t.away.Store(false)
		}
		if queue.Lock(); stay && !t.isBlocked() {
			return true
		}
	}
	return false
}

func (t *Ticket) isBlocked() bool {
	// One that is running is coming back from a callback.
	nested, earlier := t.Nested || t.running, true
	for _, other := range queue.tickets {
		var yields bool
		switch {
		case other == t:
			earlier, yields = false, true
		case !other.running:
			yields = !earlier || nested || other.away.Load() || time.Since(other.arrived) < fairAfter
		case earlier && other.Thread == t.Thread && t.Thread != 0 && !other.elsewhere:
			yields = true // it lies below on the same stack, as when it has run a finaliser
		case other.callbacks > 0:
			yields = nested || !other.Function.Parallel && time.Since(other.since) > handOffAfter
		}
		if !yields && race(t, other) && !t.mayPass(other) {
			return true
		}
	}
	return false
}

// mayPass reports whether t has waited long enough for a call that may in turn be waiting for it: for its one word,
// or for a lock that it took before a callback.
func (t *Ticket) mayPass(other *Ticket) bool {
	if !t.Function.Brief && !(t.running && t.Function.Delegates && other.Function.Delegates) {
		return false
	}
	if other.resisted.IsZero() {
		other.resisted = time.Now()
	}
	return time.Since(other.resisted) > glanceAfter
}

// BelongTo lets the call's callbacks find its ticket, by any comparable value. With elsewhere, the function runs
// on another goroutine while the call's thread runs signal handlers.
func (t *Ticket) BelongTo(caller any, elsewhere bool) {
	queue.Lock()
	defer queue.Unlock()
	t.caller, t.elsewhere = caller, elsewhere
}

// Tickets are those of the calls that wait for a callback.
type Tickets []*Ticket

// Of returns the ticket that belongs to a caller, if one does. For nil, it returns those that may be waiting for
// a goroutine that is not known as theirs.
func Of[T any](caller *T) (found Tickets) {
	if uint32(Activity.Load()) == 0 {
		return nil
	}
	queue.Lock()
	defer queue.Unlock()
	for _, t := range queue.tickets {
		if t.running && (t.caller == any(caller) || caller == nil && t.Function.Delegates) {
			found = append(found, t)
		}
	}
	return found
}

// Pause precedes Python code that the calls wait for.
func (ts Tickets) Pause() {
	for _, t := range ts {
		queue.Lock()
		if t.callbacks++; t.callbacks == 1 {
			t.since = time.Now()
		}
		announce()
		queue.Unlock()
	}
}

// Resume follows it, and waits for the calls that were let in.
func (ts Tickets) Resume() {
	for _, t := range ts {
		queue.Lock()
		if t.running {
			t.wait(func() bool { return true })
		}
		t.callbacks--
		queue.Unlock()
	}
}

package pycall

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Calls that would race (sharing.go) take turns. A call waits for all of its objects at once, and never again,
// so only a callback can make two of them wait for each other. For that reason a call that is in a callback lets
// in any call made from a callback. It also lets in other threads once that callback seems to be waiting for one,
// unless its own goroutines may still be at work.

// fairAfter is how long a waiting call lets later ones go first. Strict order would have every turn wait for a
// thread to wake, which makes short calls tens of times slower.
const fairAfter = 5 * time.Millisecond

// handOffAfter is how long a callback runs before it may be waiting for another thread.
const handOffAfter = 100 * time.Millisecond

// glanceAfter is how long a call keeps another from one word. A thread can then watch its progress, or set a flag
// that ends it.
const glanceAfter = time.Second

// A ticket is a call's place in the queue.
type ticket struct {
	fn     *Function
	uses   []access
	modes  AccessMode // all of those
	thread uintptr    // of Python's, that made the call
	nested bool       // from inside a callback

	// The queue's lock guards the rest.
	owner     *raised // by which its callbacks know it
	elsewhere bool    // it runs on another goroutine, while its thread runs signal handlers
	running   bool
	arrived   time.Time // when it began to wait
	resisted  time.Time // when it was first found in another's way
	away      bool      // it is waiting, but its thread is in Python, and may not come back
	callbacks int       // that are running
	since     time.Time // when the first of those began
	results   kin       // the family of the objects that it gives
}

var queue struct {
	sync.Mutex
	tickets []*ticket
	length  atomic.Int32
	changed chan struct{} // closed at the next change; nil if nobody waits
}

func announce() {
	if queue.changed != nil {
		close(queue.changed)
		queue.changed = nil
	}
}

// enter waits until the call may use its objects and variables.
func (c *Call) enter() {
	t := c.spare
	if c.spare = nil; t == nil {
		t = new(ticket)
	}
	t.uses = append(t.uses, c.fn.variables...)
	for i := range c.fn.Params {
		if c.param = &c.fn.Params[i]; c.param.Access.Mode == 0 {
			continue
		}
		c.arg(i).each(kindObject, func(v *value) bool {
			u := access{c.object(v), c.param.Access}
			if u.Mode&MayWait != 0 && synchronises(u.value) {
				u.Mode &^= Reads | Writes
			}
			t.uses = append(t.uses, u)
			return true
		})
	}
	if len(t.uses) == 0 && c.fn.Common == 0 {
		c.spare = t
		return
	}
	c.enterWith(t)
}

func (c *Call) enterWith(t *ticket) {
	c.ticket, t.fn, t.thread, t.nested = t, c.fn, c.frame.thread, c.frame.depth > 0
	var interrupt error
	if t.enter(func() bool { interrupt = checkSignals(); return interrupt == nil }); interrupt != nil {
		c.raised().note(interrupt)
		panic(&stop{interrupt})
	}
}

func (c *Call) leave() {
	t := c.ticket
	if t.leave(); c.rare == nil && !t.fn.Delegates && cap(t.uses) <= fewLoans {
		clear(t.uses)
		*t, c.spare = ticket{uses: t.uses[:0]}, t
	}
	c.ticket = nil
}

// enter joins the queue, and waits for the ticket's turn or until patient returns false.
func (t *ticket) enter(patient func() bool) {
	for _, u := range t.uses {
		t.modes |= u.Mode
	}
	queue.Lock()
	defer queue.Unlock()
	if t.modes&Stored != 0 {
		joinAll(t.uses, Stored)
	}
	queue.tickets = append(queue.tickets, t)
	queue.length.Add(1)
	t.running = len(queue.tickets) == 1 || t.wait(patient)
}

func (t *ticket) leave() {
	queue.Lock()
	defer queue.Unlock()
	i := slices.Index(queue.tickets, t)
	queue.tickets, t.running = slices.Delete(queue.tickets, i, i+1), false
	queue.length.Add(-1)
	announce()
}

// wait reports whether the ticket's turn came. It needs the queue's lock, and lets go of it meanwhile.
func (t *ticket) wait(patient func() bool) bool {
	if !t.isBlocked() {
		return true
	}
	t.arrived = time.Now()
	ticker := time.NewTicker(pollEvery)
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
			t.setAway(true)
			stay = patient()
			t.setAway(false)
		}
		if queue.Lock(); stay && !t.isBlocked() {
			return true
		}
	}
	return false
}

func (t *ticket) setAway(away bool) {
	queue.Lock()
	defer queue.Unlock()
	t.away = away
}

func (t *ticket) isBlocked() bool {
	// One that is running is coming back from a callback.
	nested, earlier := t.nested || t.running, true
	for _, other := range queue.tickets {
		var yields bool
		switch {
		case other == t:
			earlier, yields = false, true
		case !other.running:
			yields = !earlier || nested || other.away || time.Since(other.arrived) < fairAfter
		case earlier && other.thread == t.thread && t.thread != 0 && !other.elsewhere:
			yields = true // it lies below on the same stack, as when it has run a finaliser
		case other.callbacks > 0:
			yields = nested || !other.fn.Parallel && time.Since(other.since) > handOffAfter
		}
		if !yields && race(t, other) && !t.mayPass(other) {
			return true
		}
	}
	return false
}

// mayPass reports whether t has waited long enough for a call that may in turn be waiting for it: for its one word,
// or for a lock that it took before a callback.
func (t *ticket) mayPass(other *ticket) bool {
	if !t.fn.Brief && !(t.running && t.fn.Delegates && other.fn.Delegates) {
		return false
	}
	if other.resisted.IsZero() {
		other.resisted = time.Now()
	}
	return time.Since(other.resisted) > glanceAfter
}

// belongTo lets the call's callbacks find its ticket.
func (t *ticket) belongTo(owner *raised, elsewhere bool) {
	queue.Lock()
	defer queue.Unlock()
	t.owner, t.elsewhere = owner, elsewhere
}

// tickets are those of the calls that wait for a callback.
type tickets []*ticket

// ticketsOf returns the ticket of a call, if it has one. For nil, it returns those that may be waiting for
// a goroutine that is not known as theirs.
func ticketsOf(caller *raised) (found tickets) {
	if queue.length.Load() == 0 {
		return nil
	}
	queue.Lock()
	defer queue.Unlock()
	for _, t := range queue.tickets {
		if t.running && (caller != nil && t.owner == caller || caller == nil && t.fn.Delegates) {
			found = append(found, t)
		}
	}
	return found
}

// pause precedes Python code that the calls wait for.
func (ts tickets) pause() {
	for _, t := range ts {
		queue.Lock()
		if t.callbacks++; t.callbacks == 1 {
			t.since = time.Now()
		}
		announce()
		queue.Unlock()
	}
}

// resume follows it, and waits for the calls that were let in.
func (ts tickets) resume() {
	for _, t := range ts {
		queue.Lock()
		if t.running {
			t.wait(func() bool { return true })
		}
		t.callbacks--
		queue.Unlock()
	}
}

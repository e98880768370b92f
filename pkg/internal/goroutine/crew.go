package goroutine

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
)

// A Crew is the goroutines of one call.
type Crew struct {
	// The runtime writes these three.
	members   atomic.Int32
	panicking atomic.Int32
	used      atomic.Uint32

	Call Call

	failure  atomic.Pointer[crewFailure]
	loss     atomic.Pointer[loss]
	cause    atomic.Pointer[error] // of another crew's loss, for which the leader may be waiting
	whenGone atomic.Pointer[goneCallback]
	sentTo   [4]atomic.Pointer[byte] // the last channels on which the leader has sent
	sends    atomic.Uint32
	atLock   atomic.Bool
}

// A goneCallback is a node in the list of functions to call once the last member has ended.
type goneCallback struct {
	run  func()
	next *goneCallback
}

type crewFailure struct {
	err error
	at  time.Time
}

// A Call is what a crew needs to know of the call that it works for. Any goroutine may call Fail, and only the leader
// calls the other methods.
type Call interface {
	// Fail makes the call raise, and reports whether it is still running. With isOwn, it takes the failure over.
	Fail(failure error, isOwn bool) bool
	// BackgroundCrews returns the crews that earlier calls have left running for its objects.
	BackgroundCrews() []*Crew
	// SuspectLock returns what to raise if an earlier failure has left one of its objects locked, or nil if none can
	// have.
	SuspectLock() func() error
	// MayOthersUnlock reports whether another call may be holding a lock in its objects.
	MayOthersUnlock() bool
}

// Use says that something may refer to the crew after its call, so that it cannot serve another.
func (c *Crew) Use() { c.used.Store(1) }

// IsUsed reports whether Use has been called, or the call has started a goroutine.
func (c *Crew) IsUsed() bool { return c.used.Load() != 0 }

// HasMembers reports whether any of the crew's goroutines has yet to end.
func (c *Crew) HasMembers() bool { return c.members.Load() > 0 }

// IsAtLock reports whether the leader is waiting for a mutex.
func (c *Crew) IsAtLock() bool { return c.atLock.Load() }

// Fail makes the call raise and its leader unwind, and reports whether the call is still running.
func (c *Crew) Fail(failure error, isOwn bool) bool {
	if !c.Call.Fail(failure, isOwn) {
		return false
	}
	c.Use()
	if c.failure.CompareAndSwap(nil, &crewFailure{failure, time.Now()}) {
		Alarm()
	}
	return true
}

// Failure returns the crew's first failure, or nil.
func (c *Crew) Failure() error {
	if f := c.failure.Load(); f != nil {
		return f.err
	}
	return nil
}

// End lets go of what only a running call needs.
func (c *Crew) End() {
	c.failure.Store(nil)
	c.cause.Store(nil)
	for i := range c.sentTo {
		c.sentTo[i].Store(nil)
	}
}

// IsIdle reports whether each member is blocked until another goroutine acts. A nil crew stands for all the goroutines
// that belong to none.
func (c *Crew) IsIdle() bool {
	active, _, _ := hooks.census(c)
	return active == 0
}

// Settle waits to see how the members' panics end. Their deferred calls may have told the leader that all is done.
func (c *Crew) Settle() {
	if c.panicking.Load() > 0 {
		c.awaitPanics(func() bool { return c.panicking.Load() == 0 || c.failure.Load() != nil })
	}
}

// awaitPanics waits until isOver, or until each member that panics is blocked, perhaps by the caller.
func (c *Crew) awaitPanics(isOver func() bool) {
	poll(func() bool {
		if isOver() {
			return true
		}
		_, panicking, _ := hooks.census(c)
		return panicking == 0
	})
}

// Patience bounds how long a call that has failed waits for anything. It raises either way.
const Patience = time.Second

// AwaitRest waits for the members to end or become idle, and reports whether they did in time.
func (c *Crew) AwaitRest() (isAtRest bool) {
	deadline := time.Now().Add(Patience)
	poll(func() bool {
		isAtRest = !c.HasMembers() || c.IsIdle()
		return isAtRest || time.Now().After(deadline)
	})
	return isAtRest
}

const pollEvery = 10 * time.Millisecond

// poll returns once a condition holds. It is for conditions whose change nothing signals.
func poll(holds func() bool) {
	runtime.Gosched()
	for pause := 50 * time.Microsecond; !holds(); pause = min(2*pause, pollEvery) {
		time.Sleep(pause)
	}
}

// WhenGone calls f once the last member has ended, which may be now or never.
func (c *Crew) WhenGone(f func()) {
	added := &goneCallback{run: f, next: c.whenGone.Load()}
	for !c.whenGone.CompareAndSwap(added.next, added) {
		added.next = c.whenGone.Load()
	}
	c.noticeIfGone()
}

func (c *Crew) noticeIfGone() {
	if c.HasMembers() || c.whenGone.Load() == nil {
		return
	}
	for f := c.whenGone.Swap(nil); f != nil; f = f.next {
		f.run()
	}
}

// left is the runtime's hook for the end of a member.
func left() {
	l := Current()
	l.SetAway(true)
	crew := l.Role().Crew
	crew.members.Add(-1)
	crew.noticeIfGone()
}

// adopt makes a timer's function a member of the crew that sets the timer.
func adopt(f func()) func() {
	crew := Current().Role().Crew
	crew.Use()
	return func() {
		crew.members.Add(1)
		Current().join(crew, true)
		f()
	}
}

// join puts the goroutine in a crew. With counts, it has been added to the crew's members.
//
//go:norace
func (l *Local) join(crew *Crew, counts bool) {
	l.role.Crew = crew
	l.home = crew
	l.counts = counts
}

// sending notes a channel on which a leader may be handing work to another crew.
func sending(channel unsafe.Pointer) {
	crew := Current().Role().Crew
	for i := range crew.sentTo {
		if crew.sentTo[i].Load() == (*byte)(channel) {
			return
		}
	}
	crew.Use()
	crew.sentTo[crew.sends.Add(1)%uint32(len(crew.sentTo))].Store((*byte)(channel))
}

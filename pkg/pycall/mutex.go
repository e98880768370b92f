package pycall

import (
	"slices"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
)

// A struct's own goroutines take no turns, and know only its mutex. So a field, a view or a method that uses what the mutex
// guards, and would not take it, has it taken on its behalf.

// A readLocker is the readers' side of an RWMutex.
type readLocker sync.RWMutex

func (l *readLocker) Lock()         { (*sync.RWMutex)(l).RLock() }
func (l *readLocker) Unlock()       { (*sync.RWMutex)(l).RUnlock() }
func (l *readLocker) TryLock() bool { return (*sync.RWMutex)(l).TryRLock() }

// GuardingMutex returns the one that the call must take, or nil.
func guardingMutex(c *Call) *handles.GoMutex {
	o := c.Receiver
	if o == nil {
		return nil
	}
	if c.Fn.Mutex != nil {
		return handles.MutexIn(o, c.Fn.Mutex)
	}
	if o.Part == nil || !c.Fn.IsDirectAccess || c.Fn.SingleWordAccess && !o.Part.HasMirrors() {
		return nil
	}
	return o.Part.GuardingMutex()
}

// lockWithMutex gets both the mutex and the turn. It never waits for one while it has the other.
func lockWithMutex(c *Call, m *handles.GoMutex, t *objlock.Request) {
	lock := m.Lock
	writes := slices.ContainsFunc(t.Uses, func(u objlock.Use) bool { return u.Mode&facts.Writes != 0 })
	if shared, ok := lock.(*sync.RWMutex); ok && !writes {
		lock = (*readLocker)(shared)
	}
	t.HasMutex = true
	t.Function, t.Thread = &c.Fn.Function, c.Frame.Thread
	for {
		unlock := func() {}
		if lock.TryLock() || awaitLock(c, lock, m.Owner) {
			unlock = lock.Unlock
		}
		if t.TryAcquire() {
			c.Request = t
			c.mutex, c.unlockMutex = m, unlock
			return
		}
		unlock()
		awaitRelease(c, t)
	}
}

func awaitRelease(c *Call, t *objlock.Request) {
	defer t.Release()
	c.acquire(t)
}

// heldSince has the locks that somebody has given up waiting for, and that have not been free since.
var heldSince sync.Map

// awaitLock reports whether it has taken the lock. Go does not say who holds one, and that may be Python itself: through a
// call around this one, a sequence between its steps, or a method that returns with it. So a lock that stays held, while no
// other call may hold it and no goroutine is at work, counts as the caller's.
func awaitLock(c *Call, lock handles.TryLocker, owner *objlock.Object) bool {
	since := time.Now()
	if known, ok := heldSince.Load(lock); ok {
		since = known.(time.Time)
	}
	if holds(c, owner, time.Since(since)) {
		return false
	}
	taken, abandoned := make(chan struct{}), make(chan struct{})
	defer close(abandoned)
	go func() {
		lock.Lock()
		select {
		case taken <- struct{}{}:
		case <-abandoned:
			heldSince.Delete(lock)
			lock.Unlock()
		}
	}()
	ticker := time.NewTicker(objlock.PollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-taken:
			return true
		case <-ticker.C:
		}
		if interrupt := c.CheckSignals(); interrupt != nil {
			c.FailWith(interrupt)
		}
		if holds(c, owner, time.Since(since)) {
			heldSince.Store(lock, since)
			return false
		}
	}
}

// holds reports whether the lock of an object, which has been held for so long, counts as the caller's.
func holds(c *Call, owner *objlock.Object, held time.Duration) bool {
	isAround := false
	for _, locker := range objlock.Lockers(owner) {
		if c.Own.Root.Outer.Has(locker) {
			isAround = true
		} else if !locker.IsAtLock() {
			return false
		}
	}
	if !isAround && held < 2*objlock.PollEvery {
		return false
	}
	return held > goroutine.Patience || !goroutine.AreOthersRunning()
}

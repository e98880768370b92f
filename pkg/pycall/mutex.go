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

// A struct's own goroutines know nothing of package objlock, and respect only the struct's mutex. So if a field, a view
// or a method uses what that mutex guards without taking it, the call takes it on its behalf.

// A readLocker is the readers' side of an RWMutex.
type readLocker sync.RWMutex

func (l *readLocker) Lock()         { (*sync.RWMutex)(l).RLock() }
func (l *readLocker) Unlock()       { (*sync.RWMutex)(l).RUnlock() }
func (l *readLocker) TryLock() bool { return (*sync.RWMutex)(l).TryRLock() }

// guardingMutex returns the Go mutex that the call must take, or nil.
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

// lockWithMutex gets both the mutex and the lock on the objects. It never waits for one while it has the other.
func lockWithMutex(c *Call, m *handles.GoMutex, request *objlock.Request) {
	lock := m.Lock
	writes := slices.ContainsFunc(request.Uses, func(u objlock.Use) bool { return u.Mode&facts.Writes != 0 })
	if shared, ok := lock.(*sync.RWMutex); ok && !writes {
		lock = (*readLocker)(shared)
	}
	request.HasMutex = true
	request.Function = &c.Fn.Function
	request.Thread = c.Frame.Thread
	for {
		unlock := func() {}
		if lock.TryLock() || awaitMutex(c, lock, m.Owner) {
			unlock = lock.Unlock
		}
		if request.TryAcquire() {
			c.Request = request
			c.mutex, c.unlockMutex = m, unlock
			return
		}
		unlock()
		awaitRelease(c, request)
	}
}

// awaitRelease waits until a request could be granted, and leaves it released.
func awaitRelease(c *Call, request *objlock.Request) {
	defer request.Release()
	c.acquire(request)
}

// heldSince has the mutexes that a call has given up waiting for, and that have not been free since.
var heldSince sync.Map

// awaitMutex waits for a mutex, and reports whether it has taken it. Go does not say who holds a mutex, and that may be
// Python itself: through a call around this one, a sequence between its steps, or a method that returns with it locked.
// So if it stays held while no other call may hold it and no goroutine is at work, it counts as the caller's, and the
// call goes on without taking it.
func awaitMutex(c *Call, lock handles.TryLocker, owner *objlock.Object) bool {
	since := time.Now()
	if known, ok := heldSince.Load(lock); ok {
		since = known.(time.Time)
	}
	if isHeldByCaller(c, owner, time.Since(since)) {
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
		if isHeldByCaller(c, owner, time.Since(since)) {
			heldSince.Store(lock, since)
			return false
		}
	}
}

// isHeldByCaller reports whether an object's mutex, which has been held for so long, counts as the caller's.
func isHeldByCaller(c *Call, owner *objlock.Object, held time.Duration) bool {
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

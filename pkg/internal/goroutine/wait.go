package goroutine

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A leader may be Python's own thread, so it cannot be left blocked. Beside whatever it waits for, it waits for a bell,
// and asks at each ring whether to give up.

var bell atomic.Pointer[chan struct{}]

func init() { bell.Store(new(make(chan struct{}))) }

// Alarm makes each waiting leader check again whether to give up.
func Alarm() { close(*bell.Swap(new(make(chan struct{})))) }

type waitKind uint8

const (
	waitCond waitKind = iota
	waitGroup
	waitMutex
	waitReadLock
	waitWriteLock
)

// woken follows each wait of a leader, and any other on something tainted. A panic is never raised inside another,
// whose deferred calls are cleaning up.
func woken(tainted unsafe.Pointer, isDrained, isPanicking bool) {
	l := Current()
	l.noteIdle(false)
	role := l.Role()
	if isPanicking || tainted == nil && role.Crew.panicking.Load() == 0 && role.Crew.failure.Load() == nil {
		return
	}
	wasAway := l.SetAway(true)
	defer l.SetAway(wasAway)
	if role.Leads {
		role.Crew.Settle()
		if failure := role.Crew.Failure(); failure != nil {
			panic(&Abort{Failure: failure, IsKnown: true})
		}
	}
	if tainted == nil {
		return
	}
	if abort := abortFor(tainted, role, isDrained); abort != nil {
		panic(abort)
	}
}

// alarm precedes a leader's wait on channels. It panics, or returns one more to wait on, after which it is asked again.
func alarm(isPanicking bool) <-chan struct{} {
	l := Current()
	wasAway := l.SetAway(true)
	defer l.SetAway(wasAway)
	isTimed := l.swapTimed(false)
	defer l.swapTimed(isTimed)
	next, abort := l.check(waiting{isTimed: isTimed, isPanicking: isPanicking})
	if abort != nil {
		panic(abort)
	}
	return next
}

// sleep stands in for a leader's long time.Sleep. As a wait on a channel, it can be ended early.
func sleep(d time.Duration) { <-time.After(d) }

// wait is a leader's wait in package sync. Those cannot be called off, so another goroutine waits in its place.
func wait(address unsafe.Pointer, kind waitKind, ticket uint32, isPanicking bool, raceIgnores int8) {
	ignoreRaces(-raceIgnores)
	l := Current()
	wasAway := l.SetAway(true)
	defer l.SetAway(wasAway)
	crew := l.Role().Crew
	done, abandoned := make(chan struct{}), make(chan struct{})
	crew.atLock.Store(kind >= waitMutex)
	defer crew.atLock.Store(false)
	go func() {
		Current().join(crew, false) // so that the crew is not idle between the wake-up and the leader's
		hooks.block(address, kind, ticket)
		select {
		case done <- struct{}{}:
		case <-abandoned:
			passOn(address, kind)
		}
	}()
	for {
		next, abort := l.check(waiting{isLock: kind >= waitMutex, isPanicking: isPanicking})
		if abort != nil {
			crew.Use()
			close(abandoned)
			if kind == waitCond {
				l.SetAway(false)
				condAt(address).L.Lock() // as Wait would have, for a deferred Unlock
			}
			panic(abort)
		}
		select {
		case <-done:
			l.noteIdle(false)
			ignoreRaces(raceIgnores)
			return
		case <-next:
		}
	}
}

// passOn gives up what was waited for, on behalf of a leader that has gone.
func passOn(address unsafe.Pointer, kind waitKind) {
	switch kind {
	case waitCond:
		condAt(address).Signal()
	case waitMutex: // a wake-up gives only the right to try the lock
		hooks.release((*uint32)(address))
	case waitReadLock:
		around[sync.RWMutex](address, "readerSem").RUnlock()
	case waitWriteLock:
		around[sync.RWMutex](address, "writerSem").Unlock()
	}
}

func condAt(address unsafe.Pointer) *sync.Cond { return around[sync.Cond](address, "notify") }

// around returns the T that has a field at some address.
func around[T any](address unsafe.Pointer, field string) *T {
	found, _ := reflect.TypeFor[T]().FieldByName(field)
	return (*T)(unsafe.Add(address, -int(found.Offset)))
}

// waiting describes a leader's wait.
type waiting struct{ isLock, isTimed, isPanicking bool }

// A leader gives up after this many checks in a row have found nothing that could end its wait. One is too few: between
// two checks it goes back to the wait, and takes what was offered during the first. A lock may have a holder of which
// nothing is known, so that gets longer to let go.
const (
	enoughIdleChecks       = 2
	enoughIdleChecksAtLock = 20
)

// check returns the panic that ends a leader's wait, or else a channel that says when to check again.
func (l *Local) check(w waiting) (next <-chan struct{}, abort *Abort) {
	next = *bell.Load()
	crew := l.Role().Crew
	if failed := crew.failure.Load(); failed != nil {
		// A lock may be anybody's, and is as a rule soon free. A deferred wait is for members that are finishing.
		isWorthIt := w.isLock || w.isPanicking && (w.isTimed || l.noteIdle(crew.IsIdle()) < enoughIdleChecks)
		if isWorthIt && time.Since(failed.at) < Patience {
			return soon(), nil
		}
		return nil, &Abort{Failure: failed.err, IsKnown: true}
	}
	if w.isTimed {
		return next, nil
	}
	isAtRisk, failure := crew.mayBeStranded(w)
	if !isAtRisk {
		return next, nil
	}
	checks := l.noteIdle(failure != nil && crew.IsIdle())
	if checks < enoughIdleChecks || w.isLock && checks < enoughIdleChecksAtLock {
		return soon(), nil
	}
	l.noteIdle(false)
	return nil, &Abort{Failure: failure(), IsKnown: true}
}

// mayBeStranded reports whether an earlier failure may keep the leader's wait from ending. If no other crew can end it
// either, it returns what to raise.
func (c *Crew) mayBeStranded(w waiting) (isAtRisk bool, failure func() error) {
	if w.isLock {
		failure = c.Call.SuspectLock()
	}
	losses := c.lossesReliedOn()
	if failure == nil && losses != nil {
		cause := c.keepCause(losses[len(losses)-1])
		failure = func() error { return reporter.Stranded(cause) }
	}
	if failure == nil {
		return false, nil
	}
	isBusy := func(other *Crew) bool { return !other.IsIdle() }
	if slices.ContainsFunc(losses, func(l *loss) bool { return isBusy(l.crew) }) {
		return true, nil
	}
	if w.isLock && (c.Call.MayOthersUnlock() || slices.ContainsFunc(c.Call.BackgroundCrews(), isBusy)) {
		return true, nil
	}
	return true, failure
}

func soon() <-chan struct{} {
	ch := make(chan struct{})
	time.AfterFunc(pollEvery, func() { close(ch) })
	return ch
}

// noteIdle returns how many checks in a row have found nothing that could end the wait.
//
//go:norace
func (l *Local) noteIdle(isIdle bool) uint8 {
	if isIdle {
		l.idleLooks++
	} else {
		l.idleLooks = 0
	}
	return l.idleLooks
}

//go:norace
func (l *Local) swapTimed(isTimed bool) (was bool) {
	was, l.isTimed = l.isTimed, isTimed
	return was
}

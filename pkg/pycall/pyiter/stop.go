package pyiter

import (
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
)

// stopWait bounds how long dropping an iterator waits for its goroutine's deferred calls.
const stopWait = time.Second

// close is stop for a caller that has a Call, through which the stepped arguments get what the sequence writes as it
// unwinds.
func (it *iterator) close(c pycall.Conv) {
	if it.stepped == nil || !it.started.Load() {
		it.stop()
		return
	}
	stop := sync.OnceFunc(it.stop)
	defer stop() // even if an argument can no longer be read
	c.Fn = it.fn
	args := it.updateStepped(c, true)
	stop()
	if isClosed(it.done) {
		afterStep(c, args)
	}
}

// stop ends the sequence, and gives its goroutine a moment to finish.
func (it *iterator) stop() {
	deadline := time.Now().Add(stopWait)
	if !it.stopLocked(goroutine.Current().Role().Chain, func() bool { return time.Now().Before(deadline) }) {
		go it.stopLocked(nil, func() bool { return true })
	}
}

// stopLocked is stop under the locks of the source's objects, which the sequence's deferred calls may use. It reports
// false, and has done nothing, if it did not get them.
func (it *iterator) stopLocked(outer *goroutine.Chain, keepWaiting func() bool) bool {
	// A step that is running has locked the objects already.
	if len(it.uses) > 0 && !it.stepMutex.isLocked() && it.started.Load() && !it.isStopped() {
		request := it.newRequest(outer)
		defer request.Release()
		if request.Acquire(keepWaiting) != nil {
			return false
		}
	}
	defer it.lease.End()
	if it.stepMutex.tryLock() {
		if !it.isStopped() {
			it.storeEdits()
		}
		it.stepMutex.unlock()
	}
	it.signalStop()
	timeout := time.NewTimer(stopWait)
	defer timeout.Stop()
	select {
	case <-it.stepMutex:
	case <-timeout.C:
		return true
	}
	it.stepMutex.unlock()
	if it.started.Load() {
		select {
		case <-it.done:
		case <-timeout.C:
		}
	}
	return true
}

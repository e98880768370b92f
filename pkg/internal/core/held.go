package core

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/dlpackgo/dlpackgo/pkg/internal/process"
)

// Go paces its collector by its own heap, in which a file or an array of Python's counts for a few bytes. A program
// that hands Go one after another would run out of descriptors or memory before Go saw a reason to collect. So what is
// held sets the pace too. It is time for a collection when any of these has happened since the last:
//
//   - Go has come to hold as many bytes as were worth scanning then.
//   - The process has opened many descriptors.
//   - So much time has passed that collecting takes only a small share of it. That is for callables, whose size is
//     unknown.
const (
	descriptorsWorthCollecting = 32
	holdsPerCount              = 8  // how often to count the open descriptors, which takes system calls
	collectingShare            = 20 // a collection is under way, and will release what has become garbage
	shortestInterval           = 10 * time.Millisecond
)

// A hold is something of Python's that Go has until some Go value is garbage.
type hold struct {
	isNeeded func() bool
	release  func()
	released atomic.Bool
}

var holds struct {
	sync.Mutex
	all        []*hold
	collecting atomic.Bool // whoever is at it will release what has become garbage

	// Since the last collection that Hold made.
	count, bytes int
	descriptors  int // the fewest that were seen open, or 0
	scanned      int // by that collection
	next         time.Time
}

// Hold calls release once holder is garbage. That frees the given number of bytes, as far as is known. Hold may collect
// first, and so run any release.
func Hold[T any](holder *T, bytes int, release func()) {
	pace(bytes)
	pointer := weak.Make(holder)
	h := &hold{isNeeded: func() bool { return pointer.Value() != nil }, release: release}
	holds.Lock()
	holds.all = append(holds.all, h)
	holds.Unlock()
	runtime.AddCleanup(holder, func(h *hold) {
		// A release may wait for the GIL, which a cleanup must not do. The first of a collection's takes them all.
		if !h.released.Load() && !holds.collecting.Load() {
			go releaseAll(takeUnneeded())
		}
	}, h)
}

// pace collects if it is time to. The caller waits for that, so that it cannot outrun the releases, unless nothing is
// known to be piling up and the heap is large.
func pace(bytes int) {
	pilesUp, isDue := noteHold(bytes)
	if !pilesUp && !isDue || !holds.collecting.CompareAndSwap(false, true) {
		return
	}
	if _, scanned, _ := heapBytes(); pilesUp || scanned < collectAfter {
		collectHolds()
	} else {
		go collectHolds()
	}
}

// noteHold counts a new hold. It reports whether bytes or descriptors are piling up, and whether enough time has passed
// for another collection.
func noteHold(bytes int) (pilesUp, isDue bool) {
	holds.Lock()
	defer holds.Unlock()
	holds.count++
	holds.bytes += bytes
	if len(holds.all) == 0 {
		return false, false
	}
	pilesUp = holds.bytes > max(collectAfter, holds.scanned)
	if holds.count%holdsPerCount == 0 {
		open := process.Descriptors()
		if holds.descriptors == 0 || open < holds.descriptors {
			holds.descriptors = open
		}
		pilesUp = pilesUp || open-holds.descriptors > max(descriptorsWorthCollecting, open/8)
	}
	return pilesUp, time.Now().After(holds.next)
}

func collectHolds() {
	start := time.Now()
	runtime.GC()
	unneeded := takeUnneeded()
	holds.collecting.Store(false)
	unneeded = append(unneeded, takeUnneeded()...) // what another collection has found meanwhile
	_, scanned, _ := heapBytes()
	holds.Lock()
	holds.bytes = 0
	holds.descriptors = 0
	holds.scanned = int(scanned)
	holds.next = time.Now().Add(max(collectingShare*time.Since(start), shortestInterval))
	holds.Unlock()
	releaseAll(unneeded)
}

// takeUnneeded removes the holds whose holders have been collected, and returns them.
func takeUnneeded() (unneeded []*hold) {
	holds.Lock()
	defer holds.Unlock()
	needed := holds.all[:0]
	for _, h := range holds.all {
		if h.isNeeded() {
			needed = append(needed, h)
		} else {
			h.released.Store(true)
			unneeded = append(unneeded, h)
		}
	}
	clear(holds.all[len(needed):])
	holds.all = needed
	return unneeded
}

func releaseAll(unneeded []*hold) {
	for _, h := range unneeded {
		h.release()
	}
}

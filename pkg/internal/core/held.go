package core

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/dlpackgo/dlpackgo/pkg/internal/process"
)

// Go paces its collector by its own heap, in which a file or an array of Python's counts for a few bytes. A program that
// hands Go one after another would run out of descriptors or memory before Go saw a reason to collect. So what is held
// sets the pace too. It is time for a collection when any of these has happened since the last:
//
//   - Go has come to hold as many bytes as were worth scanning then.
//   - The process has opened many descriptors.
//   - So much time has passed that collecting takes only a small share of it. That is for callables, whose size is unknown.
const (
	descriptorsWorthCollecting = 32
	holdsPerLook               = 8 // at the descriptors, which takes system calls
	collectingShare            = 20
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
	all []*hold

	// Since the last collection that Hold made.
	count, bytes    int
	descriptors     int // the fewest that were seen open, or 0
	bytesWorthScans int
	next            time.Time
}

// Hold calls release once holder is garbage. That frees the given number of bytes, as far as is known. Hold may collect
// first, and so run any release.
func Hold[T any](holder *T, bytes int, release func()) {
	if isTimeToCollect(bytes) {
		collectHolds()
	}
	pointer := weak.Make(holder)
	h := &hold{isNeeded: func() bool { return pointer.Value() != nil }, release: release}
	holds.Lock()
	holds.all = append(holds.all, h)
	holds.Unlock()
	runtime.AddCleanup(holder, func(h *hold) {
		// A release may wait for the GIL, which a cleanup must not do. The first of a collection's takes them all.
		if !h.released.Load() {
			go releaseAll(takeUnneeded())
		}
	}, h)
}

func isTimeToCollect(bytes int) bool {
	now := time.Now()
	holds.Lock()
	defer holds.Unlock()
	holds.count++
	holds.bytes += bytes
	if holds.next.IsZero() {
		holds.next = now.Add(shortestInterval)
	}
	isTime := holds.bytes > max(collectAfter, holds.bytesWorthScans) || now.After(holds.next)
	if holds.count%holdsPerLook == 0 {
		open := process.Descriptors()
		if holds.descriptors == 0 || open < holds.descriptors {
			holds.descriptors = open
		}
		isTime = isTime || open-holds.descriptors > max(descriptorsWorthCollecting, open/8)
	}
	if !isTime || len(holds.all) == 0 {
		return false
	}
	// Other threads carry on while this one collects.
	holds.bytes, holds.descriptors, holds.next = 0, 0, now.Add(time.Hour)
	return true
}

func collectHolds() {
	start := time.Now()
	runtime.GC()
	unneeded := takeUnneeded()
	_, scanned, _ := heapBytes()
	holds.Lock()
	holds.bytesWorthScans = int(scanned)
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

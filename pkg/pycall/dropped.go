package pycall

import (
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// Entering Go costs more than all the rest of dropping an object. So for a moment after it has done that, C only lists the
// handles that Python drops. The next call releases them, before anything of the user's could tell, or else a timer does.
const listingTime = 100 * time.Millisecond

// release drops a handle, unless that is 0, and those that C has listed.
func release(h handle) {
	var x any
	if h != 0 {
		table.Lock()
		x = h.dropReference()
		table.Unlock()
	}
	if releasePending(); dropped().wanted.CompareAndSwap(0, 1) {
		time.AfterFunc(listingTime, func() {
			dropped().wanted.Store(0)
			releasePending()
			// Their sizes are unknown, and one may have been the last to keep a callable.
			core.CollectSoon(keptCallbacks().Load() > 0)
		})
	}
	if s, ok := x.(stopper); ok {
		s.stopping().stop()
	}
}

// A stoppable is embedded in a value that has work in progress, which is to stop as soon as Python drops it.
type stoppable struct{ stop func() }

// A stopper is a value that embeds a stoppable. No type of the user's can be one by accident.
type stopper interface{ stopping() *stoppable }

func (s *stoppable) stopping() *stoppable { return s }

// hasPendingReleases reports whether C has listed handles that are yet to be released.
func hasPendingReleases() bool {
	d := dropped()
	return d.listed.Load() != d.released.Load()
}

func releasePending() {
	d := dropped()
	table.Lock()
	next, end := d.released.Load(), d.listed.Load()
	for ; next != end; next++ {
		handle(d.handles[next%uint32(len(d.handles))]).dropReference()
	}
	d.released.Store(end)
	table.Unlock()
}

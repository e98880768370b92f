package pycall

import (
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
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
	if releasePending(); wire.Dropped().Wanted.CompareAndSwap(0, 1) {
		time.AfterFunc(listingTime, func() {
			wire.Dropped().Wanted.Store(0)
			releasePending()
			// Their sizes are unknown, and one may have been the last to keep a callable.
			core.CollectSoon(wire.KeptCallbacks().Load() > 0)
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
	d := wire.Dropped()
	return d.Listed.Load() != d.Released.Load()
}

func releasePending() {
	d := wire.Dropped()
	table.Lock()
	next, end := d.Released.Load(), d.Listed.Load()
	for ; next != end; next++ {
		handle(d.Handles[next%uint32(len(d.Handles))]).dropReference()
	}
	d.Released.Store(end)
	table.Unlock()
}

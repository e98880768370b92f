package handles

import (
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Entering Go costs more than all the rest of dropping an object. So for a moment after it has done that, C only lists
// the handles that Python drops. The next call releases them, before anything of the user's could tell, or else a timer
// does.
const listingTime = 100 * time.Millisecond

// release drops a handle, unless that is 0, and those that C has listed. It then asks C to list the next ones.
func release(h Handle) {
	var x any
	if h != 0 {
		table.Lock()
		x = h.dropReference()
		table.Unlock()
	}
	ReleasePending()
	if wire.Dropped().Wanted.CompareAndSwap(0, 1) {
		time.AfterFunc(listingTime, func() {
			wire.Dropped().Wanted.Store(0)
			ReleasePending()
			// Their sizes are unknown, and one may have been the last to keep a callable.
			core.CollectSoon(wire.KeptCallbacks().Load() > 0)
		})
	}
	if s, ok := x.(Stopper); ok {
		s.stopping().Stop()
	}
}

// HasPendingReleases reports whether C has listed handles that are yet to be released.
func HasPendingReleases() bool {
	d := wire.Dropped()
	return d.Listed.Load() != d.Released.Load()
}

// ReleasePending drops the handles that C has listed.
func ReleasePending() {
	d := wire.Dropped()
	table.Lock()
	next, end := d.Released.Load(), d.Listed.Load()
	for ; next != end; next++ {
		Handle(d.Handles[next%uint32(len(d.Handles))]).dropReference()
	}
	d.Released.Store(end)
	table.Unlock()
}

// A Stoppable is embedded in a value that has work in progress, which is to stop as soon as Python drops it.
type Stoppable struct{ Stop func() }

// A Stopper is a value that embeds a [Stoppable]. No type of the user's can be one by accident.
type Stopper interface{ stopping() *Stoppable }

func (s *Stoppable) stopping() *Stoppable { return s }

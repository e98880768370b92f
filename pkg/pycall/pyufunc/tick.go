package pyufunc

import (
	"sync/atomic"
	"time"
)

// Tick counts up while any loop runs. Nothing says how long an element takes, so a loop looks for Python's signals when
// this changes, and not after some number of elements.
var Tick atomic.Uint32

// tickEvery is much longer than the 5 ms for which a look for signals may wait for the GIL.
const tickEvery = 50 * time.Millisecond

var (
	loops   atomic.Int32 // that are running
	ticking atomic.Bool
)

// keepTicking sets a timer for the next tick, unless one is set or no loop is running.
func keepTicking() {
	if loops.Load() > 0 && !ticking.Load() && ticking.CompareAndSwap(false, true) {
		time.AfterFunc(tickEvery, func() {
			Tick.Add(1)
			ticking.Store(false)
			keepTicking()
		})
	}
}

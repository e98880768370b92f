package goroutine

import (
	"slices"
	"sync/atomic"
	"unsafe"
	"weak"
)

// A goroutine often outlives the call that started it, and serves later ones, as a pool's worker does. When it dies, a
// call that waits for it is not its own. Such a call is known by having an object that the crew serves, or by having
// sent on a channel from which the crew receives.

// A loss is the last death in a crew.
type loss struct {
	crew    *Crew // or nil, for the goroutines that no call has started
	summary error // of the failure

	// An exception has a traceback, and that has arrays. It is kept only by the calls that may come to raise it.
	failure weak.Pointer[error]
}

// recentLosses has the latest loss of each crew, newest last. A channel cannot point at its receivers, so they are
// looked up here.
var recentLosses atomic.Pointer[[]*loss]

const lossesKept = 64

func (c *Crew) noteLoss(failure *error) {
	l := &loss{c, reporter.Summary(*failure), weak.Make(failure)}
	if c != nil {
		c.loss.Store(l)
	}
	for isStored := false; !isStored; {
		old := recentLosses.Load()
		var all []*loss
		if old != nil {
			all = slices.DeleteFunc(slices.Clone(*old), func(other *loss) bool { return other.crew == c })
		}
		all = append(all[max(len(all)-lossesKept+1, 0):], l)
		isStored = recentLosses.CompareAndSwap(old, &all)
	}
	Alarm()
}

// HasLost reports whether a member has died.
func (c *Crew) HasLost() bool { return c.loss.Load() != nil }

// hasSentTo reports whether the leader has sent on a channel from which another crew receives.
func (c *Crew) hasSentTo(other *Crew) bool {
	for i := range c.sentTo {
		channel := unsafe.Pointer(c.sentTo[i].Load())
		if channel != nil && hooks.extras(channel).receiver.Load() == uintptr(unsafe.Pointer(other))|1 {
			return true
		}
	}
	return false
}

// reliesOn reports whether another crew may be working for this one's leader.
func (c *Crew) reliesOn(other *Crew) bool {
	return c.hasSentTo(other) || slices.Contains(c.Call.BackgroundCrews(), other)
}

// lossesReliedOn returns the losses of the crews that may be working for this one's leader.
func (c *Crew) lossesReliedOn() (found []*loss) {
	recent := recentLosses.Load()
	if recent == nil {
		return nil
	}
	for _, l := range *recent {
		if c.hasSentTo(l.crew) {
			found = append(found, l)
		}
	}
	for _, servant := range c.Call.BackgroundCrews() {
		if l := servant.loss.Load(); l != nil {
			found = append(found, l)
		}
	}
	return found
}

// keepCause returns the failure behind a loss, and has the crew keep it from the collector.
func (c *Crew) keepCause(l *loss) error {
	failure := l.failure.Value()
	if failure == nil {
		return l.summary
	}
	c.Use()
	c.cause.Store(failure)
	return *failure
}

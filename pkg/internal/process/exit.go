package process

// #include "process.h"
import "C"

import (
	"sync/atomic"
	"time"
)

// Go's threads run on while the host program exits. That destroys the static objects of its C++ libraries, such as
// Arrow's memory pool, and a deleter that runs meanwhile finds them gone.

// Releases admits the calls that give foreign memory back, until the host program begins to exit.
var Releases Gate

// A Gate lets any thread through until it is closed, and after that only the thread that closed it.
type Gate struct {
	closedBy atomic.Uintptr // a thread, or 0
	inside   atomic.Int64
}

// Enter reports whether this thread may go on. If so, it must call Leave afterwards.
func (g *Gate) Enter() bool {
	g.inside.Add(1) // first, so that Close sees this thread unless this thread sees Close
	if thread := g.closedBy.Load(); thread != 0 && thread != uintptr(C.dlg_thread_id()) {
		g.Leave()
		return false
	}
	return true
}

// Leave undoes Enter.
func (g *Gate) Leave() { g.inside.Add(-1) }

// Close waits for those who are inside, for at most the given time. Its goroutine must be locked to its thread, as one
// that C has called is.
func (g *Gate) Close(patience time.Duration) {
	g.closedBy.Store(uintptr(C.dlg_thread_id()))
	Drain(patience, g.inside.Load)
}

// Drain waits until a count of threads is zero, for at most the given time.
func Drain(patience time.Duration, count func() int64) {
	deadline := time.Now().Add(patience)
	for count() > 0 && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

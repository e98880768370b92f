package wire

// #include "wire.h"
import "C"

import (
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/process"
)

const (
	// leaveWait is how long the exit waits for callbacks that are running. One that blocks may never end.
	leaveWait = time.Second
	// holdTime outlasts another module's leaveWait. It has an end since a late finaliser may need a callback.
	holdTime = 3 * leaveWait
)

// KeepGoroutinesOut sees that no goroutine is in Python when the exiting interpreter stops other threads.
//
// Free-threaded CPython may hand a lock to a waiting thread that it has just stopped, and then wait for that lock
// itself, for ever. Any callback can be such a waiter: a lookup in sys.modules may take a lock, and deleting a thread's
// state always does. Making a state at that time may write to those that the exit has freed. A build with a GIL has
// neither fault.
func KeepGoroutinesOut() {
	if C.DLG_FREE_THREADED == 0 {
		return
	}
	C.dlg_hold_guests(1)
	process.Drain(leaveWait, func() int64 { return int64(C.dlg_guests()) })
	time.AfterFunc(holdTime, func() { C.dlg_hold_guests(0) })
}

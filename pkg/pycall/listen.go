package pycall

import (
	"context"
	"runtime/pprof"
	"sync"
	"unsafe"
)

// A callable that Go has kept may run on any goroutine, long after the call that it was passed to. It works
// for the call that started that goroutine, and all that a goroutine inherits is its profiler labels. So while
// Go keeps callables, each call listens under a label of its own. The user's code may replace the label, so
// nothing that must be certain rests on it.
var listeners struct {
	sync.Mutex
	byLabel map[unsafe.Pointer]*raised
}

// The runtime promises to keep these two names linkable.
//
//go:linkname goroutineLabel runtime/pprof.runtime_getProfLabel
func goroutineLabel() unsafe.Pointer

//go:linkname setGoroutineLabel runtime/pprof.runtime_setProfLabel
func setGoroutineLabel(unsafe.Pointer)

// listen gives the call's goroutine a new label, unless it has done so.
func (c *Call) listen() {
	r := c.raised()
	if c.rare.labelled {
		return
	}
	c.rare.labelled, c.rare.outerLabel = true, goroutineLabel()
	// Labels are told apart by their address.
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("caller", "python")))
	listeners.Lock()
	defer listeners.Unlock()
	if listeners.byLabel == nil {
		listeners.byLabel = map[unsafe.Pointer]*raised{}
	}
	r.label = goroutineLabel()
	listeners.byLabel[r.label] = r
}

func (r *raised) stopListening() {
	if r.label != nil {
		listeners.Lock()
		defer listeners.Unlock()
		delete(listeners.byLabel, r.label)
	}
}

// listener returns the running call that started this goroutine, or nil.
func listener() *raised {
	listeners.Lock()
	defer listeners.Unlock()
	return listeners.byLabel[goroutineLabel()]
}

// tellListeners reports a failure on a goroutine that no running call is known to have started. It may be a
// worker for any of them, so all fail rather than go on with zero values.
func tellListeners(failure error, urgent bool) {
	listeners.Lock()
	heard := false
	for _, r := range listeners.byLabel {
		heard = !r.outlivesCall.Load() && r.insist(failure, urgent) || heard
	}
	listeners.Unlock()
	if python := pythonErrorIn(failure); !heard && python != nil {
		reportUnraisable(python.Exception())
	}
}

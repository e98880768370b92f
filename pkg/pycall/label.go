package pycall

import (
	"bytes"
	"context"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// The only thing that a goroutine inherits is its profiler labels. A call that needs to know the goroutines
// that it started runs under a label of its own.
const labelKey = "python call"

var labelsIssued atomic.Uint64

// The runtime promises to keep these two names linkable.
//
//go:linkname goroutineLabel runtime/pprof.runtime_getProfLabel
func goroutineLabel() unsafe.Pointer

//go:linkname setGoroutineLabel runtime/pprof.runtime_setProfLabel
func setGoroutineLabel(unsafe.Pointer)

// straggleTime bounds the wait for goroutines that a panic has left behind.
const straggleTime = time.Second

// runLabelled is guard(c, run) under a new label.
func (c *Call) runLabelled() error {
	outer, name := goroutineLabel(), strconv.FormatUint(labelsIssued.Add(1), 10)
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(labelKey, name)))
	if keptCallbacks.Load() > 0 {
		c.raised().listen(goroutineLabel())
	}
	failure := guard(c, (*Call).run)
	setGoroutineLabel(outer)
	if c.fn.Concurrent && unwound(failure) && !goroutinesEnd(name) {
		c.abandonArguments()
	}
	return failure
}

// unwound reports whether the function was cut short, and so may have skipped a wait.
func unwound(failure error) bool {
	if user, ok := failure.(*goFailure); ok {
		return user.stack != ""
	}
	// Any other failure is a callable's, or comes before the function has started a goroutine.
	return failure != nil
}

// goroutinesEnd waits for the goroutines with a label, and reports whether they ended in time.
func goroutinesEnd(name string) bool {
	label := []byte(strconv.Quote(labelKey) + ":" + strconv.Quote(name))
	deadline := time.Now().Add(straggleTime)
	for pause := time.Millisecond; time.Now().Before(deadline); pause *= 2 {
		var profile bytes.Buffer
		if pprof.Lookup("goroutine").WriteTo(&profile, 1) == nil && !bytes.Contains(profile.Bytes(), label) {
			return true
		}
		time.Sleep(min(pause, straggleTime/10))
	}
	return false
}

// abandonArguments leaks what the call has borrowed, since a goroutine may still use it.
func (c *Call) abandonArguments() {
	for owner := core.At[core.Owner](c.frame.owners); owner != nil; owner = core.At[core.Owner](owner.Next) {
		owner.Kind, owner.Keep = core.OwnerNone, 0
	}
	r := c.extra()
	r.closers, r.abandoned = nil, true
}

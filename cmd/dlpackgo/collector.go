package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The analysis makes much garbage, so a small heap may treble between collections. A large library's may not: that
// would take gigabytes, while the compilers are running too.
const (
	maxGarbage   = 700 << 20 // unless that is less than minGCPercent of what is live
	minGCPercent = 40
	maxGCPercent = 200
)

// gcPercentFor returns the value of GOGC for so many live bytes.
func gcPercentFor(live uint64) int {
	return int(min(max(100*maxGarbage/max(live, 1), minGCPercent), maxGCPercent))
}

// paceCollector sets GOGC to suit the heap, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercentFor(live[0].Value.Uint64()))
	garbage := new(*byte) // with a pointer in it, since Go may never clean up a tiny object without
	runtime.AddCleanup(garbage, func(struct{}) { paceCollector() }, struct{}{})
}

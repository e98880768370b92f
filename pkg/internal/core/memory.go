package core

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Go paces its collector by allocation and cannot see Python drop a result. Left alone, it lets dead
// results pile up to the size of the live ones, and an idle process keeps them for minutes.
const (
	collectAfter = 32 << 20    // dropped bytes that are worth a collection
	returnAfter  = time.Second // quiet time before free memory goes back to the system
)

var dropped atomic.Int64

var collector struct {
	sync.Mutex
	idle      *time.Timer
	dropped   uint64 // since the last collection that we forced
	allocated uint64 // the runtime's total at that collection
}

// Dropped notes that a buffer of the given size has probably become garbage.
func Dropped(bytes int, mayBlock bool) {
	switch {
	case dropped.Add(int64(bytes)) < collectAfter || !worthCollecting(mayBlock):
	case bytes < collectAfter:
		runtime.GC()
	default:
		// As malloc does. Were it kept, a small object could settle in it, and the next buffer not fit.
		debug.FreeOSMemory()
	}
}

func worthCollecting(mayBlock bool) bool {
	collector.Lock()
	defer collector.Unlock()
	collector.dropped += uint64(dropped.Swap(0))
	if collector.idle == nil {
		collector.idle = time.AfterFunc(returnAfter, debug.FreeOSMemory)
	} else {
		collector.idle.Reset(returnAfter)
	}
	if !mayBlock {
		return false
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	allocated, scanned := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	// Views of one lasting buffer free nothing, and a collection costs as much as the pointers it scans.
	if allocated-collector.allocated < collectAfter || collector.dropped < scanned {
		return false
	}
	collector.dropped, collector.allocated = 0, allocated
	return true
}

// CollectSoon arranges a collection for when the process has been quiet for a moment.
func CollectSoon() { worthCollecting(false) }

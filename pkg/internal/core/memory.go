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
	due       bool          // the timer has garbage to collect for certain
	deadline  time.Time     // after which that is no longer put off, if it is not zero
	took      time.Duration // how long the timer's last collection took
	dropped   uint64        // since the last collection that we forced
	allocated uint64        // the runtime's total at that collection
}

// Dropped notes that a buffer of the given size has probably become garbage. It does not wait.
func Dropped(bytes int) { drop(bytes, false, false) }

// drop is Dropped, but collects at once if it may wait. replaced says that a newer large buffer is pinned.
func drop(bytes int, mayWait, replaced bool) {
	if dropped.Add(int64(bytes)) < collectAfter {
		return
	}
	collectWhenQuiet(true) // a busy process collects these below
	switch {
	case !worthCollecting(mayWait):
	case bytes < collectAfter || !replaced:
		runtime.GC()
	default:
		// A small object could settle where the dropped buffer was. The next buffer would then not fit
		// there, and take new pages while these stayed resident.
		debug.FreeOSMemory()
	}
}

func worthCollecting(mayWait bool) bool {
	collector.Lock()
	defer collector.Unlock()
	collector.dropped += uint64(dropped.Swap(0))
	if !mayWait {
		return false
	}
	// Views of one lasting buffer free nothing, and a collection costs as much as the pointers it scans.
	// If Go has collected by itself, one more would only make it give back pages that the next result needs.
	allocated, scanned, held := heapBytes()
	if min(allocated-collector.allocated, held) < collectAfter || collector.dropped < scanned {
		return false
	}
	collector.dropped, collector.allocated = 0, allocated
	return true
}

// heapBytes returns all that was ever allocated, what a collection scans, and what objects take now, dead ones
// included.
func heapBytes() (allocated, scanned, held uint64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/scan/heap:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()
}

// CollectSoon arranges a collection for when the process has been quiet for a moment. Unless the caller
// is certain of garbage, that happens only if Go has allocated much since the last one. A busy process
// puts certain garbage off only for as long as keeps collecting to a small share of its time.
func CollectSoon(certain bool) {
	collector.Lock()
	if certain && collector.deadline.IsZero() {
		collector.deadline = time.Now().Add(max(returnAfter, collectingShare*collector.took))
	}
	collector.Unlock()
	collectWhenQuiet(certain)
}

func collectWhenQuiet(certain bool) {
	collector.Lock()
	defer collector.Unlock()
	delay := returnAfter
	if !collector.deadline.IsZero() {
		delay = min(delay, time.Until(collector.deadline))
	}
	switch {
	case collector.idle == nil:
		collector.idle = time.AfterFunc(delay, collectWhileIdle)
	case certain || !collector.due: // a stream of small objects must not put off a collection that is due
		collector.idle.Reset(delay)
	}
	collector.due = collector.due || certain
}

func collectWhileIdle() {
	allocated, _, _ := heapBytes()
	collector.Lock()
	due := collector.due || allocated >= collector.allocated+collectAfter
	collector.due, collector.deadline = false, time.Time{}
	if due {
		collector.dropped, collector.allocated = 0, max(allocated, collector.allocated)
	}
	collector.Unlock()
	if !due {
		return
	}
	start := time.Now()
	debug.FreeOSMemory()
	collector.Lock()
	defer collector.Unlock()
	collector.took = time.Since(start)
}

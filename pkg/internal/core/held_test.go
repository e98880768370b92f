package core

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhatIsHeldSetsThePaceOfCollecting(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	type holder struct{ _ *int }
	const size = collectAfter / 4
	var released, neededReleased atomic.Int64
	needed := new(holder)
	Hold(needed, size, func() { neededReleased.Add(1) })
	for range 100 {
		Hold(new(holder), size, func() { released.Add(1) })
	}
	// A goroutine may be releasing some of them, but no further collection comes.
	assert.Eventually(t, func() bool { return released.Load() >= 95 }, time.Minute, time.Millisecond)
	assert.Zero(t, neededReleased.Load())
	runtime.KeepAlive(needed)

	runtime.GC()
	allReleased := func() bool { return released.Load() == 100 && neededReleased.Load() == 1 }
	assert.Eventually(t, allReleased, time.Minute, time.Millisecond)
}

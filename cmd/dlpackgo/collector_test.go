package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALargerHeapIsCollectedSooner(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 200, 100: 200, 700: 100, 1400: 50, 10_000: 40} {
		assert.Equal(t, want, gcPercentFor(megabytes<<20), "with %d MB", megabytes)
	}
}

func TestThePaceFollowsTheHeap(t *testing.T) {
	awaitPercent := func(isWanted func(percent uint64) bool) {
		assert.Eventually(t, func() bool {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(percent)
			return isWanted(percent[0].Value.Uint64())
		}, time.Minute, time.Millisecond)
	}
	paceCollector()
	held := make([]byte, maxGarbage)
	awaitPercent(func(percent uint64) bool { return percent < 100 })
	runtime.KeepAlive(held)
	awaitPercent(func(percent uint64) bool { return percent == maxGCPercent })
}

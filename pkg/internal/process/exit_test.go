package process

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func entersFromAnotherThread(g *Gate) bool {
	entered := make(chan bool)
	go func() { entered <- g.Enter() }()
	return <-entered
}

func TestAClosedGateAdmitsOnlyTheThreadThatClosedIt(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var g Gate
	require.True(t, entersFromAnotherThread(&g))
	g.Leave()

	g.Close(time.Minute)
	assert.False(t, entersFromAnotherThread(&g))
	assert.Zero(t, g.inside.Load())
	assert.True(t, g.Enter())
}

func TestClosingAGateWaitsForThoseInside(t *testing.T) {
	var g Gate
	require.True(t, g.Enter())
	g.Close(time.Millisecond) // gives up

	var hasLeft atomic.Bool
	time.AfterFunc(20*time.Millisecond, func() {
		hasLeft.Store(true)
		g.Leave()
	})
	g.Close(time.Minute)
	assert.True(t, hasLeft.Load())
}

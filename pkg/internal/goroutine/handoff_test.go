package goroutine

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASideThatStopsSpinningGetsNoHandoff(t *testing.T) {
	var b SpinHandoff
	assert.False(t, b.Request(true), "no writer has come yet")

	assert.False(t, b.Offer(true))
	asked, _ := b.AwaitRequest()
	assert.False(t, asked)
	assert.False(t, b.Request(true), "the writer has given up")

	b.Offer(true)
	assert.True(t, b.Request(true))
	assert.False(t, b.AwaitOffer(nil))
	assert.False(t, b.Offer(true), "the reader has given up")
}

func TestASpinningSideSeesWhatTheOtherDid(t *testing.T) {
	for _, readerSpins := range []bool{true, false} {
		var b SpinHandoff
		b.Offer(true)
		assert.True(t, b.Request(readerSpins))
		asked, spins := b.AwaitRequest()
		assert.Equal(t, [2]bool{true, readerSpins}, [2]bool{asked, spins})
		assert.Equal(t, readerSpins, b.Offer(false))
		assert.True(t, b.AwaitOffer(nil))
	}
}

func TestTheEndIsNoItem(t *testing.T) {
	var b SpinHandoff
	b.Offer(true)
	b.Request(true)
	b.End()
	assert.False(t, b.AwaitOffer(nil))
	assert.False(t, b.Request(true))
}

func TestLongTurnsAreSeldomSpunIn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	p, spun := SpinPolicy{}, 0
	for range 10_000 {
		p.last = time.Since(epoch) - time.Second
		if p.ShouldSpin() {
			spun++
		}
	}
	assert.Positive(t, spun, "the waits might become short again")
	assert.Less(t, spun, 100)
}

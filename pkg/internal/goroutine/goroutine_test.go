package goroutine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

//go:noinline
func around(run func()) { run() }

func nested(depth int) bool {
	if depth == 0 {
		return Inside(around)
	}
	return nested(depth - 1)
}

func elsewhere[T any](ask func() T) T {
	answer := make(chan T)
	go func() { answer <- ask() }()
	return <-answer
}

func TestInsideSeesThisGoroutinesWholeStackAndNoOther(t *testing.T) {
	assert.False(t, nested(1000))
	around(func() {
		assert.True(t, nested(1000))
		assert.False(t, elsewhere(func() bool { return nested(0) }))
	})
}

func TestAMarkPassesToDescendants(t *testing.T) {
	outer := CurrentMark()
	first, second := NewMark(), NewMark()
	assert.NotEqual(t, first, second)
	assert.Equal(t, second, elsewhere(func() Mark { return elsewhere(CurrentMark) }))
	SetMark(outer)
	assert.Equal(t, outer, elsewhere(CurrentMark))
}

func TestOnlyNewGoroutinesThatAreNotDetachedAreStragglers(t *testing.T) {
	old, straggler := make(chan bool), make(chan bool)
	defer close(old)
	go func() { <-old }()
	census.fewest, census.next = 0, time.Time{}
	elders := Elders()
	Detach(func() { <-old })
	assert.True(t, AwaitStragglers(elders, time.Minute))

	elsewhere(func() bool {
		go func() { <-straggler }() // whose parent ends
		return true
	})
	assert.False(t, AwaitStragglers(elders, 10*time.Millisecond))
	close(straggler)
	assert.True(t, AwaitStragglers(elders, time.Minute))
}

package goroutine

import (
	"runtime"
	"time"
)

// Two goroutines that take turns on different threads pay several microseconds to wake each other. While turns are shorter
// than that, each spins instead. Coroutines would be cheaper still, but one that starts on a thread of C's can never leave it.
const (
	shortTurn   = 10 * time.Microsecond
	longestSpin = 100 * time.Microsecond // long enough for the other to wake
	slowTurns   = 4                      // in a row, after which they stop spinning for a while
	longestRest = 1024                   // in turns
)

var epoch = time.Now()

// A SpinPolicy decides whether spinning pays. It does not when turns are long, or when the two must share a core.
type SpinPolicy struct {
	last             time.Duration
	slow, rest, next int
}

// ShouldSpin notes the start of one, and reports whether to spin in it.
func (p *SpinPolicy) ShouldSpin() bool {
	if p.rest > 0 {
		p.rest--
		return false
	}
	now := time.Since(epoch)
	if now-p.last < shortTurn {
		p.slow, p.next = 0, p.next/2
	} else if p.slow++; p.slow > slowTurns || runtime.GOMAXPROCS(0) == 1 {
		p.next = min(2*p.next+8, longestRest)
		p.slow, p.rest = 0, p.next
	}
	p.last = now
	return p.rest == 0
}

package goroutine

import (
	"runtime"
	"time"
	_ "unsafe" // for go:linkname
)

// A host and its guest pay several microseconds to wake each other for a callback. While a round, in which each runs
// once, is shorter than that, they spin instead.
const (
	shortRound  = 10 * time.Microsecond
	longestSpin = 100 * time.Microsecond // long enough for the other to wake
	slowRounds  = 4                      // in a row, after which they stop spinning for a while
	longestRest = 1024                   // in rounds
)

var epoch = time.Now()

// A spinPolicy decides whether spinning pays. It does not when rounds are long, or when the two must share a core.
type spinPolicy struct {
	last time.Duration // when the last round started
	slow int           // how many rounds in a row have been long
	rest int           // how many more rounds go without spinning
	next int           // the length of the last rest, which grows while spinning fails
}

// shouldSpin notes the start of a round, and reports whether to spin in it.
func (p *spinPolicy) shouldSpin() bool {
	if p.rest > 0 {
		p.rest--
		return false
	}
	now := time.Since(epoch)
	if now-p.last < shortRound {
		p.slow, p.next = 0, p.next/2
	} else {
		p.slow++
		if p.slow > slowRounds || runtime.GOMAXPROCS(0) == 1 {
			p.next = min(2*p.next+8, longestRest)
			p.slow, p.rest = 0, p.next
		}
	}
	p.last = now
	return p.rest == 0
}

// spin returns once isOver does, or after longestSpin.
func spin(isOver func() bool) {
	for deadline := time.Since(epoch) + longestSpin; time.Since(epoch) < deadline; {
		for range 16 {
			if isOver() {
				return
			}
			cpuPause(1)
		}
	}
}

// cpuPause leaves the core to its other hardware thread. The runtime promises to keep this name linkable.
//
//go:linkname cpuPause runtime.procyield
func cpuPause(cycles uint32)

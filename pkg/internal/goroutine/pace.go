package goroutine

import (
	"runtime"
	"time"
	_ "unsafe" // for go:linkname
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

// A Pace decides whether spinning pays. It does not when turns are long, or when the two must share a core.
type Pace struct {
	last             time.Duration
	slow, rest, next int
}

// Turn notes the start of one, and reports whether to spin in it.
func (p *Pace) Turn() bool {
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

// Spin waits a moment, without sleeping, for a buffered channel to have a value, and reports whether it has.
func Spin[T any](ch chan T) bool {
	for deadline := time.Duration(0); ; {
		for range 64 {
			if len(ch) > 0 {
				return true
			}
			relax(1)
		}
		if now := time.Since(epoch); deadline == 0 {
			deadline = now + longestSpin
		} else if now > deadline {
			return false
		}
	}
}

// relax leaves the core to its other hardware thread. The runtime promises to keep this name linkable.
//
//go:linkname relax runtime.procyield
func relax(cycles uint32)

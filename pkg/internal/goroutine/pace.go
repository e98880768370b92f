package goroutine

import (
	"runtime"
	"sync/atomic"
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

// A Side is one of the two that take turns.
type Side uint32

// The sides. The zero Side is neither.
const (
	Reader Side = 1 + iota
	Writer
)

// A Baton goes back and forth while the side that waits for it spins. It lies in one cache line, where a channel has several
// that both sides write. Whenever it is not taken, the sides must use a channel after all.
type Baton[T any] struct {
	_       [64]byte
	spinner atomic.Uint32
	Message T // is written before Pass, and read after Await
	_       [64]byte
}

// IsAwaited reports whether the other side is spinning.
func (b *Baton[T]) IsAwaited() bool { return b.spinner.Load() != 0 }

// Pass ends a turn, and reports whether the other side has taken the baton. With spin, the caller must go on to Await.
func (b *Baton[T]) Pass(side Side, spin bool) (taken bool) {
	if !spin {
		side = 0
	}
	return b.spinner.Swap(uint32(side)) != 0
}

// Await spins for a moment, and reports whether the baton has come back.
func (b *Baton[T]) Await(side Side) bool {
	for deadline := time.Duration(0); ; {
		for range 64 {
			if b.spinner.Load() != uint32(side) {
				return true
			}
			relax(1)
		}
		if now := time.Since(epoch); deadline == 0 {
			deadline = now + longestSpin
		} else if now > deadline {
			return !b.spinner.CompareAndSwap(uint32(side), 0)
		}
	}
}

// relax leaves the core to its other hardware thread. The runtime promises to keep this name linkable.
//
//go:linkname relax runtime.procyield
func relax(cycles uint32)

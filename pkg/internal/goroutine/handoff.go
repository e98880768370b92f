package goroutine

import (
	"sync/atomic"
	"time"
	_ "unsafe" // for go:linkname
)

// A SpinHandoff goes back and forth between a reader and a writer, while the one that waits for it spins. It is one word, where a
// channel has several cache lines that both sides write. Whenever it is not taken, they must use a channel after all.
type SpinHandoff struct{ spinner atomic.Uint32 }

const (
	nobody uint32 = iota
	reader
	writer
	ended
)

func spinning(side uint32, spin bool) uint32 {
	if spin {
		return side
	}
	return nobody
}

// Request asks for an item, and reports whether the writer was spinning. If so, and with spin, AwaitOffer must follow.
func (b *SpinHandoff) Request(spin bool) (taken bool) {
	return b.spinner.CompareAndSwap(writer, spinning(reader, spin))
}

// Offer announces an item, and reports whether the reader was spinning. With spin, AwaitRequest must follow.
func (b *SpinHandoff) Offer(spin bool) (taken bool) {
	return b.spinner.Swap(spinning(writer, spin)) == reader
}

// End says that there will be no more items.
func (b *SpinHandoff) End() { b.spinner.Store(ended) }

// AwaitOffer spins for a moment, or until the writer has an errand for the host, and reports whether an item has come.
func (b *SpinHandoff) AwaitOffer(host *Host) bool {
	now, passed := b.await(reader, host)
	return passed && now != ended
}

// AwaitRequest spins for a moment, and reports whether the reader has asked for an item, and whether it spins for that.
func (b *SpinHandoff) AwaitRequest() (asked, spins bool) {
	now, passed := b.await(writer, nil)
	return passed, now == reader
}

func (b *SpinHandoff) await(side uint32, host *Host) (now uint32, passed bool) {
	for deadline := time.Duration(0); ; {
		for range 64 {
			if now = b.spinner.Load(); now != side {
				return now, true
			}
			cpuPause(1)
		}
		if elapsed := time.Since(epoch); deadline == 0 {
			deadline = elapsed + longestSpin
		} else if (elapsed > deadline || host.IsAsked()) && b.spinner.CompareAndSwap(side, nobody) {
			return nobody, false
		}
	}
}

// cpuPause leaves the core to its other hardware thread. The runtime promises to keep this name linkable.
//
//go:linkname cpuPause runtime.procyield
func cpuPause(cycles uint32)

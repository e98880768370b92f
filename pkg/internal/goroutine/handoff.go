package goroutine

import (
	"sync/atomic"
	"time"
	_ "unsafe" // for go:linkname
)

// A SpinHandoff passes control between a reader and a writer, while the side that waits spins. It is one word, where a
// channel has several cache lines that both sides write. Whenever the other side is not spinning, the handoff is not
// taken, and the two must use a channel after all.
type SpinHandoff struct{ spinner atomic.Uint32 }

// These say who is spinning.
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
func (h *SpinHandoff) Request(spin bool) (taken bool) {
	return h.spinner.CompareAndSwap(writer, spinning(reader, spin))
}

// Offer announces an item, and reports whether the reader was spinning. With spin, AwaitRequest must follow.
func (h *SpinHandoff) Offer(spin bool) (taken bool) {
	return h.spinner.Swap(spinning(writer, spin)) == reader
}

// End says that there will be no more items.
func (h *SpinHandoff) End() { h.spinner.Store(ended) }

// AwaitOffer spins for a moment, or until the writer has an errand for the host, and reports whether an item has come.
func (h *SpinHandoff) AwaitOffer(host *Host) bool {
	now, passed := h.await(reader, host)
	return passed && now != ended
}

// AwaitRequest spins for a moment, and reports whether the reader has asked for an item, and whether it spins for that.
func (h *SpinHandoff) AwaitRequest() (asked, spins bool) {
	now, passed := h.await(writer, nil)
	return passed, now == reader
}

// await spins until the other side takes over. It is kept apart from [spin], because it is on the path of every item:
// it makes no indirect call, and does not read the clock if the handoff comes at once.
func (h *SpinHandoff) await(side uint32, host *Host) (now uint32, passed bool) {
	var deadline time.Duration
	for {
		for range 64 {
			now = h.spinner.Load()
			if now != side {
				return now, true
			}
			cpuPause(1)
		}
		if elapsed := time.Since(epoch); deadline == 0 {
			deadline = elapsed + longestSpin
		} else if (elapsed > deadline || host.IsAsked()) && h.spinner.CompareAndSwap(side, nobody) {
			return nobody, false
		}
	}
}

// cpuPause leaves the core to its other hardware thread. The runtime promises to keep this name linkable.
//
//go:linkname cpuPause runtime.procyield
func cpuPause(cycles uint32)

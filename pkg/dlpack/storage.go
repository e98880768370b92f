package dlpack

import (
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/process"
)

// An Owner keeps foreign memory alive. Release is called once, from any goroutine or thread, with
// no lock of this package held. Once a Python interpreter has begun to exit, only its own thread calls it.
type Owner interface{ Release() }

type releaseFunc func()

func (f releaseFunc) Release() {
	if f != nil {
		f()
	}
}

// A storage is a block of memory, shared by the handles and exports that count in refs.
type storage struct {
	refs   atomic.Int64
	owner  Owner          // nil for Go memory
	base   unsafe.Pointer // keeps Go memory alive
	origin *geometry      // how it came in

	// Foreign memory only.
	low, high uintptr // its addresses
	indexed   atomic.Bool
	legacy    bool     // read-only only because the legacy ABI cannot say otherwise
	places    [2]int32 // positions in the index's cells

	slot uint32 // in the export table; 0 while there are no exports

	// Memory that a Scope lent is gone once the scope has moved on from epoch, whatever refs says.
	lender *Scope
	epoch  uint64
}

var liveForeign, liveExports atomic.Int64

// Counts are the resources that only an explicit release gives back.
type Counts struct {
	Foreign int // blocks of foreign memory that have not been released
	Exports int // exports whose deleter has not run
}

// Live returns the current counts for the whole process.
func Live() Counts {
	return Counts{Foreign: int(liveForeign.Load()), Exports: int(liveExports.Load())}
}

// acquire takes a reference, unless the last one has gone.
func (m *storage) acquire() bool {
	for {
		n := m.refs.Load()
		if n == 0 {
			return false
		}
		if m.refs.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

func (m *storage) release() {
	if m.refs.Add(-1) != 0 || m.owner == nil {
		return
	}
	if m.indexed.Load() {
		foreign.remove(m)
	}
	liveForeign.Add(-1)
	if process.Releases.Enter() {
		defer process.Releases.Leave()
		m.owner.Release()
	}
}

func (m *storage) expired() bool { return m.lender != nil && m.lender.epoch.Load() != m.epoch }

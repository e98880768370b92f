package dlpack

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Lookup returns a new handle on a live foreign host tensor whose memory contains p, or nil. It
// knows the tensors that have been through [ViewOf] or [MutViewOf], which is how Go code comes by
// pointers into them. Where several overlap it favours the larger.
func Lookup(p unsafe.Pointer) *Tensor {
	if m := foreign.find(uintptr(p), uintptr(p)+1); m != nil {
		return newHandle(m.origin, m, Stream{})
	}
	return nil
}

// An addressIndex finds blocks by address. A block of class c is shorter than 2^c bytes, so it
// touches at most two cells of that size, and a search reads one cell for each class in use.
type addressIndex struct {
	classes atomic.Uint64 // bit c is set while counts[c] > 0
	mu      sync.Mutex
	counts  [64]int
	cells   map[cell][]*storage
}

type cell struct{ class, number uintptr }

var foreign addressIndex

// cells returns the class of m and the first and last cell that it touches.
func (m *storage) cells() (class, first, last uintptr) {
	class = uintptr(bits.Len(uint(m.high - m.low)))
	return class, m.low >> class, (m.high - 1) >> class
}

// add indexes m, on which the caller holds a reference, unless that has been done.
func (x *addressIndex) add(m *storage) {
	if m.owner == nil || m.low == m.high || m.indexed.Load() {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if m.indexed.Load() {
		return
	}
	if x.cells == nil {
		x.cells = make(map[cell][]*storage)
	}
	class, first, last := m.cells()
	for number := first; number <= last; number++ {
		key := cell{class, number}
		blocks := x.cells[key]
		m.places[number&1] = int32(len(blocks))
		x.cells[key] = append(blocks, m)
	}
	x.counts[class]++
	x.classes.Or(1 << class)
	m.indexed.Store(true)
}

func (x *addressIndex) remove(m *storage) {
	x.mu.Lock()
	defer x.mu.Unlock()
	class, first, last := m.cells()
	for number := first; number <= last; number++ {
		key := cell{class, number}
		blocks := x.cells[key]
		end, place := len(blocks)-1, m.places[number&1]
		if end == 0 {
			delete(x.cells, key)
			continue
		}
		blocks[end].places[number&1] = place
		blocks[place] = blocks[end]
		blocks[end] = nil
		x.cells[key] = blocks[:end]
	}
	x.counts[class]--
	if x.counts[class] == 0 {
		x.classes.And(^(1 << class))
	}
}

// find returns a block that covers [low, high), with a reference taken, or nil.
func (x *addressIndex) find(low, high uintptr) *storage {
	classes := x.classes.Load()
	if classes == 0 {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for classes != 0 {
		class := uintptr(bits.Len64(classes) - 1)
		classes &^= 1 << class
		for _, m := range x.cells[cell{class, low >> class}] {
			if m.low <= low && low < m.high && high <= m.high && m.acquire() {
				return m
			}
		}
	}
	return nil
}

package dlpack

import (
	"sync/atomic"
	"unsafe"
)

// A Scope bounds the life of views made by [Borrow]. The zero value is ready for use. It must not
// be copied.
type Scope struct {
	epoch atomic.Uint64 // a multiple of epochStep
	mem   *storage      // set if the scope is the life of a Tensor handle
}

// epochStep leaves the low byte of a view's tag free for its rank.
const epochStep = 1 << 8

// goHeap never ends. It marks views of memory that this package allocated, which need no Lookup.
var goHeap Scope

// End makes every view borrowed so far, and every view derived from one, panic with [ErrClosed].
// The scope can then lend again.
func (s *Scope) End() { s.epoch.Add(epochStep) }

// Borrow returns a view, valid until s ends, of the elements that start at first. It does not
// allocate. dims holds the shape and then the strides, which must have passed [Descriptor.Check].
// It is not copied, so it must stay unchanged until s ends. s may be nil if both the elements and
// dims are Go memory.
func Borrow[T Element](s *Scope, first *T, dims []int) MutView[T] {
	tag := rankTag(len(dims) / 2)
	if s != nil {
		tag |= s.epoch.Load()
	}
	return MutView[T]{View[T]{first: first, dims: unsafe.SliceData(dims), scope: s, tag: tag}}
}

// rankTag encodes a rank so that the zero View has rank 1.
func rankTag(rank int) uint64 { return uint64(rank ^ 1) }

package strided

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A Loan is the memory of an argument, from its lowest byte to just past its highest.
type Loan struct {
	Low, High uintptr
	Ref       *core.TensorRef
	Written   bool
}

// Unwritable has the flags of a tensor that Go must not write in place. Writes to a copy that the producer has made for
// us would be lost.
const Unwritable = dlpack.ReadOnly | dlpack.IsCopied

func (l Loan) holds(low, high uintptr) bool { return l.Low <= low && high <= l.High }
func (l Loan) readOnly() bool               { return l.Ref.Flags&Unwritable != 0 }

// ByAddress orders loans by their lowest byte.
func ByAddress(a, b Loan) int { return cmp.Compare(a.Low, b.Low) }

// Loans are the arguments that Go uses in place. Callbacks search them from any goroutine.
type Loans struct {
	All   []Loan
	mu    sync.Mutex
	index *[2][]Loan // the writable loans and the read-only ones, sorted; made when many are searched
}

// fewLoans is the most loans that are searched one by one, and whose slice is kept for the next call.
const fewLoans = 16

// Add records a loan. All must have been added before the first search.
func (ls *Loans) Add(l Loan) { ls.All = append(ls.All, l) }

// Reset forgets the loans, for the next call.
func (ls *Loans) Reset() {
	ls.All = ls.All[:0]
	if cap(ls.All) > fewLoans {
		ls.All, ls.index = nil, nil
	}
}

// Find returns the argument whose memory holds the bytes [low, high), preferring a writable one.
func (ls *Loans) Find(low, high uintptr) (found *core.TensorRef) {
	if len(ls.All) <= fewLoans {
		for _, l := range ls.All {
			if l.holds(low, high) && (found == nil || found.Flags&Unwritable != 0) {
				found = l.Ref
			}
		}
		return found
	}
	for _, sorted := range ls.indexed() {
		i := sort.Search(len(sorted), func(i int) bool { return sorted[i].Low > low })
		if i > 0 && sorted[i-1].holds(low, high) {
			return sorted[i-1].Ref
		}
	}
	return nil
}

// indexed sorts the loans, and leaves out each that lies inside an earlier one of its kind. So of those
// that start at or before an address, the last one reaches furthest.
func (ls *Loans) indexed() *[2][]Loan {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.index == nil {
		ls.index = new([2][]Loan)
		for _, l := range slices.SortedFunc(slices.Values(ls.All), ByAddress) {
			kind := &ls.index[0]
			if l.readOnly() {
				kind = &ls.index[1]
			}
			if len(*kind) == 0 || l.High > (*kind)[len(*kind)-1].High {
				*kind = append(*kind, l)
			}
		}
	}
	return ls.index
}

// WholeOf returns the argument that a tensor ref is, or is a part of.
func WholeOf(r *core.TensorRef) *core.TensorRef {
	if r.Owner.Kind == core.OwnerAlias {
		return core.At[core.TensorRef](r.Owner.Ref)
	}
	return r
}

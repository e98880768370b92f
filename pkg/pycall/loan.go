package pycall

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A loan is the memory of an argument, from its lowest byte to just past its highest.
type loan struct {
	low, high uintptr
	record    *core.Record
	written   bool
}

func (l loan) holds(low, high uintptr) bool { return l.low <= low && high <= l.high }
func (l loan) readOnly() bool               { return l.record.Flags&unwritable != 0 }

func byAddress(a, b loan) int { return cmp.Compare(a.low, b.low) }

// loans are the arguments that Go uses in place. Callbacks search them from any goroutine.
type loans struct {
	all   []loan
	mu    sync.Mutex
	index *[2][]loan // the writable ones and the rest, made when many are searched
}

// fewLoans are searched one by one, and their room is reused.
const fewLoans = 16

func (ls *loans) add(l loan) { ls.all = append(ls.all, l) }

func (ls *loans) reset() {
	if ls.all = ls.all[:0]; cap(ls.all) > fewLoans {
		ls.all, ls.index = nil, nil
	}
}

// find returns the argument whose memory holds the bytes [Low, high), preferring a writable one.
func (ls *loans) find(low, high uintptr) (found *core.Record) {
	if len(ls.all) <= fewLoans {
		for _, l := range ls.all {
			if l.holds(low, high) && (found == nil || found.Flags&unwritable != 0) {
				found = l.record
			}
		}
		return found
	}
	for _, sorted := range ls.indexed() {
		if i := sort.Search(len(sorted), func(i int) bool { return sorted[i].low > low }); i > 0 && sorted[i-1].holds(low, high) {
			return sorted[i-1].record
		}
	}
	return nil
}

// indexed sorts the loans, and leaves out each that lies inside an earlier one of its kind. So of those
// that start at or before an address, the last one reaches furthest.
func (ls *loans) indexed() *[2][]loan {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.index == nil {
		ls.index = new([2][]loan)
		for _, l := range slices.SortedFunc(slices.Values(ls.all), byAddress) {
			kind := &ls.index[0]
			if l.readOnly() {
				kind = &ls.index[1]
			}
			if len(*kind) == 0 || l.high > (*kind)[len(*kind)-1].high {
				*kind = append(*kind, l)
			}
		}
	}
	return ls.index
}

// A copy that the producer made for us is as good as read-only: writes to it would be lost.
const unwritable = dlpack.ReadOnly | dlpack.IsCopied

// wholeOf returns the argument that a record is, or is a part of.
func wholeOf(r *core.Record) *core.Record {
	if r.Owner.Kind == core.OwnerAlias {
		return core.At[core.Record](r.Owner.Ref)
	}
	return r
}

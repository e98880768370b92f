//go:build race

package pycall

import (
	"cmp"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/internal/races"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// mostWatched bounds the arrays of one call that the race detector sees, since each of them slows every access.
const mostWatched = 64

// raceState is what a call has to do with the race detector.
type raceState struct {
	unwatch  func() // nil unless the function has started
	reported int    // before it did
}

func init() { AtExit(func(*Call) { races.FailAtExit() }) }

// begin shows the detector the arrays that the function is about to use in place.
func (r *raceState) begin(c *Call) {
	if r.unwatch == nil {
		r.reported = races.Reported()
		r.unwatch = races.Watch(foreignMemory(c))
	}
}

// end fails a call during which a race was reported, as `go test` fails such a test.
func (r *raceState) end(failure error) error {
	if r.unwatch == nil {
		return failure
	}
	r.unwatch()
	r.unwatch = nil
	if races.Reported() == r.reported {
		return failure
	}
	return cmp.Or[error](failure, core.Errorf(core.RuntimeError,
		"Go's race detector has found a data race during this call, and has printed its report"))
}

// foreignMemory returns that of the call's arrays, with the ones that are known to be written first.
func foreignMemory(c *Call) []races.Range {
	var written, others []races.Range
	for _, loan := range c.Loans.All {
		if loan.Written {
			written = append(written, races.Range{Low: loan.Low, High: loan.High})
		} else {
			others = append(others, races.Range{Low: loan.Low, High: loan.High})
		}
	}
	for i := range int(c.Frame.Arity) { // a *dlpack.Tensor is no loan
		for ref := range wire.Tensors(*c.Arg(i)) {
			if extent, err := ref.Tensor.Check(ref.Flags); err == nil && ref.Tensor.Device.IsHost() {
				low, high := ref.First()+uintptr(extent.Low), ref.First()+uintptr(extent.High)
				others = append(others, races.Range{Low: low, High: high})
			}
		}
	}
	var found []races.Range
	for _, r := range append(written, others...) {
		isNew := len(found) < mostWatched && !slices.Contains(found, r)
		if isNew && r.High > r.Low && !memory.IsThisRuntimes(wire.Address(uint64(r.Low))) {
			found = append(found, r)
		}
	}
	return found
}

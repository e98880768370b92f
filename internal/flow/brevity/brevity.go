// Package brevity proves that a function ends soon, and that a sequence can run ahead unnoticed.
//
// It counts steps. A step is about one instruction of the SSA form, or one word of memory that is copied. The count is
// an upper bound: every block of a function is charged, once for each turn of the loops around it. Whatever may wait,
// or cannot be read, takes infinitely many.
//
// The number of turns comes from sizes. The size of an integer is its magnitude, and that of a slice, a string or a
// view is its length. The count is made for arguments of some size, say 500. In
//
//	func Scale(x []float64, by float64) {
//		for i := range x {
//			x[i] *= by
//		}
//	}
//
// x then has the size 500, and so has len(x). The loop counts up to that, so its dozen steps are charged 500 times,
// which is within the budget. A loop inside that one would not be, and the count would be made again for a smaller
// size. Nothing is known of what lies in memory, so a loop over a field is never short.
package brevity

import (
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/program"
)

// budget is the most steps that a short call takes, or one step of a sequence that runs ahead. They take some
// microseconds.
const budget = 20_000

// argumentSizes are tried in turn. From the first on, releasing the GIL is cheap beside converting and reading the
// arguments.
var argumentSizes = []int{500, 64, 8}

// A Verdict is what is proved of one function.
type Verdict struct {
	// ShortUpTo is a size of its arguments up to which it is short, or 0 if there is none.
	ShortUpTo int

	// Counts lists the integers among those whose size matters. A receiver is the first.
	Counts []int

	// RunsAhead reports that it returns a sequence each of whose steps is short, changes nothing but its own variables,
	// and reads nothing else than those and the function's arguments.
	RunsAhead bool
}

// Of returns the verdict on a function, which may be nil.
func Of(index *program.Index, fn *ssa.Function) (v Verdict) {
	if fn == nil || index.BodyOf(fn) != program.InGo {
		return v
	}
	v.ShortUpTo, v.Counts = shortUpTo(index, fn)
	if results := fn.Signature.Results(); results.Len() > 0 && isFunc(results.At(0).Type()) {
		v.RunsAhead = hasShortSteps(index, fn) && isIsolated(index, fn)
	}
	return v
}

// OfAssignment returns the verdict on reading or setting a number or a string.
func OfAssignment() Verdict { return Verdict{ShortUpTo: argumentSizes[0]} }

func shortUpTo(index *program.Index, fn *ssa.Function) (limit int, counts []int) {
	for _, limit := range argumentSizes {
		c := &counter{index: index}
		steps := c.enter(fn, argumentsOfSize(fn, limit)).steps()
		if math.IsInf(steps, 1) {
			break
		}
		if steps > budget {
			continue
		}
		for i := range fn.Params {
			if c.counts&bitOf(i) != 0 {
				counts = append(counts, i)
			}
		}
		return limit, counts
	}
	return 0, nil
}

func argumentsOfSize(fn *ssa.Function, limit int) []value {
	args := slices.Repeat([]value{unknown}, len(fn.Params))
	for i, p := range fn.Params {
		if hasLength(p.Type()) {
			args[i] = sized(float64(limit))
		} else if is(p.Type(), types.IsInteger) && bitOf(i) != 0 {
			args[i] = value{size: float64(limit), counts: bitOf(i)}
		}
	}
	return args
}

// bitOf returns the bit that stands for a parameter in a set, or 0 if there is no room for it.
func bitOf(parameter int) uint64 { return 1 << parameter }

// hasShortSteps reports whether the sequence that fn returns soon yields or ends, from wherever it has got to.
func hasShortSteps(index *program.Index, fn *ssa.Function) bool {
	c := &counter{index: index, isOfSequence: true}
	sequence := c.enter(fn, slices.Repeat([]value{unknown}, len(fn.Params))).result(0)
	run := c.call(sequence.callee, []value{{size: infinite, callee: theYield}}, 0)
	return run != nil && run.steps() <= budget
}

package flow

import (
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
)

// Most calls see the same memory in one pass as in the pass before, so evaluating them again could add nothing. Facts
// are only ever added, so it is enough to count those that a call can see, and compare.

// A lastCall records the latest evaluation of a call, with what must be replayed when the call is skipped.
type lastCall struct {
	facts int
	steps int // the budget is charged as if it were evaluated
	trace join.Trace
}

// callIfChanged is dispatch for an instruction. It returns nothing if the result is the same as before.
func (f *frame) callIfChanged(site ssa.CallInstruction) heap.Value {
	c := f.callAt(site)
	if c.builtin != nil {
		return f.dispatch(c)
	}
	facts := f.Facts(c.target, f.thrown, f.unwinding) + f.Facts(c.args...)
	last := f.lastCalls[site]
	if last != nil && last.facts == facts {
		f.spend(last.steps)
		f.record(site, &last.trace)
		return nil
	}
	last = new(lastCall)
	c.trace = &last.trace
	spent := f.spent
	before := f.perPassEffects()
	result := f.dispatch(c)
	f.record(site, c.trace)
	if f.perPassEffects() == before {
		last.facts, last.steps = facts, f.spent-spent
		f.lastCalls[site] = last
	}
	return result
}

// perPassEffects counts the effects that rule out skipping a call: those that each pass gathers afresh, and the calls
// back, which may see memory that the arguments do not lead to.
func (f *frame) perPassEffects() int {
	return f.spawned + len(f.handouts) + len(f.publications) + len(f.lent) + f.calledBack
}

// spend counts work that is this frame's own.
func (f *frame) spend(steps int) {
	f.spent += steps
	f.analysis.spend(steps)
}

package brevity

import (
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
)

// A loop is the blocks that lead back to a header, which dominates them.
type loop struct {
	header  *ssa.BasicBlock
	latches []*ssa.BasicBlock // that jump to the header
	blocks  map[*ssa.BasicBlock]bool

	// One of these may limit its turns.
	counter *loopCounter
	text    ssa.Value // the string that it ranges over
}

// A loopCounter is an integer that moves towards a bound in each turn of a loop, which ends when it gets there.
type loopCounter struct {
	phi    *ssa.Phi
	starts []ssa.Value
	bound  ssa.Value
	slack  float64 // by how much it may pass that
}

// loopsOf finds those of a function. It fails if a goto enters one in the middle.
func loopsOf(fn *ssa.Function) (loops []*loop, ok bool) {
	const open, closed = 1, 2
	state := make([]uint8, len(fn.Blocks))
	latches := map[*ssa.BasicBlock][]*ssa.BasicBlock{}
	var visit func(b *ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		state[b.Index] = open
		for _, next := range b.Succs {
			if state[next.Index] == open {
				latches[next] = append(latches[next], b)
			} else if state[next.Index] != closed {
				visit(next)
			}
		}
		state[b.Index] = closed
	}
	visit(fn.Blocks[0])

	for _, header := range fn.Blocks {
		if latches[header] == nil {
			continue
		}
		l := &loop{header: header, latches: latches[header], blocks: map[*ssa.BasicBlock]bool{header: true}}
		if !l.alwaysPasses(header) {
			return nil, false
		}
		for _, latch := range l.latches {
			l.add(latch)
		}
		l.findLimit()
		loops = append(loops, l)
	}
	return loops, true
}

func (l *loop) add(b *ssa.BasicBlock) {
	if l.blocks[b] {
		return
	}
	l.blocks[b] = true
	for _, earlier := range b.Preds {
		l.add(earlier)
	}
}

// alwaysPasses reports whether no turn can be completed without running a block.
func (l *loop) alwaysPasses(b *ssa.BasicBlock) bool {
	skipsIt := func(latch *ssa.BasicBlock) bool { return !b.Dominates(latch) }
	return l.blocks[b] && !slices.ContainsFunc(l.latches, skipsIt)
}

// findLimit looks among the tests that each turn makes for one that must end the loop.
func (l *loop) findLimit() {
	for _, b := range l.header.Parent().Blocks {
		branch, ok := lastOf(b).(*ssa.If)
		if !ok || !l.alwaysPasses(b) || l.blocks[b.Succs[0]] == l.blocks[b.Succs[1]] {
			continue
		}
		staysIfTrue := l.blocks[b.Succs[0]]
		switch condition := branch.Cond.(type) {
		case *ssa.BinOp:
			l.counter = l.counterIn(condition, staysIfTrue)
		case *ssa.Extract:
			if next, ok := condition.Tuple.(*ssa.Next); ok && next.IsString && b == l.header {
				l.text = next.Iter.(*ssa.Range).X
			}
		}
		if l.counter != nil || l.text != nil {
			return
		}
	}
}

// counterIn returns the counter that a comparison tests, or nil.
func (l *loop) counterIn(test *ssa.BinOp, staysIfTrue bool) *loopCounter {
	isLess := test.Op == token.LSS || test.Op == token.LEQ
	if !isLess && test.Op != token.GTR && test.Op != token.GEQ {
		return nil
	}
	low, high := test.X, test.Y // while the loop goes on
	if isLess != staysIfTrue {
		low, high = high, low
	}
	if rising := l.counterOf(low, high, 1); rising != nil {
		return rising
	}
	return l.counterOf(high, low, -1)
}

// counterOf returns the counter of which tested is a constant away, if each turn moves it in a direction.
func (l *loop) counterOf(tested, bound ssa.Value, direction float64) *loopCounter {
	base, lead := splitOffset(tested)
	phi, ok := base.(*ssa.Phi)
	// A narrow counter may wrap around before it reaches the bound, and so may an unsigned one on its way down.
	if !ok || phi.Block() != l.header || !is(phi.Type(), types.IsInteger) || layout.Sizeof(phi.Type()) < 4 {
		return nil
	}
	if is(phi.Type(), types.IsUnsigned) && (direction < 0 || lead < 0) {
		return nil
	}
	c := &loopCounter{phi: phi, bound: bound, slack: math.Abs(lead)}
	for i, edge := range phi.Edges {
		if !l.blocks[l.header.Preds[i]] {
			c.starts = append(c.starts, edge)
			continue
		}
		from, stride := splitOffset(edge)
		if from != phi || stride*direction <= 0 {
			return nil
		}
		c.slack += math.Abs(stride)
	}
	return c
}

// splitOffset returns a value as another plus a constant, which may be 0.
func splitOffset(v ssa.Value) (base ssa.Value, offset float64) {
	op, ok := v.(*ssa.BinOp)
	if !ok || op.Op != token.ADD && op.Op != token.SUB {
		return v, 0
	}
	constant, ok := code.ConstInt(op.Y)
	if !ok {
		return v, 0
	}
	if op.Op == token.SUB {
		return op.X, -float64(constant)
	}
	return op.X, float64(constant)
}

// extentOf returns the size of a counter, which is also the most turns that it allows.
func (f *frame) extentOf(c *loopCounter) value {
	start := sized(0)
	for _, v := range c.starts {
		start = larger(start, f.valueOf(v))
	}
	return sum(sum(start, f.valueOf(c.bound)), sized(c.slack))
}

// turnsOf returns how often a loop may run. One that yields in each turn counts once, since that ends a step.
func (f *frame) turnsOf(l *loop) value {
	endsStep := func(b *ssa.BasicBlock) bool { return l.alwaysPasses(b) && f.yieldsIn(b) }
	switch {
	case f.isOfSequence && slices.ContainsFunc(f.callee.fn.Blocks, endsStep):
		return sized(1)
	case l.counter != nil:
		return sum(f.valueOf(l.counter.phi), sized(1))
	case l.text != nil:
		return sum(f.valueOf(l.text), sized(1))
	}
	return unknown
}

// yieldsIn reports whether a block is sure to yield to Python, unless it panics.
func (f *frame) yieldsIn(b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		if !ok {
			return false
		}
		if !call.Call.IsInvoke() && f.valueOf(call.Call.Value).callee == theYield {
			return true
		}
		inner := f.frameOf(call)
		return inner != nil && inner.alwaysYields()
	})
}

func (f *frame) alwaysYields() bool {
	blocks := f.callee.fn.Blocks
	return slices.ContainsFunc(blocks, func(b *ssa.BasicBlock) bool {
		returnsWithout := func(last *ssa.BasicBlock) bool {
			_, returns := lastOf(last).(*ssa.Return)
			return returns && !b.Dominates(last)
		}
		return !slices.ContainsFunc(blocks, returnsWithout) && f.yieldsIn(b)
	})
}

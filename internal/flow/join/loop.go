package join

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
)

// A loop is a natural loop of a control-flow graph.
type loop struct {
	header  *ssa.BasicBlock
	latches []*ssa.BasicBlock // the blocks that jump back to header
	blocks  map[*ssa.BasicBlock]bool
}

func loopsOf(fn *ssa.Function) []*loop {
	var loops []*loop
	for _, header := range fn.Blocks {
		l := &loop{header: header, blocks: map[*ssa.BasicBlock]bool{header: true}}
		for _, pred := range header.Preds {
			if header.Dominates(pred) {
				l.latches = append(l.latches, pred)
				l.include(pred)
			}
		}
		if len(l.latches) > 0 {
			loops = append(loops, l)
		}
	}
	return loops
}

func (l *loop) include(b *ssa.BasicBlock) {
	if !l.blocks[b] {
		l.blocks[b] = true
		for _, pred := range b.Preds {
			l.include(pred)
		}
	}
}

// loopAround returns the innermost loop that contains b, or nil.
func (s *Schedule) loopAround(b *ssa.BasicBlock) *loop {
	var inner *loop
	for _, l := range s.loops {
		if l.blocks[b] && (inner == nil || len(l.blocks) < len(inner.blocks)) {
			inner = l
		}
	}
	return inner
}

// alwaysRuns reports whether b is part of every complete turn.
func (l *loop) alwaysRuns(b *ssa.BasicBlock) bool {
	return !slices.ContainsFunc(l.latches, func(latch *ssa.BasicBlock) bool { return !b.Dominates(latch) })
}

// A bound is the number of turns that a loop makes: limit, or the length of limit if that is a map.
type bound struct {
	limit  ssa.Value
	header *ssa.BasicBlock
}

func (b bound) equal(other bound) bool {
	measured := func(v ssa.Value) ssa.Value {
		if of := code.LengthOf(v); of != nil {
			return of
		}
		return v
	}
	return code.SameNumber(measured(b.limit), measured(other.limit))
}

// counts reports whether the limit is a counter that starts at zero and goes up by one in block.
func (b bound) counts(block *ssa.BasicBlock) bool {
	seen, incremented := map[ssa.Value]bool{}, false
	var counter func(v ssa.Value) bool
	counter = func(v ssa.Value) bool {
		if seen[v] {
			return true
		}
		seen[v] = true
		if phi, ok := v.(*ssa.Phi); ok {
			return !slices.ContainsFunc(phi.Edges, func(e ssa.Value) bool { return !counter(e) })
		}
		if x, step := stepOf(v); step == 1 && v.(*ssa.BinOp).Block() == block {
			incremented = true
			return counter(x)
		}
		n, ok := code.ConstInt(v)
		return ok && n == 0
	}
	return counter(b.limit) && incremented
}

// stepOf returns x and n if v is x+n for a constant n, and otherwise a step of 0.
func stepOf(v ssa.Value) (x ssa.Value, step int64) {
	if op, ok := v.(*ssa.BinOp); ok {
		if n, ok := code.ConstInt(op.Y); ok && op.Op == token.ADD {
			return op.X, n
		} else if ok && op.Op == token.SUB {
			return op.X, -n
		}
	}
	return nil, 0
}

// counted recognises a range or three-clause loop that counts in ones. It
// returns the number of turns, and the edges taken once they have all been made.
func (l *loop) counted() (bound, []edge) {
	for _, b := range append([]*ssa.BasicBlock{l.header}, l.latches...) {
		limit := l.limitOf(code.Condition(b), b)
		if limit == nil || l.blocks[b.Succs[1]] {
			continue
		}
		exits := []edge{{b, b.Succs[1]}}
		// `for range n` is tested at the bottom, and once before it is entered.
		for _, pred := range l.header.Preds {
			test, ok := code.Condition(pred).(*ssa.BinOp)
			if ok && !l.blocks[pred] && test.Op == token.LSS && code.SameNumber(test.Y, limit) {
				if n, ok := code.ConstInt(test.X); ok && n == 0 {
					exits = append(exits, edge{pred, pred.Succs[1]})
				}
			}
		}
		return bound{limit, l.header}, exits
	}
	return bound{}, nil
}

// limitOf returns the number of turns if cond, which ends block b, counts them.
func (l *loop) limitOf(cond ssa.Value, b *ssa.BasicBlock) ssa.Value {
	if ok, is := cond.(*ssa.Extract); is {
		if next, is := ok.Tuple.(*ssa.Next); is && !next.IsString {
			return next.Iter.(*ssa.Range).X
		}
	}
	test, ok := cond.(*ssa.BinOp)
	if !ok {
		return nil
	}
	index, ahead := test.X, false
	if x, step := stepOf(index); step == 1 {
		index, ahead = x, true // range loops step before they test
	}
	start, step := l.induction(index)
	first, constant := code.ConstInt(start)
	end, endsAtConstant := code.ConstInt(test.Y)
	switch {
	case step == -1 && test.Op == token.GTR && endsAtConstant && end == 0 && !ahead:
		return start
	case step != 1 || !constant:
	case test.Op == token.LSS && (first == 0 && (!ahead || slices.Contains(l.latches, b)) || first == -1 && ahead):
		return test.Y
	case test.Op == token.LEQ && first == 1 && !ahead:
		return test.Y
	}
	return nil
}

// induction returns the first value and the step of a variable that changes by a constant in each turn.
func (l *loop) induction(v ssa.Value) (start ssa.Value, step int64) {
	// A captured variable is allocated anew for each turn, and the phi chooses its address.
	load, captured := v.(*ssa.UnOp)
	if captured {
		v = load.X
	}
	phi, ok := v.(*ssa.Phi)
	if !ok || phi.Block() != l.header {
		return nil, 0
	}
	for i, e := range phi.Edges {
		if captured {
			e = lastStored(e)
		}
		if !l.blocks[l.header.Preds[i]] {
			start = e
			continue
		}
		x, n := stepOf(e)
		if x != v && !captured || step != 0 && n != step {
			return nil, 0
		}
		step = n
	}
	return start, step
}

// lastStored returns what the block that allocates a variable leaves in it, or nil.
func lastStored(addr ssa.Value) (v ssa.Value) {
	if variable, ok := addr.(*ssa.Alloc); ok {
		for _, instr := range variable.Block().Instrs {
			if store, ok := instr.(*ssa.Store); ok && store.Addr == addr {
				v = store.Val
			}
		}
	}
	return v
}

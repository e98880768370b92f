package program

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
)

// A PlannedBlock lists the instructions of a block that can add a fact.
type PlannedBlock struct {
	Block *ssa.BasicBlock
	Steps []ssa.Instruction
}

// PlanFor returns the blocks of fn in reverse postorder, where most values come before their uses.
func (p *Index) PlanFor(fn *ssa.Function) (plan []PlannedBlock) {
	seen := make([]bool, len(fn.Blocks))
	var visit func(b *ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if b == nil || seen[b.Index] {
			return
		}
		seen[b.Index] = true
		for _, next := range b.Succs {
			visit(next)
		}
		plan = append(plan, PlannedBlock{b, slices.DeleteFunc(slices.Clone(b.Instrs), p.idle)})
	}
	visit(fn.Recover)
	visit(fn.Blocks[0])
	slices.Reverse(plan)
	return plan
}

// idle reports whether instr can add no fact.
func (p *Index) idle(instr ssa.Instruction) bool {
	switch in := instr.(type) {
	case *ssa.Call:
		return code.BuiltinName(in) == "len" || code.BuiltinName(in) == "cap"
	case *ssa.Store:
		return ReplacedParameter(in.Addr).Initial == in
	case *ssa.Select:
		return false
	case *ssa.Convert:
		return p.Flat(in.Type()) && p.Flat(in.X.Type())
	case *ssa.UnOp:
		return in.Op != token.ARROW && p.Flat(in.Type())
	case ssa.Value:
		return p.Flat(in.Type())
	case *ssa.If, *ssa.Jump, *ssa.RunDefers:
		return true
	}
	return false
}

// A replacement is the idiom `x = slices.Clone(x)` on a parameter that closures
// capture afterwards. Capture puts x in memory, where the order of stores is
// otherwise lost, and the closures would seem to get the argument itself.
type replacement struct{ Initial, Later *ssa.Store }

// ReplacedParameter returns the two stores to addr if it is such a parameter, and otherwise nils.
func ReplacedParameter(addr ssa.Value) replacement {
	variable, ok := addr.(*ssa.Alloc)
	if !ok {
		return replacement{}
	}
	var stores []*ssa.Store
	var captures []ssa.Instruction
	for _, use := range *variable.Referrers() {
		if store, ok := use.(*ssa.Store); ok && store.Addr == addr {
			stores = append(stores, store)
		} else if _, load := use.(*ssa.UnOp); !load {
			captures = append(captures, use)
		}
	}
	if len(stores) != 2 || !code.Precedes(stores[0], stores[1]) {
		return replacement{}
	}
	_, isParam := stores[0].Val.(*ssa.Parameter)
	maySeeInitial := func(use ssa.Instruction) bool { return !code.Precedes(stores[1], use) }
	if !isParam || slices.ContainsFunc(captures, maySeeInitial) {
		return replacement{}
	}
	return replacement{stores[0], stores[1]}
}

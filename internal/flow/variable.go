package flow

import (
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/memo"
)

// globals numbers the package variables of the roots' modules, for the sharing analysis.
type globals struct {
	pointers memo.Table[*ssa.Global, heap.Value]
	mu       sync.Mutex
	byNumber []*ssa.Global // downwards from heap.Outside
}

// pointerToGlobal returns the address of a package variable. Those of other modules are not told apart.
func (p *Program) pointerToGlobal(g *ssa.Global) heap.Value {
	return p.globals.pointers.Get(g, func() heap.Value {
		if !p.Own(g.Pkg.Pkg) {
			return heap.Unknown
		}
		p.globals.mu.Lock()
		defer p.globals.mu.Unlock()
		p.globals.byNumber = append(p.globals.byNumber, g)
		return heap.PointerTo(heap.Outside - heap.ID(len(p.globals.byNumber)))
	})
}

// globalAt is the inverse of pointerToGlobal.
func (p *Program) globalAt(id heap.ID) *ssa.Global {
	p.globals.mu.Lock()
	defer p.globals.mu.Unlock()
	return p.globals.byNumber[heap.Outside-1-id]
}

// variablesIn returns the package variables that a function names. Evaluation would miss some, since a function's plan
// leaves out loads of numbers.
func (p *Program) variablesIn(fn *ssa.Function) (found heap.Value) {
	var operands []*ssa.Value
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			operands = instr.Operands(operands[:0])
			for _, operand := range operands {
				if g, ok := (*operand).(*ssa.Global); ok {
					found = found.Union(p.pointerToGlobal(g))
				}
			}
		}
	}
	return found
}

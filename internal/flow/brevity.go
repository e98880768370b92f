package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/brevity"
)

// BrevityOfFunction returns what package brevity proves of a package-level function, or of its instance for typeArgs.
func (p *Program) BrevityOfFunction(fn *types.Func, typeArgs []types.Type) brevity.Verdict {
	q := question{kind: "brevity", fn: fn, types: typeArgs}
	return p.brevityOf(q, func() *ssa.Function { return p.functionOf(fn, typeArgs) })
}

// BrevityOfMethod does the same for a method of recv. Nothing is proved of an interface's.
func (p *Program) BrevityOfMethod(recv types.Type, name string) brevity.Verdict {
	method, ok := p.lookUpMethod(recv, name)
	if !ok || types.IsInterface(recv) {
		return brevity.Verdict{}
	}
	q := question{kind: "brevity", name: name, types: []types.Type{recv}}
	return p.brevityOf(q, func() *ssa.Function { return p.MethodOf(recv, method) })
}

func (p *Program) brevityOf(q question, callee func() *ssa.Function) brevity.Verdict {
	return ask(p, q, plainFormat[brevity.Verdict](), func() brevity.Verdict {
		defer func() {
			if fault := recover(); fault != nil {
				p.NoteFault(fault)
			}
		}()
		return brevity.Of(p.Index, callee())
	})
}

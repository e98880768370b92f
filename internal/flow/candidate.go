package flow

import (
	"go/types"
	"slices"
	"sync"

	"github.com/dlpackgo/dlpackgo/internal/flow/program"
)

// A dynamic call is evaluated very often, and may have hundreds of candidates. This file lists those once, with what
// the evaluation asks about each. Their treatments are left until a call needs them, since they may load a package.

// implementers are one package's candidates for a call through an interface.
type implementers struct {
	pkg           *types.Package
	own, standard bool
	methods       func() []*treatment
}

type interfaceMethod struct {
	iface  types.Type
	method *types.Func
}

func (p *Program) implementersOf(iface types.Type, method *types.Func) []implementers {
	return p.implementers.Get(interfaceMethod{iface, method}, func() (all []implementers) {
		for _, pkg := range p.Declaring(method.Name()) {
			methods := sync.OnceValue(func() (found []*treatment) {
				for _, fn := range p.Implementers(pkg, iface, method) {
					found = append(found, p.treatmentOf(fn))
				}
				return found
			})
			all = append(all, implementers{pkg.Types, p.Own(pkg.Types), p.Standard(pkg.Types), methods})
		}
		return all
	})
}

// funcCandidates are what a func value of one signature may be.
type funcCandidates struct {
	inGo     []funcCandidate
	anyUsers bool // one of those is from outside the standard library
	python   bool // a Python callable
	sealed   bool // a func of a package that is not followed
}

type funcCandidate struct {
	program.FuncValue
	own, standard bool
	callee        func() *treatment // gives nil if it has no code of its own
}

func (p *Program) funcCandidatesFor(sig *types.Signature) *funcCandidates {
	return p.funcCandidates.Get(p.TypeID(sig), func() *funcCandidates {
		all := &funcCandidates{python: p.AcceptsCallable(sig), sealed: p.SealedMakes(sig)}
		for _, v := range p.FuncValues(sig) {
			callee := sync.OnceValue(func() *treatment {
				if fn := p.FunctionOf(v); fn != nil {
					return p.treatmentOf(fn)
				}
				return nil
			})
			all.inGo = append(all.inGo, funcCandidate{v, p.Own(v.Pkg.Types), p.Standard(v.Pkg.Types), callee})
		}
		all.anyUsers = slices.ContainsFunc(all.inGo, func(c funcCandidate) bool { return !c.standard })
		return all
	})
}

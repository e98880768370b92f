package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// A treatment says how calls of one function are analysed.
type treatment struct {
	fn          *ssa.Function
	id          int
	contract    *contract.Contract // if nil, the function is followed
	standard    bool
	own         bool // false only for functions declared in another module
	flatResults bool
	variables   heap.Value // that it names; nil until sharing has asked
}

func (p *Program) treatmentOf(fn *ssa.Function) *treatment {
	how := p.treatments[fn]
	if how != nil {
		return how
	}
	how = &treatment{fn: fn, id: len(p.treatments), own: true, flatResults: p.Flat(fn.Signature.Results())}
	p.treatments[fn] = how
	obj, declared := fn.Object().(*types.Func)
	if wrapper := fn.Pkg == nil && fn.Syntax() == nil && fn.Origin() == nil && fn.Blocks != nil; !declared || wrapper {
		return how
	}
	if pkg := p.ByTypes[obj.Pkg()]; pkg != nil {
		// An instance may call the methods of our type arguments.
		how.own = p.Own(obj.Pkg()) || len(fn.TypeArgs()) > 0
		how.standard = p.Standard(obj.Pkg())
		how.contract = contract.For(obj, p.Followed(pkg))
		if how.contract == nil {
			how.contract = p.pureContract(pkg, fn)
		}
	}
	return how
}

// pureContract returns the contract that fn has from its twin, or nil.
func (p *Program) pureContract(pkg *packages.Package, fn *ssa.Function) *contract.Contract {
	if !p.NeedsTwin(pkg, fn) {
		return nil
	}
	pure, known := p.pure[pkg]
	if !known {
		if loaded := p.LoadPure(pkg); loaded != nil {
			pure = newProgram(loaded)
		}
		p.pure[pkg] = pure
	}
	if pure == nil {
		return nil
	}
	var k *contract.Contract
	if twin := pure.TwinOf(fn); twin != nil {
		_ = pure.attempt(precise, func(a *analysis) { k = a.contractOf(twin) }) // a failure leaves no contract
		p.Faults = append(p.Faults, pure.Faults...)
		pure.Faults = nil
	}
	return k
}

// contractOf sums up what fn does to each argument. It returns nil for a function that is given
// code to call, and for a stub, which leaves an argument untouched and so says nothing about it.
func (a *analysis) contractOf(fn *ssa.Function) *contract.Contract {
	if a.BodyOf(fn) != program.InGo || len(fn.Params) == 0 {
		return nil
	}
	f := a.outerFrame()
	c := call{sig: fn.Signature, static: fn}
	for i, param := range fn.Params {
		t := param.Type()
		if !a.Flat(t) && (gotypes.IsCode(t) || gotypes.LeadsTo(t, gotypes.IsCode)) {
			return nil
		}
		if !a.Flat(t) && !slices.ContainsFunc(*param.Referrers(), code.IsUse) {
			return nil
		}
		// One object stands for all that the argument leads to.
		arg := f.Alloc(heap.Object{Kind: heap.Foreign, Origin: f.Origin(i, 0)}, nil)
		if !a.Flat(gotypes.ElemOf(param.Type())) {
			f.Add(arg[0].Obj, arg)
		}
		c.args = append(c.args, arg)
	}
	f.runToFixedPoint(func() { f.Grow(&f.result, f.dispatch(c)) })
	k := &contract.Contract{Why: "which is in assembly"}
	for _, arg := range c.args {
		use, o := contract.Read, f.Objects[arg[0].Obj]
		if o.Written != nil {
			use |= contract.Written
		}
		if o.Kept != nil || len(f.tasks) > 0 {
			use |= contract.Escapes
		}
		if f.Reach(f.result).Has(arg[0]) {
			use |= contract.Aliased
		}
		k.Args = append(k.Args, use)
	}
	return k
}

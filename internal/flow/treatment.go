package flow

import (
	"go/types"
	"slices"
	"sync"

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
	declared    *types.Func // nil for a literal
	id          int
	contract    *contract.Contract // if nil, the function is followed
	standard    bool
	own         bool // false only for functions declared in another module
	flatResults bool
	resets      bool // see isReset

	// These build the function's package, so they are left until a call needs them.
	body      func() program.Body
	plan      func() []program.PlannedBlock
	variables func() heap.Value // that it names

	answers answers
}

func (p *Program) treatmentOf(fn *ssa.Function) *treatment {
	return p.treatments.Get(fn, func() *treatment { return p.newTreatment(fn) })
}

func (p *Program) newTreatment(fn *ssa.Function) *treatment {
	how := &treatment{
		fn: fn, id: int(p.functions.Add(1)), own: true, flatResults: p.Flat(fn.Signature.Results()),
		body:      sync.OnceValue(func() program.Body { return p.BodyOf(fn) }),
		plan:      sync.OnceValue(func() []program.PlannedBlock { return p.PlanFor(fn) }),
		variables: sync.OnceValue(func() heap.Value { return p.variablesIn(fn) }),
	}
	obj, declared := fn.Object().(*types.Func)
	how.declared = obj
	how.resets = declared && isReset(obj)
	if wrapper := fn.Pkg == nil && fn.Syntax() == nil && fn.Origin() == nil && fn.Blocks != nil; !declared || wrapper {
		return how
	}
	if pkg := p.ByTypes[obj.Pkg()]; pkg != nil {
		// An instance may call the methods of our type arguments.
		how.own = p.Own(obj.Pkg()) || len(fn.TypeArgs()) > 0
		how.standard = p.Standard(obj.Pkg())
		how.contract = contract.For(obj, p.Followed(pkg))
		if how.contract == nil && p.NeedsTwin(pkg, fn) {
			how.contract = p.twins.Get(pkg, func() twinContracts { return p.contractsFromTwins(pkg) })[fn]
		}
	}
	return how
}

type twinContracts map[*ssa.Function]*contract.Contract

// contractsFromTwins returns the contracts that the functions of pkg have from their twins. It works out all at once,
// so that the pure-Go build, which is as large as the package, need not be kept.
func (p *Program) contractsFromTwins(pkg *packages.Package) twinContracts {
	loaded := p.LoadPure(pkg)
	if loaded == nil {
		return nil
	}
	pure := newProgram(loaded)
	found := twinContracts{}
	for _, fn := range p.NeedingTwins(pkg) {
		if twin := pure.TwinOf(fn); twin != nil {
			_ = pure.attempt(precise, func(a *analysis) { found[fn] = a.contractOf(twin) }) // a failure leaves none
		}
	}
	p.AddFaults(pure.Faults...)
	return found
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

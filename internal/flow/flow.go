package flow

import (
	"go/types"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/memo"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Summary says what a function may do.
type Summary struct {
	// Params has one entry for each declared parameter, without the receiver.
	Params []Param

	// FreshYields reports that it returns an iterator, and that every slice, matrix,
	// image and view which that yields, alone or in lists, maps and empty interfaces,
	// is newly allocated, and is neither used nor kept by Go afterwards.
	FreshYields bool

	// Yields covers the structs that the iterator yields.
	Yields facts.Reuse

	Sharing Sharing
}

// Param says what a function may do with the element memory, or the Python callable,
// behind one parameter. Reasons are short phrases for the build report, with a position.
type Param struct {
	// Kept is why the memory may be reachable after the call, other than from a result, or "".
	Kept string

	// Written is why its elements, entries or matrix header may be changed, or "".
	Written string

	// ContainerKept reports that a slice or a map in it may be reachable after the call, other than from a result that
	// Python copies. That matters only if Python passes a view of one of Go's own containers.
	ContainerKept bool

	// WrittenBySequence reports that a sequence among the results may write it as that runs.
	WrittenBySequence bool

	// KeepsArrow is why a part of an Arrow argument may be used when nothing keeps its memory alive, or "".
	KeepsArrow string

	// Raw reports that the whole slice under a matrix or an image may be used, with any gaps between its rows.
	Raw bool

	// Exposure is what else may happen to it if Python implements an interface whose methods the function calls.
	Exposure facts.Exposure

	// ProxyNotKept reports that a Python object which implements an interface in it is used only by the call's own
	// goroutine.
	ProxyNotKept bool

	// UsedByGoroutines reports that goroutines use the memory. Unless it is kept, they are
	// waited for on every way out of the call but unwinding, which the run time has to see to.
	UsedByGoroutines bool

	// Results lists the results from which the memory may be reachable.
	Results []int

	// FreshArgs is FreshYields for the values that Go passes to a func parameter.
	FreshArgs bool

	// Args covers the structs among them.
	Args facts.Reuse
}

// Program is a loaded package with its dependencies. One goroutine at a time may ask it questions. [InParallel] has
// them answered on all cores.
type Program struct {
	*program.Index
	heap.Origins
	budgets [modes]budget
	ledger  *ledger // nil unless a Cache is in use
	agenda  *agenda // nil outside InParallel

	// The goroutines of the analysis share these.
	treatments     memo.Table[*ssa.Function, *treatment]
	twins          memo.Once[*packages.Package, twinContracts]
	implementers   memo.Table[interfaceMethod, []implementers]
	funcCandidates memo.Table[int, *funcCandidates] // by the TypeID of a signature
	globals        globals
	stored         func() map[int]facts.Reuse // storedCalls, asked once
	waits          sync.Mutex                 // guards waitingFor in every analysis
	workspaces     chan *workspace            // that no analysis is using

	functions, answers, attempts atomic.Int64 // how many there have been
}

// Load type-checks some packages and their dependencies from source, as the go command would build them
// in dir, with env. Compile errors come back one to a line, as file:line:col: message.
//
// The linked packages are not bound. They count all the same, since a call may reach what they have registered.
func Load(dir string, env, paths []string, linked ...string) (*Program, error) {
	loaded, err := program.Load(dir, env, paths, linked...)
	if err != nil {
		return nil, err
	}
	return newProgram(loaded), nil
}

func newProgram(loaded *program.Index) *Program {
	p := &Program{Index: loaded, budgets: budgets, workspaces: make(chan *workspace, maxWorkers)}
	p.stored = sync.OnceValue(p.storedCalls)
	return p
}

// Function summarises a package-level function, or its instance for typeArgs.
func (p *Program) Function(fn *types.Func, typeArgs []types.Type) Summary {
	sig := fn.Signature()
	if len(typeArgs) > 0 {
		if instance, err := types.Instantiate(nil, sig, typeArgs, false); err == nil {
			sig = instance.(*types.Signature)
		}
	}
	return p.summary(question{kind: "function", fn: fn, types: typeArgs}, nil, sig, func() call {
		if sig.TypeParams().Len() > 0 {
			panic("type arguments are missing")
		}
		return call{static: p.functionOf(fn, typeArgs)}
	})
}

// functionOf returns the code of a package-level function, or of its instance for typeArgs.
func (p *Program) functionOf(fn *types.Func, typeArgs []types.Type) *ssa.Function {
	if len(typeArgs) > 0 {
		return p.Instantiate(fn, typeArgs)
	}
	return p.SSA.FuncValue(fn)
}

func (p *Program) lookUpMethod(recv types.Type, name string) (method *types.Func, ok bool) {
	obj, _, _ := types.LookupFieldOrMethod(recv, false, p.Roots[0].Types, name)
	method, ok = obj.(*types.Func)
	return method, ok
}

// Method summarises a method of recv, which is a pointer to a named type or an
// interface. For an interface it covers every implementation in the program.
// If recv has no such method, the Summary is empty.
func (p *Program) Method(recv types.Type, name string) Summary {
	method, ok := p.lookUpMethod(recv, name)
	if !ok {
		return Summary{}
	}
	q := question{kind: "method", name: name, types: []types.Type{recv}}
	return p.summary(q, recv, method.Signature(), func() call {
		if types.IsInterface(recv) {
			return call{method: method, iface: recv, target: heap.Unknown}
		}
		return call{static: p.MethodOf(recv, method)}
	})
}

// ValueMethod summarises a method of a type that Python passes as a plain value, or with no name a call of a func.
// The receiver counts as the first parameter.
func (p *Program) ValueMethod(recv types.Type, name string, sig *types.Signature) Summary {
	params := slices.AppendSeq([]*types.Var{types.NewParam(0, nil, "", recv)}, sig.Params().Variables())
	whole := types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), sig.Results(), sig.Variadic())
	return p.summary(question{kind: "value method", name: name, types: []types.Type{whole}}, nil, whole, func() call {
		if name == "" {
			return call{}
		}
		return call{static: p.MethodExpression(recv, name)}
	})
}

// summary answers a question about a call from Python. callee returns that call without arguments.
func (p *Program) summary(q question, recv types.Type, sig *types.Signature, callee func() call) Summary {
	if s, known := p.agenda.answerTo(q); known {
		return s
	}
	if s, saved := lookUp(p, q, summaryFormat); saved {
		return s
	}
	var c call
	err := p.attempt(precise, func(*analysis) { // on this goroutine, because it may make an instance
		c = callee()
		c.sig = sig
	})
	if err != nil {
		return p.unanalysed(recv, sig, err)
	}
	analyse := func() Summary {
		return workOut(p, q, summaryFormat, func() Summary { return p.analyseCall(recv, c) })
	}
	if p.agenda == nil {
		return analyse()
	}
	p.agenda.add(q, analyse)
	return Summary{Params: make([]Param, sig.Params().Len()), Sharing: p.cautiousSharing(recv, sig)}
}

// unanalysed is the whole answer for a call whose callee could not be found.
func (p *Program) unanalysed(recv types.Type, sig *types.Signature, cause error) Summary {
	s := p.cautious(sig, cause)
	assumeArrowKept(sig, &s)
	p.assumeNotFresh(sig, &s)
	s.Sharing = p.cautiousSharing(recv, sig)
	return s
}

func (p *Program) analyseCall(recv types.Type, c call) Summary {
	sig := c.sig
	s := Summary{Params: make([]Param, sig.Params().Len())}
	var err error
	if gotypes.AnyOf(sig.Params(), p.tracked) {
		summarise := func(a *analysis) {
			e := a.enter(c)
			s.Params = e.verdicts()
			e.addWrittenBySequence(s.Params)
		}
		err = p.attempt(precise, summarise)
		if err == errBudget {
			err = p.attempt(coarse, summarise)
		}
	}
	if err != nil {
		s = p.cautious(sig, err)
	}
	if gotypes.AnyOf(sig.Params(), isImplementable) {
		_ = p.attempt(precise, func(a *analysis) { // after a failure, every proxy counts as kept
			a.withProxies = true
			a.enter(c).addProxyNotKept(&s)
		})
	}
	if gotypes.AnyOf(sig.Params(), takesArrow) {
		p.analyseArrow(c, &s)
	}
	handsOut := gotypes.AnyOf(sig.Params(), isFunction) || gotypes.AnyOf(sig.Results(), isIterator)
	if handsOut && (err != nil || p.attempt(freshness, func(a *analysis) { a.enter(c).addFreshness(&s) }) != nil) {
		p.assumeNotFresh(sig, &s)
	}
	if p.attempt(sharing, func(a *analysis) { s.Sharing = a.share(recv, c) }) != nil {
		s.Sharing = p.cautiousSharing(recv, sig)
	}
	return s
}

// tracked reports whether a parameter of type t can be kept or written.
func (p *Program) tracked(t types.Type) bool {
	_, isParam := types.Unalias(t).(*types.TypeParam)
	if isParam {
		return true
	}
	isLent := holdsAny(t, mapping.Tensors|mapping.Channel) || isContainer(t) || isFunction(t)
	return (isLent || len(p.ConcreteTypes(t)) > 0) && !p.Flat(t)
}

// cautious is the answer for a function that could not be analysed.
func (p *Program) cautious(sig *types.Signature, cause error) Summary {
	s := Summary{Params: make([]Param, sig.Params().Len())}
	for i := range s.Params {
		if !p.tracked(sig.Params().At(i).Type()) {
			continue
		}
		s.Params[i] = Param{Kept: cause.Error(), Written: cause.Error(), UsedByGoroutines: true}
		for j := range sig.Results().Len() {
			if !p.Flat(sig.Results().At(j).Type()) {
				s.Params[i].Results = append(s.Params[i].Results, j)
			}
		}
	}
	return s
}

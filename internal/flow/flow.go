package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Summary says what a function may do.
type Summary struct {
	// Params has one entry for each declared parameter, without the receiver.
	Params []Param

	// Globals lists, sorted and as pkg.Name, the package variables that it may
	// write, or write through. Only those of the root package's module count,
	// and not mutexes, pools, or what runs under a sync.Once.
	Globals []string

	// FreshYields reports that it returns an iterator, and that every slice, matrix,
	// image and view which that yields, alone or in lists, maps and empty interfaces,
	// is newly allocated, and is neither used nor kept by Go afterwards.
	FreshYields bool

	// Yields covers the structs that the iterator yields.
	Yields Reuse

	Sharing Sharing
}

// Reuse says what Go goes on changing inside the structs that it yields or passes to a callable.
type Reuse struct {
	// Buffers reports that a slice, map, matrix, image or view inside such a struct,
	// at any depth, may be written after it was handed out. Doubt counts.
	Buffers bool

	// Pointers lists, sorted and as path.Name, the struct types whose pointers lead to what is refilled.
	// Such a struct was allocated by the call, or is the same shared place every time. The receiver,
	// the arguments and the elements of lasting collections are left out: their identity matters.
	Pointers []string
}

// Param says what a function may do with the element memory, or the Python callable,
// behind one parameter. Reasons are short phrases for the build report, with a position.
type Param struct {
	// Kept is why the memory may be reachable after the call, other than from a result, or "".
	Kept string

	// Written is why its elements, entries or matrix header may be changed, or "".
	Written string

	// Concurrent reports that goroutines use the memory. Unless it is kept, they are
	// waited for on every way out of the call but unwinding, which the run time has to see to.
	Concurrent bool

	// Results lists the results from which the memory may be reachable.
	Results []int

	// FreshArgs is FreshYields for the values that Go passes to a func parameter.
	FreshArgs bool

	// Args covers the structs among them.
	Args Reuse
}

// Package returns the package that Load was asked for, with syntax and types.
func (p *Program) Package() *packages.Package { return p.root }

// Function summarises a package-level function, or its instance for typeArgs.
func (p *Program) Function(fn *types.Func, typeArgs []types.Type) Summary {
	sig := fn.Signature()
	if len(typeArgs) > 0 {
		if instance, err := types.Instantiate(nil, sig, typeArgs, false); err == nil {
			sig = instance.(*types.Signature)
		}
	}
	return p.summary(nil, sig, func() call {
		if sig.TypeParams().Len() > 0 {
			panic("type arguments are missing")
		}
		if len(typeArgs) > 0 {
			return call{static: p.instantiate(fn, typeArgs)}
		}
		return call{static: p.ssa.FuncValue(fn)}
	})
}

// Method summarises a method of recv, which is a pointer to a named type or an
// interface. For an interface it covers every implementation in the program.
// If recv has no such method, the Summary is empty.
func (p *Program) Method(recv types.Type, name string) Summary {
	obj, _, _ := types.LookupFieldOrMethod(recv, false, p.root.Types, name)
	method, ok := obj.(*types.Func)
	if !ok {
		return Summary{}
	}
	return p.summary(recv, method.Signature(), func() call {
		if types.IsInterface(recv) {
			return call{method: method, iface: recv, target: unknown}
		}
		return call{static: p.methodOf(recv, method)}
	})
}

// summary analyses a call from Python. callee returns it without arguments.
func (p *Program) summary(recv types.Type, sig *types.Signature, callee func() call) Summary {
	p.mu.Lock()
	defer p.mu.Unlock()
	var c call
	var s Summary
	summarise := func(m mode) error {
		return p.analyses[m].attempt(func() {
			c = callee()
			c.sig = sig
			s = p.analyses[m].enter(c).summary()
		})
	}
	var err error
	if !p.atStake(sig) {
		err = summarise(variables)
	} else if err = summarise(precise); err == errBudget {
		err = summarise(coarse)
	}
	if err != nil {
		s = p.cautious(sig, err)
	}
	if a := p.analyses[freshness]; hasCallables(sig) && (err != nil || a.attempt(func() { a.enter(c).addFreshness(&s) }) != nil) {
		p.doubtFreshness(sig, &s)
	}
	if a := p.analyses[sharing]; c.sig == nil || a.attempt(func() { s.Sharing = a.share(recv, c) }) != nil {
		s.Sharing = p.cautiousSharing(recv, sig)
	}
	return s
}

// atStake reports whether some parameter can be kept or written.
func (p *Program) atStake(sig *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(v *types.Var) bool { return p.tracked(v.Type()) })
}

func (p *Program) tracked(t types.Type) bool {
	_, isParam := types.Unalias(t).(*types.TypeParam)
	c := p.classOf(t)
	return isParam || c != goValue && !p.flat(t)
}

// cautious is the answer for a function that could not be analysed.
func (p *Program) cautious(sig *types.Signature, cause error) Summary {
	s := Summary{Params: make([]Param, sig.Params().Len())}
	for i := range s.Params {
		if !p.tracked(sig.Params().At(i).Type()) {
			continue
		}
		s.Params[i] = Param{Kept: cause.Error(), Written: cause.Error(), Concurrent: true}
		for j := range sig.Results().Len() {
			if !p.flat(sig.Results().At(j).Type()) {
				s.Params[i].Results = append(s.Params[i].Results, j)
			}
		}
	}
	return s
}

func hasCallables(sig *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(v *types.Var) bool {
		_, ok := v.Type().Underlying().(*types.Signature)
		return ok
	}) || slices.ContainsFunc(slices.Collect(sig.Results().Variables()), func(v *types.Var) bool { return isIterator(v.Type()) })
}

// isIterator reports whether t has the shape of iter.Seq or iter.Seq2.
func isIterator(t types.Type) bool {
	sig, ok := t.Underlying().(*types.Signature)
	if !ok || sig.Params().Len() != 1 || sig.Results().Len() != 0 {
		return false
	}
	yield, ok := sig.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Results().Len() == 1
}

// yieldOf returns the type of the func that an iterator of type t calls.
func yieldOf(t types.Type) types.Type { return t.Underlying().(*types.Signature).Params().At(0).Type() }

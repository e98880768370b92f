package flow

import (
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A handout is a call of a Python callable. Python can have the memory of its
// arguments without a copy if Go has no further use for it.
type handout struct {
	site      ssa.Instruction
	callee    heap.ID
	sig       *types.Signature
	args      []heap.Value
	unordered bool // site may make the call at any time, and repeat it
}

// checkHandouts marks the callables that are given memory which is not fresh.
// visible is what the caller and the goroutines can reach.
func (f *frame) checkHandouts(visible heap.Value) {
	for _, h := range f.handouts {
		if h.callee == heap.Outside {
			continue // a stored callable is never given anything as fresh
		}
		given := f.cutUp(h.sig, h.args).bare
		_, direct := h.site.(*ssa.Call)
		held := func(r heap.Ref) bool { return r.Obj.Shared() || f.Objects[r.Obj].Kept != nil || visible.Has(r) }
		if len(given) == 0 {
			continue
		}
		if !direct || h.unordered || slices.ContainsFunc(given, held) || f.usedAfter(h.site, given, code.IsUse) {
			f.Objects[h.callee].Stale = true
		}
	}
}

func (e *entry) addFreshness(s *Summary) {
	for i, arg := range e.params {
		if t := e.sig.Params().At(i).Type(); isFunction(t) {
			fresh, reuse := e.handedTo(arg.objects[0], t, false)
			s.Params[i].FreshArgs = fresh
			s.Params[i].Args = e.forCallable(reuse)
		}
	}
	s.FreshYields = len(e.yields) > 0
	for i, yield := range e.yields {
		mayBeUnknown := len(e.resultAt(i).SharedPart()) > 0
		fresh, reuse := e.handedTo(yield.objects[0], yieldOf(e.sig.Results().At(i).Type()), mayBeUnknown)
		s.FreshYields = s.FreshYields && fresh
		s.Yields = s.Yields.With(reuse)
	}
}

// GivesNew reports whether each result of a function, or of its instance for typeArgs, is memory that the call has
// made, and to which neither Go nor another result refers afterwards.
func (p *Program) GivesNew(fn *types.Func, typeArgs []types.Type) bool {
	q := question{kind: "gives new", fn: fn, types: typeArgs}
	return ask(p, q, plainFormat[bool](), func() bool { return p.givesNew(fn, typeArgs) })
}

func (p *Program) givesNew(fn *types.Func, typeArgs []types.Type) (isNew bool) {
	err := p.attempt(freshness, func(a *analysis) {
		static := p.SSA.FuncValue(fn)
		if len(typeArgs) > 0 {
			static = p.Instantiate(fn, typeArgs)
		}
		if static == nil {
			return
		}
		e := a.enter(call{static: static, sig: static.Signature})
		var taken heap.Value
		for _, arg := range e.params {
			taken = taken.Union(arg.objects)
		}
		isHeld := func(r heap.Ref) bool {
			return r.Obj.Shared() || e.Lasts(r) || e.Objects[r.Obj].Kept != nil || taken.Has(r)
		}
		isNew = len(e.tasks) == 0
		for i := range e.sig.Results().Len() {
			if t := e.sig.Results().At(i).Type(); !p.Flat(t) && !gotypes.IsError(t) {
				reached := e.Reach(e.resultAt(i)).Objects()
				isNew = isNew && !slices.ContainsFunc(reached, isHeld)
				taken = taken.Union(reached)
			}
		}
	})
	return isNew && err == nil
}

// assumeNotFresh marks nothing as fresh, for a function that could not be analysed.
func (p *Program) assumeNotFresh(sig *types.Signature, s *Summary) {
	for i := range s.Params {
		if t := sig.Params().At(i).Type(); isFunction(t) {
			s.Params[i].FreshArgs = false
			s.Params[i].Args = p.forCallable(p.storedReuse(t))
		}
	}
	s.FreshYields = false
	for result := range sig.Results().Variables() {
		if isIterator(result.Type()) {
			s.Yields = s.Yields.With(p.storedReuse(yieldOf(result.Type())))
		}
	}
}

// handedTo sums up what the callable callee, of type t, is given. unseen says that unknown code may call it.
func (e *entry) handedTo(callee heap.Ref, t types.Type, unseen bool) (fresh bool, reuse facts.Reuse) {
	// Calls that no frame has examined: made by an iterator under contract, or after the return.
	unseen = unseen || e.Objects[callee.Obj].Kept != nil ||
		slices.ContainsFunc(e.handouts, func(h handout) bool { return h.callee == callee.Obj })
	for i := range e.sig.Results().Len() {
		if _, iterated := e.yields[i]; !iterated && e.Reach(e.resultAt(i)).Has(callee) {
			unseen = true
		}
	}
	for _, l := range e.lent {
		if l.callee == callee.Obj {
			reuse = reuse.With(e.reuseOf(l.piece))
		}
	}
	if unseen {
		sig := t.Underlying().(*types.Signature)
		return len(e.cutUp(sig, e.unknownArgs(sig)).bare) == 0, reuse.With(e.storedReuse(t))
	}
	return !e.Objects[callee.Obj].Stale, reuse
}

// A callable that Go has stored is called by other functions than the one that took it. What
// it is given there is found by analysing the whole package, which is done only if it is needed.

// ReuseOfStored returns the Reuse of a callable of type t that Go keeps, as it does one that
// Python assigns to a field or a variable. Every buffer in its structs is taken to be refilled.
func (p *Program) ReuseOfStored(t types.Type) facts.Reuse {
	q := question{kind: "stored", types: []types.Type{t}}
	return ask(p, q, plainFormat[facts.Reuse](), func() facts.Reuse { return p.forCallable(p.storedReuse(t)) })
}

func (p *Program) storedReuse(t types.Type) (r facts.Reuse) {
	sig := t.Underlying().(*types.Signature)
	err := p.attempt(freshness, func(a *analysis) {
		r.Buffers = len(a.outerFrame().cutUp(sig, p.unknownArgs(sig)).pieces) > 0
	})
	r.Buffers = r.Buffers || err != nil
	mayPoint := func(t types.Type) bool {
		_, isPointer := t.Underlying().(*types.Pointer)
		if isPointer {
			return gotypes.IsStruct(gotypes.ElemOf(t)) && !isTensor(t)
		}
		return types.IsInterface(t) && !gotypes.IsError(t) && !gotypes.IsNamed(t, "context", "Context")
	}
	if !p.AcceptsCallable(sig) {
		return r // no call of a stored func of this signature is taken for one of Python's
	}
	for v := range sig.Params().Variables() {
		if held := gotypes.Pointee(v.Type()); gotypes.IsStruct(held) && p.SealedType(held) {
			continue // the cutter does not look inside
		}
		if isTensor(v.Type()) || !mayPoint(v.Type()) && !gotypes.LeadsTo(v.Type(), mayPoint) {
			continue
		}
		return r.With(p.stored()[p.TypeID(sig)])
	}
	return r
}

// storedCalls returns what the package's functions refill after giving it to a stored func, by the typeID of its
// signature.
func (p *Program) storedCalls() map[int]facts.Reuse {
	found := map[int]facts.Reuse{}
	var mu sync.Mutex
	onAllCores(p.exportedCalls(), func(callee func() call) {
		_ = p.attempt(freshness, func(a *analysis) { // a function that fails adds no pointers
			a.group.shares = 1 // there are many, and most call no stored func
			e := a.enter(callee())
			mu.Lock()
			defer mu.Unlock()
			for _, l := range e.lent {
				if l.callee == heap.Outside {
					found[l.signature] = found[l.signature].With(e.reuseOf(l.piece))
				}
			}
		})
	})
	return found
}

// exportedCalls returns a maker of a call for each exported function and method of the roots that is not generic.
func (p *Program) exportedCalls() (all []func() call) {
	for obj := range p.Declared {
		switch obj := obj.(type) {
		case *types.Func:
			if obj.Exported() && obj.Signature().TypeParams().Len() == 0 {
				all = append(all, func() call { return call{static: p.SSA.FuncValue(obj), sig: obj.Signature()} })
			}
		case *types.TypeName: // also unexported, since an interface may lead to it
			recv := types.NewPointer(obj.Type())
			for sel := range types.NewMethodSet(recv).Methods() {
				if method := sel.Obj().(*types.Func); method.Exported() && !gotypes.Open(recv) {
					sig := method.Signature()
					all = append(all, func() call { return call{static: p.MethodOf(recv, method), sig: sig} })
				}
			}
		}
	}
	return all
}

package flow

import "go/types"

// A callable that Go has stored is called by other functions than the one that took it. What
// it is given there is found by analysing the whole package, which is done only if it is needed.

// Stored returns the Reuse of a callable of type t that Go keeps, as it does one that
// Python assigns to a field or a variable. Every buffer in its structs is taken to be refilled.
func (p *Program) Stored(t types.Type) Reuse {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.storedReuse(t)
}

func (p *Program) storedReuse(t types.Type) (r Reuse) {
	sig := t.Underlying().(*types.Signature)
	a := newAnalysis(p, freshness)
	err := a.attempt(func() { r.Buffers = len((&frame{analysis: a}).cutUp(sig, p.unknownArgs(sig)).pieces) > 0 })
	r.Buffers = r.Buffers || err != nil
	mayPoint := func(t types.Type) bool {
		_, isPointer := t.Underlying().(*types.Pointer)
		return isPointer && isStruct(elemOf(t)) && p.convertedClass(t) == goValue || types.IsInterface(t) && !isError(t) && !isNamed(t, "context", "Context")
	}
	for v := range sig.Params().Variables() {
		if p.convertedClass(v.Type()).isTensor() || !mayPoint(v.Type()) && !leadsTo(v.Type(), mayPoint) {
			continue
		}
		if p.stored == nil {
			p.stored = a.storedCalls()
		}
		return r.With(p.stored[p.typeID(sig)])
	}
	return r
}

// storedCalls returns what the package's functions refill after giving it to a stored func, by the typeID of its signature.
func (a *analysis) storedCalls() map[int]Reuse {
	found := map[int]Reuse{}
	a.allowance = leastBudget // there are many, and most call no stored func
	examine := func(sig *types.Signature, callee func() call) {
		_ = a.attempt(func() { // a function that fails adds no pointers
			c := callee()
			c.sig = sig
			e := a.enter(c)
			for _, l := range e.lent {
				if l.callee == outside {
					found[l.signature] = found[l.signature].With(e.reuseOf(l.piece))
				}
			}
		})
	}
	scope := a.root.Types.Scope()
	for _, name := range scope.Names() {
		switch obj := scope.Lookup(name).(type) {
		case *types.Func:
			if obj.Exported() && obj.Signature().TypeParams().Len() == 0 {
				examine(obj.Signature(), func() call { return call{static: a.ssa.FuncValue(obj)} })
			}
		case *types.TypeName: // also unexported, since an interface may lead to it
			recv := types.NewPointer(obj.Type())
			for sel := range types.NewMethodSet(recv).Methods() {
				if method := sel.Obj().(*types.Func); method.Exported() && !open(recv) {
					examine(method.Signature(), func() call { return call{static: a.methodOf(recv, method)} })
				}
			}
		}
	}
	return found
}

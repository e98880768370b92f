package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A handout is a call of a Python callable. Python can have the memory of its
// arguments without a copy if Go has no further use for it.
type handout struct {
	site      ssa.Instruction
	callee    objID
	sig       *types.Signature
	args      []value
	unordered bool // site may make the call at any time, and repeat it
}

// checkHandouts marks the callables that are given memory which is not fresh.
// visible is what the caller and the goroutines can reach.
func (f *frame) checkHandouts(visible value) {
	for _, h := range f.handouts {
		if h.callee == outside {
			continue // a stored callable is never given anything as fresh
		}
		given := f.cutUp(h.sig, h.args).bare
		_, direct := h.site.(*ssa.Call)
		held := func(r ref) bool { return r.obj.shared() || f.objects[r.obj].kept != nil || visible.has(r) }
		if len(given) > 0 && (!direct || h.unordered || slices.ContainsFunc(given, held) || f.usedAfter(h.site, given, isUse)) {
			f.objects[h.callee].stale = true
		}
	}
}

func (e *entry) addFreshness(s *Summary) {
	for i, arg := range e.params {
		if t := e.sig.Params().At(i).Type(); e.classOf(t) == function {
			s.Params[i].FreshArgs, s.Params[i].Args = e.handedTo(arg.value[0], t, false)
		}
	}
	s.FreshYields = len(e.yields) > 0
	for i, yield := range e.yields {
		fresh, reuse := e.handedTo(yield.value[0], yieldOf(e.sig.Results().At(i).Type()), len(e.resultAt(i).sharedPart()) > 0)
		s.FreshYields, s.Yields = s.FreshYields && fresh, s.Yields.With(reuse)
	}
}

// doubtFreshness is addFreshness for a function that could not be analysed.
func (p *Program) doubtFreshness(sig *types.Signature, s *Summary) {
	for i := range s.Params {
		if t := sig.Params().At(i).Type(); p.classOf(t) == function {
			s.Params[i].FreshArgs, s.Params[i].Args = false, p.storedReuse(t)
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
func (e *entry) handedTo(callee ref, t types.Type, unseen bool) (fresh bool, reuse Reuse) {
	// Calls that no frame has examined: made by an iterator under contract, or after the return.
	unseen = unseen || e.objects[callee.obj].kept != nil ||
		slices.ContainsFunc(e.handouts, func(h handout) bool { return h.callee == callee.obj })
	for i := range e.sig.Results().Len() {
		if _, iterated := e.yields[i]; !iterated && e.reach(e.resultAt(i)).has(callee) {
			unseen = true
		}
	}
	for _, l := range e.lent {
		if l.callee == callee.obj {
			reuse = reuse.With(e.reuseOf(l.piece))
		}
	}
	if unseen {
		sig := t.Underlying().(*types.Signature)
		return len(e.cutUp(sig, e.unknownArgs(sig)).bare) == 0, reuse.With(e.storedReuse(t))
	}
	return !e.objects[callee.obj].stale, reuse
}

package flow

import (
	"go/types"
	"slices"
)

// An entry is the frame that stands for Python: it makes the arguments, calls
// one function, runs the iterators that come back, and waits for no goroutine.
type entry struct {
	*frame
	sig    *types.Signature
	params []argument
	yields map[int]argument // by index of result
}

const outlived = "used by a goroutine that may outlive the call"

func (a *analysis) enter(c call) *entry {
	e := &entry{frame: &frame{analysis: a}, sig: c.sig, yields: map[int]argument{}}
	if c.static != nil && c.static.Signature.Recv() != nil {
		c.args = []value{e.alloc(object{kind: lasting, origin: origin{site: "receiver"}}, unknown)}
	}
	for i := range c.sig.Params().Len() {
		e.params = append(e.params, e.newArgument(i, c.sig.Params().At(i).Type()))
		c.args = append(c.args, e.params[i].value)
	}
	e.settle(func() {
		e.grow(&e.result, e.dispatch(c))
		for i := range c.sig.Results().Len() {
			e.iterate(i)
		}
	})
	for _, t := range e.tasks {
		e.keep(t.events.used, &reason{what: outlived, at: t.origin})
	}
	return e
}

func (e *entry) resultAt(i int) value { return e.result.part(resultPath(i, e.sig.Results().Len())) }

func (e *entry) iterate(i int) {
	t := e.sig.Results().At(i).Type()
	if !isIterator(t) {
		return
	}
	sig := t.Underlying().(*types.Signature)
	e.yields[i] = e.newArgument(-1-i, sig.Params().At(0).Type())
	e.dispatch(call{sig: sig, target: e.resultAt(i).localPart(), args: []value{e.yields[i].value}})
}

func (e *entry) summary() Summary {
	s := Summary{Params: make([]Param, len(e.params))}
	for i := range e.params {
		s.Params[i] = e.param(i)
	}
	for _, r := range e.globals {
		s.Globals = append(s.Globals, globalName(e.Program.globals[outside-1-r.obj]))
	}
	slices.Sort(s.Globals)
	s.Globals = slices.Compact(s.Globals)
	return s
}

func (e *entry) param(i int) Param {
	var p Param
	arg := e.params[i]
	for _, r := range arg.objects {
		o := &e.objects[r.obj]
		if p.Kept == "" && o.kind.borrowed() {
			p.Kept = e.describe(o.kept)
		}
		p.Concurrent = p.Concurrent || o.concurrent
		if p.Written == "" && o.kind != callable {
			p.Written = e.describe(o.written)
		}
	}
	// Once in shared memory it loses its identity, and any such write could be to it.
	shared := slices.ContainsFunc(arg.objects, func(r ref) bool {
		why := e.objects[r.obj].kept
		return why != nil && why.what != outlived && !e.is(r, callable)
	})
	if p.Written == "" && shared && e.sharedNumbers&e.elementNumbers(e.sig.Params().At(i).Type()) != 0 {
		p.Written = "stored, and perhaps written from there"
	}
	for j := range e.sig.Results().Len() {
		if slices.ContainsFunc(e.reach(e.resultAt(j)), arg.elements.has) {
			p.Results = append(p.Results, j)
		}
	}
	return p
}

// elementNumbers returns the kinds of number in the elements of a parameter of type t.
func (p *Program) elementNumbers(t types.Type) numbers {
	switch c, leaf := p.leafClass(t); c {
	case elementSlice:
		return numbersIn(elemOf(leaf))
	case goValue:
		return numbersIn(leaf)
	}
	return anyNumber
}

func (e *entry) addFreshness(s *Summary) {
	for i, arg := range e.params {
		if t := e.sig.Params().At(i).Type(); e.classOf(t) == function {
			s.Params[i].FreshArgs = e.getsFresh(arg, t)
		}
	}
	s.FreshYields = len(e.yields) > 0
	for i, yield := range e.yields {
		t := e.sig.Results().At(i).Type().Underlying().(*types.Signature).Params().At(0).Type()
		if !e.getsFresh(yield, t) || len(e.resultAt(i).sharedPart()) > 0 && e.takesElements(t) {
			s.FreshYields = false
		}
	}
}

// getsFresh reports whether the callable in arg, of type t, is only ever given fresh memory.
func (e *entry) getsFresh(arg argument, t types.Type) bool {
	callee := arg.value[0]
	if !e.takesElements(t) {
		return true
	}
	// Calls that no frame has examined: made by an iterator under contract, or after the return.
	unseen := e.objects[callee.obj].kept != nil ||
		slices.ContainsFunc(e.handouts, func(h handout) bool { return h.callee == callee.obj })
	for i := range e.sig.Results().Len() {
		if _, iterated := e.yields[i]; !iterated && e.reach(e.resultAt(i)).has(callee) {
			unseen = true
		}
	}
	return !unseen && !e.objects[callee.obj].stale
}

// takesElements reports whether a func of type t has a parameter that could share memory.
func (p *Program) takesElements(t types.Type) bool {
	params := slices.Collect(t.Underlying().(*types.Signature).Params().Variables())
	return slices.ContainsFunc(params, func(v *types.Var) bool { return p.sharesElements(v.Type()) })
}

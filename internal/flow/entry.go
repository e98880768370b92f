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
		c.args = []value{e.alloc(object{kind: lasting, origin: origin{site: "receiver"}, syncs: a.synchronises(elemOf(c.static.Signature.Recv().Type()))}, a.fields())}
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
		for _, r := range t.events.used.localPart() {
			e.objects[r.obj].concurrent = true
		}
	}
	return e
}

func (e *entry) resultAt(i int) value { return e.result.part(resultPath(i, e.sig.Results().Len())) }

func (e *entry) iterate(i int) {
	t := e.sig.Results().At(i).Type()
	if !isIterator(t) {
		return
	}
	e.yields[i] = e.newArgument(-1-i, yieldOf(t))
	e.dispatch(call{sig: t.Underlying().(*types.Signature), target: e.resultAt(i).localPart(), args: []value{e.yields[i].value}})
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
	if p.Written == "" && e.writtenOnceShared(arg, e.sig.Params().At(i).Type()) {
		p.Written = "stored, and perhaps written from there"
	}
	for j := range e.sig.Results().Len() {
		if slices.ContainsFunc(e.reach(e.resultAt(j)), arg.elements.has) {
			p.Results = append(p.Results, j)
		}
	}
	return p
}

// writtenOnceShared reports whether an argument of type t is put in shared memory, where it loses
// its identity, and the call makes a write there that could be to it.
func (e *entry) writtenOnceShared(arg argument, t types.Type) bool {
	shared := arg.objects.filter(func(r ref) bool {
		why := e.objects[r.obj].kept
		return why != nil && why.what != outlived && !e.is(r, callable)
	})
	if len(shared) == 0 {
		return false
	}
	if e.sharedNumbers&e.elementNumbers(t)&^byMethods != 0 {
		return true
	}
	if e.sharedNumbers&byMethods != 0 && slices.ContainsFunc(e.objects, func(o object) bool {
		return o.kind == box && o.kept != nil && e.ssa.MethodSets.MethodSet(o.typ).Len() > 0 && slices.ContainsFunc(e.reach(o.contents), shared.has)
	}) {
		return true
	}
	if len(e.borrowedPart(shared)) == len(shared) {
		return false // none of its lists and maps is shared
	}
	for depth := 0; e.classOf(t) == container && depth < maxNesting; depth, t = depth+1, elemOf(t) {
		if e.sharedNumbers == anyNumber || slices.Contains(e.edits, e.contentsEdit(t)) {
			return true
		}
	}
	return false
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

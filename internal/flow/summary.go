package flow

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// settled is the dependsOn of a summary that rests on no unfinished one.
const settled = math.MaxInt

// A mode is the question that an analysis is set up for.
type mode int

const (
	precise   mode = iota
	coarse         // when that is too much: one object for each allocating statement, and no goroutine is waited for
	freshness      // memory that holds only numbers is followed too
	variables      // no argument is at stake, only package variables
	sharing        // what is at stake is the objects and variables that threads share
	modes
)

// An analysis remembers what each function does to each shape of arguments.
type analysis struct {
	*Program
	mode      mode
	summaries map[context]*summary
	budget

	stack       []activation
	provisional []context            // finished, but resting on a summary that is not
	drafts      map[context]*summary // provisional summaries of an earlier round, to start from
	dependsOn   int                  // the lowest place in stack that the present frame has relied on
}

func newAnalysis(p *Program, m mode) *analysis {
	return &analysis{
		Program: p, mode: m, summaries: map[context]*summary{},
		budget: budget{allowance: budgets[m], abandoned: map[*ssa.Function]bool{}},
	}
}

type context struct {
	fn    *ssa.Function
	shape string
}

type activation struct {
	context
	stepsLeft int // when it began
}

// A summary is the effect of a call on the part of the heap that it was given.
type summary struct {
	objects        []object // the inputs with what was added to them, then new objects
	result, thrown value
	globals, notes value
	sharedNumbers  numbers
	edits          edits
	pieces         []piece
	trace          trace
	tasks          []task // goroutines that may still run on return

	dependsOn int
	recursive bool // whether it was used before it was finished
}

// summarise returns what fn does to in. A recursive call gets the summary so
// far, and the outermost function of the cycle is repeated until that stops growing.
func (a *analysis) summarise(fn *ssa.Function, in *input) *summary {
	key := context{fn, in.shape}
	if s, ok := a.summaries[key]; ok {
		if s.dependsOn != settled {
			s.recursive, a.dependsOn = true, min(a.dependsOn, s.dependsOn)
		}
		return s
	}
	depth, mark, outer := len(a.stack), len(a.provisional), a.dependsOn
	a.stack, a.dependsOn = append(a.stack, activation{key, a.steps}), settled
	f, s := a.newFrame(fn, in), cmp.Or(a.drafts[key], new(summary))
	for {
		previous := s
		previous.recursive = false
		previous.dependsOn, a.summaries[key] = depth, previous
		f.settle(f.pass)
		s = f.export(in)
		if !previous.recursive || s.size() == previous.size() {
			break
		}
		for _, c := range a.provisional[mark:] {
			a.drafts[c] = a.summaries[c]
			delete(a.summaries, c)
		}
		a.provisional = a.provisional[:mark]
	}
	if a.dependsOn >= depth {
		a.dependsOn = settled
	}
	a.summaries[key], a.provisional = s, append(a.provisional, key)
	for _, c := range a.provisional[mark:] {
		a.summaries[c].dependsOn = a.dependsOn
	}
	if a.dependsOn == settled {
		a.provisional = a.provisional[:mark]
	}
	a.stack, a.dependsOn = a.stack[:depth], min(outer, a.dependsOn)
	return s
}

// restart drops the unfinished work of an analysis that failed.
func (a *analysis) restart() {
	for _, active := range a.stack {
		delete(a.summaries, active.context)
	}
	for _, c := range a.provisional {
		delete(a.summaries, c)
	}
	a.stack, a.provisional, a.drafts, a.dependsOn = nil, nil, map[context]*summary{}, settled
}

func (a *analysis) newFrame(fn *ssa.Function, in *input) *frame {
	f := &frame{analysis: a, fn: fn, inputs: len(in.objects), values: map[ssa.Value]value{}, live: make([]bool, len(fn.Blocks))}
	f.objects = slices.Clone(in.objects)
	if a.mode == coarse || a.mode == sharing {
		f.mergeSites()
	}
	if a.mode == sharing {
		f.noteVariables()
	}
	for i, param := range fn.Params {
		f.set(param, in.values[i])
	}
	for i, captured := range fn.FreeVars {
		f.set(captured, in.values[len(fn.Params)+i])
	}
	f.unwinding = in.values[len(in.values)-1]
	f.live[0] = true
	if fn.Recover != nil {
		f.live[fn.Recover.Index] = true
	}
	return f
}

// export condenses a settled frame to what its caller can observe.
func (f *frame) export(in *input) *summary {
	roots := []value{f.result, f.thrown, nil}
	for i := range in.objects {
		roots[2] = append(roots[2], ref{obj: objID(i)})
	}
	visible := f.reach(roots...).localPart()
	var pieces []piece
	if f.mode == freshness {
		held := visible
		for _, t := range f.tasks {
			held = held.union(f.reach(t.values()...))
		}
		f.checkHandouts(held)
		f.markLateWrites()
		pieces = f.settlePieces(visible)
	}
	tasks, events := f.synchronise(visible)
	for _, t := range tasks {
		visible = visible.union(f.reach(t.values()...).localPart())
	}
	renumber := func(r ref) ref {
		if !r.obj.shared() {
			i, _ := slices.BinarySearchFunc(visible, ref{obj: r.obj}, compareRefs)
			r.obj = objID(i)
		}
		return r
	}
	translate := func(v value) value { return v.rewrite(renumber) }
	s := &summary{
		result: translate(f.result), thrown: translate(f.thrown),
		globals: f.globals, notes: translate(guarded(f.notes)), sharedNumbers: f.sharedNumbers, edits: f.edits,
		trace: events.translated(func(v value) value {
			return translate(v.filter(func(r ref) bool { return visible.has(ref{obj: r.obj}) }))
		}),
	}
	for i, r := range visible {
		o := f.objects[r.obj]
		if i < len(in.objects) {
			o.contents = o.contents.filter(func(r ref) bool { return !in.objects[i].contents.has(r) })
		}
		o.contents, o.received = translate(o.contents), translate(o.received.filter(visible.has))
		o.plural = o.plural || o.syncs && f.remade(r.obj) != nil
		s.objects = append(s.objects, o)
	}
	for _, p := range pieces {
		p.callee, p.obj = renumber(ref{obj: p.callee}).obj, renumber(ref{obj: p.obj}).obj
		s.pieces = append(s.pieces, p)
	}
	for _, t := range tasks {
		s.tasks = append(s.tasks, t.translated(translate))
	}
	return s
}

// size counts the facts in s, to tell when a recursion has stopped adding any.
func (s *summary) size() (n [6]int) {
	n[0] = len(s.result) + len(s.thrown) + len(s.globals) + len(s.trace.used) + len(s.edits) + len(s.pieces)
	n[0] += len(s.trace.stranded) + count(s.trace.exits) + len(s.notes)
	for _, o := range s.objects {
		n[0] += len(o.contents) + len(o.received) + count(o.kept != nil) + count(o.written != nil) + count(o.stale) + count(o.late) + count(o.concurrent) + count(o.plural)
	}
	n[1], n[2], n[3] = int(s.sharedNumbers), len(s.trace.waits), len(s.tasks)
	for _, w := range s.trace.waits {
		n[2] += count(!w.fragile) << 16
	}
	for _, sig := range s.trace.signals {
		n[4] += 1 + count(sig.early) + count(sig.many) + count(sig.late) + count(sig.lingers)
	}
	for _, t := range s.tasks {
		n[5] += t.size()
	}
	return n
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// apply replays a summary on the caller's heap and returns the results.
func (f *frame) apply(c *call, s *summary, in *input) value {
	f.spend(4 + len(s.objects))
	for _, o := range s.objects[min(len(in.members), len(s.objects)):] {
		id := f.place(c.site, o)
		if o.syncs && (f.disordered || slices.ContainsFunc(in.members, func(ids []objID) bool { return ids[0] == id })) {
			f.pluralise(pointerTo(id))
		}
		in.members = append(in.members, []objID{id})
	}
	translate := func(v value) value {
		var out []ref
		for _, r := range v {
			if r.obj.shared() && r.obj > firstStandIn {
				out = append(out, r)
				continue
			}
			for _, id := range in.callerObjects(r.obj) {
				out = append(out, ref{r.at, id, r.off})
			}
		}
		return sorted(out)
	}
	for i := range s.objects {
		effect := &s.objects[i]
		added := translate(effect.contents)
		for _, id := range in.members[i] {
			f.add(id, added)
			f.publish(pointerTo(id), translate(effect.received), c.site)
			if effect.plural {
				f.pluralise(pointerTo(id))
			}
			o := &f.objects[id]
			o.stale, o.late, o.concurrent = o.stale || effect.stale, o.late || effect.late, o.concurrent || effect.concurrent
			if f.mode == freshness && effect.written != nil && (i < len(in.objects) || effect.late) {
				f.noteWrite(pointerTo(id).filter(func(r ref) bool { return !f.lasts(r) }), 0, c.site)
			}
			if o.written == nil {
				o.written = f.through(effect.written, c.site)
			}
			if effect.kept != nil && i < len(in.objects) {
				f.publish(unknown, pointerTo(id), c.site)
			}
			if o.kept == nil && effect.kept != nil {
				f.keep(pointerTo(id), f.through(effect.kept, c.site))
			}
		}
	}
	f.globals = f.globals.union(translate(s.globals))
	f.includeNotes(translate(s.notes), c.site)
	f.sharedNumbers |= s.sharedNumbers
	f.edits = f.edits.with(s.edits...)
	for _, p := range s.pieces {
		for _, callee := range translate(pointerTo(p.callee)) {
			for _, r := range translate(pointerTo(p.obj)) {
				lent := lentPiece{p, c.site, f.disordered}
				lent.callee, lent.obj = callee.obj, r.obj
				f.lent = append(f.lent, lent)
			}
		}
	}
	f.grow(&f.thrown, translate(s.thrown))
	c.trace.include(s.trace.translated(translate))
	for _, t := range s.tasks {
		t = t.translated(translate)
		t.site = c.site
		f.spawn(t)
	}
	return translate(s.result)
}

package flow

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"
)

const (
	// budget bounds the work for one exported function, in instructions and objects visited.
	budget = 6_000_000
	// maxDepth bounds the chain of calls.
	maxDepth = 300
	// settled is the dependsOn of a summary that rests on no unfinished one.
	settled = math.MaxInt
)

var errBudget = errors.New("too much code to analyse")

// An analysis remembers what each function does to each shape of arguments.
type analysis struct {
	*Program
	freshness bool // whether memory that holds only numbers is followed too
	summaries map[context]*summary
	steps     int // what is left of the budget

	stack       []context
	provisional []context // finished, but resting on a summary that is not
	dependsOn   int       // the lowest place in stack that the present frame has relied on
}

type context struct {
	fn    *ssa.Function
	shape string
}

// A summary is the effect of a call on the part of the heap that it was given.
type summary struct {
	objects        []object // the inputs with what was added to them, then new objects
	result, thrown value
	globals        value
	sharedNumbers  numbers
	trace          trace
	tasks          []task // goroutines that may still run on return

	dependsOn int
	recursive bool // whether it was used before it was finished
}

// An input is the part of a caller's heap that a callee can reach, numbered
// afresh so that calls from anywhere share a summary if their shapes agree.
type input struct {
	values  []value // parameters, captured variables, and the panic under way
	objects []object
	members [][]objID // for each object, those of the caller that it stands for
	shape   string
}

func (a *analysis) spend(steps int) {
	if a.steps -= steps; a.steps < 0 || len(a.stack) > maxDepth {
		panic(errBudget)
	}
}

// project extracts the input of a call. Deep in a recursion it merges objects
// of one origin, since a structure that grows with each call has no last shape.
func (f *frame) project(fn *ssa.Function, values []value) *input {
	active := 0
	for _, c := range f.stack {
		if c.fn == fn {
			active++
		}
	}
	in := &input{values: values}
	var index map[objID]objID
	var queue []objID
	renumber := func(r ref) ref {
		if r.obj.shared() {
			return r
		}
		id, seen := index[r.obj]
		if !seen {
			id = in.admit(r.obj, &f.objects[r.obj], active >= 2)
			if index == nil {
				index = map[objID]objID{}
			}
			index[r.obj], queue = id, append(queue, r.obj)
		}
		r.obj = id
		return r
	}
	for i, v := range values {
		values[i] = v.rewrite(renumber)
	}
	for i := 0; i < len(queue); i++ {
		contents := f.objects[queue[i]].contents.rewrite(renumber)
		o := &in.objects[index[queue[i]]]
		o.contents = o.contents.union(contents)
		f.spend(1 + len(contents))
	}
	in.shape = f.shapeOf(in)
	return in
}

func (in *input) admit(id objID, o *object, merge bool) objID {
	for i := 0; merge && i < len(in.objects); i++ {
		if known := &in.objects[i]; known.origin == o.origin && known.kind == o.kind && known.typ == o.typ && known.fn == o.fn {
			in.members[i] = append(in.members[i], id)
			return objID(i)
		}
	}
	in.objects = append(in.objects, object{kind: o.kind, typ: o.typ, fn: o.fn, origin: o.origin})
	in.members = append(in.members, []objID{id})
	return objID(len(in.objects) - 1)
}

func (p *Program) shapeOf(in *input) string {
	key := make([]byte, 0, 128)
	encode := func(v value) {
		key = binary.AppendUvarint(key, uint64(len(v)))
		for _, r := range v {
			key = binary.AppendUvarint(key, uint64(r.at))
			key = binary.AppendVarint(key, int64(r.obj))
			key = binary.AppendUvarint(key, uint64(r.off))
		}
	}
	for _, v := range in.values {
		encode(v)
	}
	for _, o := range in.objects {
		key = append(key, byte(o.kind))
		switch o.kind {
		case box:
			key = binary.AppendUvarint(key, uint64(p.typeID(o.typ)))
		case closure:
			key = binary.AppendUvarint(key, uint64(p.treatmentOf(o.fn).id))
		}
		encode(o.contents)
	}
	return string(key)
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
	a.stack, a.dependsOn = append(a.stack, key), settled
	f, s := a.newFrame(fn, in), new(summary)
	for {
		previous := s
		previous.dependsOn, a.summaries[key] = depth, previous
		f.settle(f.pass)
		s = f.export(in)
		if !previous.recursive || s.size() == previous.size() {
			break
		}
		a.forget(a.provisional[mark:])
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

func (a *analysis) forget(contexts []context) {
	for _, c := range contexts {
		delete(a.summaries, c)
	}
}

// restart drops the unfinished work of an analysis that failed, and renews the budget.
func (a *analysis) restart() {
	a.forget(a.stack)
	a.forget(a.provisional)
	a.stack, a.provisional, a.dependsOn, a.steps = nil, nil, settled, budget
}

func (a *analysis) newFrame(fn *ssa.Function, in *input) *frame {
	f := &frame{analysis: a, fn: fn, values: map[ssa.Value]value{}, live: make([]bool, len(fn.Blocks))}
	f.objects = slices.Clone(in.objects)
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
	if f.freshness {
		f.checkHandouts(f.reach(roots...))
	}
	tasks, events := f.synchronise(roots)
	for _, t := range tasks {
		roots = append(append(roots, t.target, t.group), t.args...)
	}
	visible := f.reach(roots...).localPart()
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
		globals: f.globals, sharedNumbers: f.sharedNumbers,
		trace: events.translated(func(v value) value {
			return translate(v.filter(func(r ref) bool { return visible.has(ref{obj: r.obj}) }))
		}),
	}
	for i, r := range visible {
		o := f.objects[r.obj]
		if i < len(in.objects) {
			o.contents = o.contents.filter(func(r ref) bool { return !in.objects[i].contents.has(r) })
		}
		o.contents = translate(o.contents)
		s.objects = append(s.objects, o)
	}
	for _, t := range tasks {
		s.tasks = append(s.tasks, t.translated(translate))
	}
	return s
}

// size counts the facts in s, to tell when a recursion has stopped adding any.
func (s *summary) size() (n [6]int) {
	n[0] = len(s.result) + len(s.thrown) + len(s.globals) + len(s.trace.used)
	for _, o := range s.objects {
		n[0] += len(o.contents) + count(o.kept != nil) + count(o.written != nil) + count(o.stale)
	}
	n[1], n[2], n[3] = int(s.sharedNumbers), len(s.trace.waits), len(s.tasks)
	for _, sig := range s.trace.signals {
		n[4] += 1 + count(sig.early) + count(sig.many)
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
	members := in.members
	for _, o := range s.objects[min(len(members), len(s.objects)):] {
		members = append(members, []objID{f.place(c.site, o)})
	}
	translate := func(v value) value {
		var out []ref
		for _, r := range v {
			if r.obj.shared() {
				out = append(out, r)
				continue
			}
			for _, id := range members[r.obj] {
				out = append(out, ref{r.at, id, r.off})
			}
		}
		return sorted(out)
	}
	for i := range s.objects {
		effect := &s.objects[i]
		added := translate(effect.contents)
		for _, id := range members[i] {
			f.add(id, added)
			o := &f.objects[id]
			o.stale = o.stale || effect.stale
			if o.written == nil {
				o.written = f.through(effect.written, c.site)
			}
			if o.kept == nil && effect.kept != nil {
				f.keep(pointerTo(id), f.through(effect.kept, c.site))
			}
		}
	}
	f.globals = f.globals.union(s.globals)
	f.sharedNumbers |= s.sharedNumbers
	f.grow(&f.thrown, translate(s.thrown))
	c.trace.include(s.trace.translated(translate))
	for _, t := range s.tasks {
		t = t.translated(translate)
		t.site = c.site
		f.spawn(t)
	}
	return translate(s.result)
}

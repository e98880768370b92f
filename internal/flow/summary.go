package flow

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
)

// A mode is the question that an analysis is set up for.
type mode int

const (
	precise   mode = iota
	coarse         // when that is too much: one object for each allocating statement, and no goroutine is waited for
	freshness      // memory that holds only numbers is followed too
	sharing        // what is at stake is the objects and variables that threads share
	modes
)

// mergesSites reports whether all that one statement allocates is one object, even across a recursion.
func (m mode) mergesSites() bool { return m == coarse || m == sharing }

// A summary is the effect of a call on the part of the heap that it was given.
type summary struct {
	effects        []effect // on some of the inputs, then on each new object
	objects        int      // how many there are of both
	result, thrown heap.Value
	notes          heap.Value
	sharedNumbers  numbers
	edits          edits
	pieces         []piece
	trace          join.Trace
	tasks          []task // goroutines that may still run on return
}

// An effect is one of a summary's objects, with what the call has added to it.
type effect struct {
	id heap.ID
	heap.Object
}

func factsOf(o *heap.Object) int {
	flags := heap.Count(o.Kept != nil, o.Written != nil, o.Stale, o.Late, o.UsedByGoroutines, o.MultiInstance, o.Raw)
	return len(o.Contents) + len(o.Received) + int(o.Exposure) + flags
}

// outerFrame returns the frame that stands for Python.
func (a *analysis) outerFrame() *frame { return &frame{analysis: a, Heap: new(heap.Heap)} }

// newFrame returns the frame of a callee, which has just been put on the stack.
func (a *analysis) newFrame(in *input) *frame {
	fn, f := in.callee.fn, &a.scratch().frame
	*f = frame{
		analysis: a, Heap: &a.scratch().heap, fn: fn, inputs: len(in.objects), live: make([]bool, len(fn.Blocks)),
		plan: in.callee.plan(), values: heap.Emptied(f.values), lastCalls: heap.Emptied(f.lastCalls),
		notes: f.notes[:0], spareNotes: f.spareNotes,
	}
	f.Reset(in.objects, a.mode.mergesSites())
	if a.mode == sharing {
		f.note(reads, in.callee.variables())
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

// export condenses a frame, which is at its fixed point, to what its caller can observe.
func (f *frame) export(in *input) *summary {
	visible := f.Visible(f.inputs, f.result, f.thrown)
	var pieces []piece
	if f.mode == freshness {
		held := visible
		for _, t := range f.tasks {
			held = held.Union(f.Reach(t.values()...))
		}
		f.checkHandouts(held)
		f.markLateWrites()
		pieces = f.settlePieces(visible)
	}
	tasks, events := f.synchronise(visible)
	for _, t := range tasks {
		visible = visible.Union(f.Reach(t.values()...).LocalPart())
	}
	renumber := func(r heap.Ref) heap.Ref {
		if int(r.Obj) >= f.inputs {
			i, _ := slices.BinarySearchFunc(visible, heap.Ref{Obj: r.Obj}, heap.CompareRefs)
			r.Obj = heap.ID(i)
		}
		return r
	}
	translate := func(v heap.Value) heap.Value { // into memory that outlasts the frame's
		out := append([]heap.Ref(nil), v...)
		for i, r := range out {
			out[i] = renumber(r)
		}
		return heap.Sorted(out)
	}
	abortNotes := f.abortNotes()
	s := &summary{
		result: translate(f.result), thrown: translate(f.thrown),
		notes: translate(guarded(abortNotes.Union(f.notes))), sharedNumbers: f.sharedNumbers, edits: f.edits,
		trace: events.Translated(func(v heap.Value) heap.Value {
			return translate(v.Filter(func(r heap.Ref) bool { return visible.Has(heap.Ref{Obj: r.Obj}) }))
		}),
	}
	effects := f.scratch().effects[:0]
	for i, r := range visible {
		o := f.Objects[r.Obj]
		if i < f.inputs {
			o.Contents = o.Contents.Without(in.objects[i].Contents)
		}
		o.Contents = translate(o.Contents)
		o.Received = translate(o.Received.Filter(visible.Has))
		o.MultiInstance = o.MultiInstance || o.Syncs && f.Remade(f.fn, r.Obj) != nil
		if i >= f.inputs || factsOf(&o) > 0 {
			effects = append(effects, effect{heap.ID(i), o})
		}
	}
	f.scratch().effects = effects
	s.effects = append(s.effects, effects...)
	s.objects = len(visible)
	for _, p := range pieces {
		p.callee = renumber(heap.Ref{Obj: p.callee}).Obj
		p.obj = renumber(heap.Ref{Obj: p.obj}).Obj
		s.pieces = append(s.pieces, p)
	}
	for _, t := range tasks {
		s.tasks = append(s.tasks, t.translated(translate))
	}
	return s
}

// A size counts the facts in a summary, to tell when a recursion has stopped adding any.
type size struct {
	facts, tasks, taskValues int
	sharedNumbers            numbers
	trace                    join.TraceSize
}

func (s *summary) size() size {
	n := size{tasks: len(s.tasks), sharedNumbers: s.sharedNumbers, trace: s.trace.Size()}
	n.facts = len(s.result) + len(s.thrown) + len(s.notes) + len(s.edits) + len(s.pieces)
	for i := range s.effects {
		n.facts += factsOf(&s.effects[i].Object)
	}
	for _, t := range s.tasks {
		n.taskValues += t.size()
	}
	return n
}

// apply replays a summary on the caller's heap and returns the results.
func (f *frame) apply(c *call, s *summary, in *input) heap.Value {
	f.spend(4 + s.objects)
	for i := len(s.effects) - (s.objects - len(in.objects)); i < len(s.effects); i++ {
		o := &s.effects[i].Object
		id := f.Place(c.site, o)
		isPlaced := func(ids []heap.ID) bool { return ids[0] == id }
		if o.Syncs && (f.unordered || slices.ContainsFunc(in.members, isPlaced)) {
			f.MarkMultiInstance(heap.PointerTo(id))
		}
		in.members = append(in.members, in.only(id))
	}
	translate := func(v heap.Value) heap.Value { return f.Copy(in.forCaller(v)) }
	for i := range s.effects {
		effect := &s.effects[i]
		isInput := int(effect.id) < len(in.objects)
		received := translate(effect.Received)
		added := in.forCaller(effect.Contents)
		for _, id := range in.members[effect.id] {
			f.Add(id, added)
			f.publish(heap.PointerTo(id), received, c.site)
			if effect.MultiInstance {
				f.MarkMultiInstance(heap.PointerTo(id))
			}
			o := &f.Objects[id]
			o.Exposure = max(o.Exposure, effect.Exposure)
			o.Raw = o.Raw || effect.Raw
			o.Stale = o.Stale || effect.Stale
			o.Late = o.Late || effect.Late
			o.UsedByGoroutines = o.UsedByGoroutines || effect.UsedByGoroutines
			if f.mode == freshness && effect.Written != nil && (isInput || effect.Late) {
				f.noteWrite(heap.PointerTo(id).Filter(func(r heap.Ref) bool { return !f.Lasts(r) }), 0, c.site)
			}
			if o.Written == nil {
				o.Written = f.through(effect.Written, c.site)
			}
			if effect.Kept != nil && isInput {
				f.publish(heap.Unknown, heap.PointerTo(id), c.site)
			}
			if o.Kept == nil && effect.Kept != nil {
				f.Keep(heap.PointerTo(id), f.through(effect.Kept, c.site))
			}
		}
	}
	f.includeNotes(in.forCaller(s.notes), c.site)
	f.sharedNumbers |= s.sharedNumbers
	f.edits = f.edits.union(s.edits)
	for _, p := range s.pieces {
		for _, callee := range translate(heap.PointerTo(p.callee)) {
			for _, r := range translate(heap.PointerTo(p.obj)) {
				lent := lentPiece{p, c.site, f.unordered}
				lent.callee, lent.obj = callee.Obj, r.Obj
				f.lent = append(f.lent, lent)
			}
		}
	}
	f.Grow(&f.thrown, translate(s.thrown))
	c.trace.Include(s.trace.Translated(translate))
	for _, t := range s.tasks {
		t = t.translated(translate)
		t.site = c.site
		f.spawn(t)
	}
	return translate(s.result)
}

package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A schedule places the traces of a settled frame on its control-flow graph,
// for the only questions in this package that depend on the order of statements.
type schedule struct {
	*frame
	visible value // what the caller can reach
	loops   []*loop
	events  []ssa.Instruction // those with a trace, in order
	edges   map[edge][]edgeWait
}

type edge struct{ from, to *ssa.BasicBlock }

// An edgeWait is a wait that is complete only on one branch: into the case of a
// select, or out of a loop that has ended by itself and not by break or return.
type edgeWait struct {
	wait
	turns bound // of a collect
}

func newSchedule(f *frame, visible value) *schedule {
	s := &schedule{frame: f, visible: visible, loops: loopsOf(f.fn), edges: map[edge][]edgeWait{}}
	for _, b := range f.fn.Blocks {
		for _, instr := range b.Instrs {
			if f.traces[instr] != nil {
				s.events = append(s.events, instr)
				s.findEdgeWaits(instr)
			}
			if choice, ok := instr.(*ssa.Select); ok {
				s.findCaseWaits(choice)
			}
		}
	}
	return s
}

func (s *schedule) findEdgeWaits(instr ssa.Instruction) {
	if isDefer(instr) {
		return
	}
	for _, w := range s.traces[instr].waits {
		if w.kind != receive {
			continue
		}
		for _, e := range closedEdges(instr) {
			s.edges[e] = append(s.edges[e], edgeWait{wait: wait{kind: drain, on: w.on}})
		}
		if l := s.loopAround(instr.Block()); l != nil && l.alwaysRuns(instr.Block()) {
			turns, exits := l.counted()
			for _, e := range exits {
				s.edges[e] = append(s.edges[e], edgeWait{wait{kind: collect, on: w.on}, turns})
			}
		}
	}
}

func (s *schedule) findCaseWaits(choice *ssa.Select) {
	component := func(v ssa.Value, i int) bool {
		e, ok := v.(*ssa.Extract)
		return ok && e.Tuple == choice && e.Index == i
	}
	for _, b := range s.fn.Blocks {
		test, ok := condition(b).(*ssa.BinOp)
		if !ok || !component(test.X, 0) {
			continue
		}
		i, _ := constInt(test.Y)
		channel, ok := only(s.values[choice.States[i].Chan])
		if !ok || choice.States[i].Dir != types.RecvOnly {
			continue
		}
		body := b.Succs[0]
		s.edges[edge{b, body}] = append(s.edges[edge{b, body}], edgeWait{wait: wait{kind: receive, on: channel}})
		if component(condition(body), 1) {
			closed := edge{body, body.Succs[1]}
			s.edges[closed] = append(s.edges[closed], edgeWait{wait: wait{kind: drain, on: channel}})
		}
	}
}

// closedEdges returns the branches taken when instr, `v, ok := <-ch`, finds ch closed.
func closedEdges(instr ssa.Instruction) []edge {
	recv, ok := instr.(*ssa.UnOp)
	if !ok || !recv.CommaOk {
		return nil
	}
	var edges []edge
	for _, b := range recv.Parent().Blocks {
		if ok, is := condition(b).(*ssa.Extract); is && ok.Tuple == recv && ok.Index == 1 {
			edges = append(edges, edge{b, b.Succs[1]})
		}
	}
	return edges
}

func isDefer(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.Defer)
	return ok
}

// following returns the instructions that may run after start, short of passing through barrier.
func following(start, barrier ssa.Instruction) []ssa.Instruction {
	var out []ssa.Instruction
	seen := map[*ssa.BasicBlock]bool{}
	var walk func(b *ssa.BasicBlock, from int)
	walk = func(b *ssa.BasicBlock, from int) {
		for _, instr := range b.Instrs[from:] {
			if instr == barrier {
				return
			}
			out = append(out, instr)
		}
		for _, next := range b.Succs {
			if !seen[next] {
				seen[next] = true
				walk(next, 0)
			}
		}
	}
	walk(start.Block(), slices.Index(start.Block().Instrs, start)+1)
	return out
}

// busy reports whether instr may use borrowed memory, or wait for a goroutine that does.
func (s *schedule) busy(instr ssa.Instruction) bool {
	if t := s.traces[instr]; t != nil {
		blocks := slices.ContainsFunc(t.waits, func(w wait) bool { return w.kind != receive || len(s.tasks) > 0 })
		if len(t.used) > 0 || blocks || len(closedEdges(instr)) > 0 {
			return true
		}
	}
	if _, isPhi := instr.(*ssa.Phi); isPhi || builtinName(instr) == "len" {
		return false
	}
	return slices.ContainsFunc(instr.Operands(nil), func(v *ssa.Value) bool { return len(s.borrowedPart(s.values[*v])) > 0 })
}

// signals returns the signals of the whole function, each marked early unless
// the function has finished with borrowed memory by the time it is given.
func (s *schedule) signals() []signal {
	var all []signal
	for _, instr := range s.events {
		for _, given := range s.traces[instr].signals {
			after := following(instr, nil)
			given.early = given.early || given.kind == adding
			given.many = given.many || slices.ContainsFunc(after, func(next ssa.Instruction) bool { return s.gives(next, given.kind, given.on) })
			given.late = given.late || s.followsWait(instr)
			given.lingers = given.lingers || s.deferredPast(instr, s.followsPointers) ||
				!isDefer(instr) && slices.ContainsFunc(after, s.followsPointers)
			if s.deferredPast(instr, s.busy) {
				given.early = true
			} else if !isDefer(instr) && slices.ContainsFunc(after, s.busy) {
				feed, ok := s.feedOf(instr, after)
				given.early = given.early || !ok || given.perJob
				given.perJob, given.feed = ok, feed
			}
			all = mergeSignal(all, given)
		}
	}
	return all
}

func (s *schedule) gives(instr ssa.Instruction, kind signalKind, on ref) bool {
	t := s.traces[instr]
	return t != nil && slices.ContainsFunc(t.signals, func(g signal) bool { return g.kind == kind && g.on == on })
}

func (s *schedule) followsWait(instr ssa.Instruction) bool {
	return slices.ContainsFunc(s.events, func(other ssa.Instruction) bool {
		return len(s.traces[other].waits) > 0 && (isDefer(instr) || slices.Contains(following(other, nil), instr))
	})
}

// followsPointers reports whether instr could come upon borrowed memory, were there any.
func (s *schedule) followsPointers(instr ssa.Instruction) bool {
	switch in := instr.(type) {
	case *ssa.UnOp, *ssa.Select, *ssa.Lookup, *ssa.Next:
		return !s.flat(in.(ssa.Value).Type())
	case ssa.CallInstruction:
		return builtinName(in) == ""
	}
	return false
}

// deferredPast reports whether a deferred call of some kind may run after instr has taken effect.
func (s *schedule) deferredPast(instr ssa.Instruction, kind func(ssa.Instruction) bool) bool {
	for _, b := range s.fn.Blocks {
		for _, other := range b.Instrs {
			if other != instr && isDefer(other) && kind(other) && (!isDefer(instr) || slices.Contains(following(other, nil), instr)) {
				return true
			}
		}
	}
	return false
}

// feedOf recognises a worker: a loop that takes a job from a channel, and gives
// the signal at instr when it has finished that job. after is all that follows instr.
func (s *schedule) feedOf(instr ssa.Instruction, after []ssa.Instruction) (ref, bool) {
	for _, next := range after {
		recv, ok := next.(*ssa.UnOp)
		if !ok || recv.Op != token.ARROW || !recv.Block().Dominates(instr.Block()) {
			continue
		}
		feed, ok := only(s.values[recv.X])
		if !ok || slices.ContainsFunc(following(instr, recv), s.busy) {
			continue
		}
		unreported := func(work ssa.Instruction) bool {
			return work != next && work != instr && s.busy(work) && !slices.Contains(following(work, nil), instr)
		}
		if !slices.ContainsFunc(after, unreported) {
			return feed, true
		}
	}
	return ref{}, false
}

// certainWaits returns the waits that lie on every path to a return. If it catches panics, each is such a path.
func (s *schedule) certainWaits(catches bool) []wait {
	var candidates []wait
	for _, instr := range s.events {
		for _, w := range s.traces[instr].waits {
			candidates = append(candidates, wait{kind: w.kind, on: w.on})
			if w.kind == receive {
				candidates = append(candidates, wait{kind: collect, on: w.on}, wait{kind: drain, on: w.on})
			}
		}
	}
	var certain []wait
	for i, w := range candidates {
		if slices.Contains(candidates[:i], w) || s.leavesWithout(w, catches, s.fn.Blocks[0], map[*ssa.BasicBlock]bool{}) {
			continue
		}
		w.fragile = s.leavesWithout(w, true, s.fn.Blocks[0], map[*ssa.BasicBlock]bool{})
		certain = append(certain, w)
	}
	return certain
}

func (s *schedule) leavesWithout(w wait, panics bool, b *ssa.BasicBlock, seen map[*ssa.BasicBlock]bool) bool {
	if seen[b] || !s.live[b.Index] {
		return false
	}
	seen[b] = true
	makes := func(other wait) bool { return other.kind == w.kind && other.on == w.on && !(panics && other.fragile) }
	for _, instr := range b.Instrs {
		if t := s.traces[instr]; t != nil && slices.ContainsFunc(t.waits, makes) {
			return false
		}
		if leaves(instr) || panics && s.mayPanic(instr, w.on.obj) {
			return true
		}
	}
	return slices.ContainsFunc(b.Succs, func(next *ssa.BasicBlock) bool {
		waits := slices.ContainsFunc(s.edges[edge{b, next}], func(e edgeWait) bool { return makes(e.wait) })
		return !waits && s.leavesWithout(w, panics, next, seen)
	})
}

// leaves reports whether instr is a return, or a panic that the user wrote.
func leaves(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.Return:
		return true
	case *ssa.Panic:
		return instr.Pos() != token.NoPos
	}
	return false
}

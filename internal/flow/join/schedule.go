package join

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
)

// A Goroutine is what one instruction of a function starts, directly or in a callee.
type Goroutine struct {
	Start   ssa.Instruction
	Given   []heap.Value // its func, its WaitGroup and its arguments
	Group   heap.Value   // the WaitGroup whose Go method started it
	Many    bool         // whether one run of start may start several
	Events  Trace
	Parents []*Goroutine // those of the same function that start it
	Joined  bool         // the answer: whether the function waits for it
}

// A Schedule places the traces of an evaluated function on its control-flow graph.
type Schedule struct {
	*heap.Heap
	*program.Index
	Fn      *ssa.Function
	Inputs  int        // how many of the objects came from the caller
	Visible heap.Value // what the caller can reach
	Values  map[ssa.Value]heap.Value
	Live    []bool // by block
	Traces  map[ssa.Instruction]*Trace
	Tasks   []*Goroutine
	Spend   func(steps int) // counts work

	loops  []*loop
	events []ssa.Instruction // those with a trace, in order
	edges  map[edge][]edgeWait
}

// Synchronise returns the trace of the whole function. If joins is set, it marks the goroutines that are waited for.
func (s *Schedule) Synchronise(joins bool) (own Trace) {
	for _, v := range s.Values {
		isLent := func(r heap.Ref) bool { return s.Is(r, heap.Foreign) || s.Is(r, heap.Tensor) || s.IsArrow(r) }
		if slices.ContainsFunc(v, isLent) {
			own.Use(s.BorrowedPart(v))
		}
	}
	synchronises := len(s.Tasks) > 0
	for _, t := range s.Traces {
		own.Include(Trace{Used: t.Used, Stranded: t.Stranded, Exits: t.Exits})
		synchronises = synchronises || len(t.Signals)+len(t.Waits) > 0
	}
	if !synchronises {
		return own
	}
	s.findEvents()
	catches := s.Catches(s.Fn)
	ordered := !code.DefersAcross(s.Fn)
	if ordered {
		own.Signals = s.signals()
		own.Waits = s.certainWaits(catches)
	} else {
		own.IncludeCallback(Trace{Signals: s.signals()})
	}
	for _, t := range s.Tasks {
		for _, r := range t.Events.Used.LocalPart() {
			s.Objects[r.Obj].UsedByGoroutines = true
		}
		t.Joined = joins && ordered && s.joined(t, catches)
		if !t.Joined {
			continue
		}
		own.Use(t.Events.Used)
		if !catches && !s.joined(t, true) {
			own.Stranded = own.Stranded.Union(s.Reach(t.Given...).LocalPart())
		}
		for _, given := range t.Events.Signals {
			given.early = true
			given.many = true
			given.perJob = false
			own.Signals = mergeSignal(own.Signals, given)
		}
	}
	return own
}

type edge struct{ from, to *ssa.BasicBlock }

// An edgeWait is a wait that is complete only on one branch: into the case of a
// select, or out of a loop that has ended by itself and not by break or return.
type edgeWait struct {
	wait
	turns bound // of a collect
}

func (s *Schedule) findEvents() {
	s.loops = loopsOf(s.Fn)
	s.edges = map[edge][]edgeWait{}
	for _, b := range s.Fn.Blocks {
		for _, instr := range b.Instrs {
			if s.Traces[instr] != nil {
				s.events = append(s.events, instr)
				s.findEdgeWaits(instr)
			}
			if choice, ok := instr.(*ssa.Select); ok {
				s.findCaseWaits(choice)
			}
		}
	}
}

func (s *Schedule) findEdgeWaits(instr ssa.Instruction) {
	if code.IsDefer(instr) {
		return
	}
	for _, w := range s.Traces[instr].Waits {
		if w.kind != Receive {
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

func (s *Schedule) findCaseWaits(choice *ssa.Select) {
	component := func(v ssa.Value, i int) bool {
		e, ok := v.(*ssa.Extract)
		return ok && e.Tuple == choice && e.Index == i
	}
	for _, b := range s.Fn.Blocks {
		test, ok := code.Condition(b).(*ssa.BinOp)
		if !ok || !component(test.X, 0) {
			continue
		}
		i, _ := code.ConstInt(test.Y)
		channel, ok := only(s.Values[choice.States[i].Chan])
		if !ok || choice.States[i].Dir != types.RecvOnly {
			continue
		}
		body := b.Succs[0]
		s.edges[edge{b, body}] = append(s.edges[edge{b, body}], edgeWait{wait: wait{kind: Receive, on: channel}})
		if component(code.Condition(body), 1) {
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
		if ok, is := code.Condition(b).(*ssa.Extract); is && ok.Tuple == recv && ok.Index == 1 {
			edges = append(edges, edge{b, b.Succs[1]})
		}
	}
	return edges
}

// busy reports whether instr may use borrowed memory, or wait for a goroutine that does.
func (s *Schedule) busy(instr ssa.Instruction) bool {
	if t := s.Traces[instr]; t != nil {
		blocks := slices.ContainsFunc(t.Waits, func(w wait) bool { return w.kind != Receive || len(s.Tasks) > 0 })
		if len(t.Used) > 0 || blocks || len(closedEdges(instr)) > 0 {
			return true
		}
	}
	if _, isPhi := instr.(*ssa.Phi); isPhi || code.BuiltinName(instr) == "len" {
		return false
	}
	isBorrowed := func(v *ssa.Value) bool { return len(s.BorrowedPart(s.Values[*v])) > 0 }
	return slices.ContainsFunc(instr.Operands(nil), isBorrowed)
}

// signals returns the signals of the whole function, each marked early unless
// the function has finished with borrowed memory by the time it is given.
func (s *Schedule) signals() []signal {
	var all []signal
	for _, instr := range s.events {
		for _, given := range s.Traces[instr].Signals {
			after := code.Following(instr, nil)
			given.early = given.early || given.kind == Adding
			givesAgain := func(next ssa.Instruction) bool { return s.gives(next, given.kind, given.on) }
			given.many = given.many || slices.ContainsFunc(after, givesAgain)
			given.late = given.late || s.followsWait(instr)
			given.lingers = given.lingers || s.deferredPast(instr, s.followsPointers) ||
				!code.IsDefer(instr) && slices.ContainsFunc(after, s.followsPointers)
			if s.deferredPast(instr, s.busy) {
				given.early = true
			} else if !code.IsDefer(instr) && slices.ContainsFunc(after, s.busy) {
				feed, ok := s.feedOf(instr, after)
				given.early = given.early || !ok || given.perJob
				given.perJob, given.feed = ok, feed
			}
			all = mergeSignal(all, given)
		}
	}
	return all
}

func (s *Schedule) gives(instr ssa.Instruction, kind signalKind, on heap.Ref) bool {
	t := s.Traces[instr]
	return t != nil && slices.ContainsFunc(t.Signals, func(g signal) bool { return g.kind == kind && g.on == on })
}

func (s *Schedule) followsWait(instr ssa.Instruction) bool {
	return slices.ContainsFunc(s.events, func(other ssa.Instruction) bool {
		return len(s.Traces[other].Waits) > 0 &&
			(code.IsDefer(instr) || slices.Contains(code.Following(other, nil), instr))
	})
}

// followsPointers reports whether instr could come upon borrowed memory, were there any.
func (s *Schedule) followsPointers(instr ssa.Instruction) bool {
	switch in := instr.(type) {
	case *ssa.UnOp, *ssa.Select, *ssa.Lookup, *ssa.Next:
		return !s.Flat(in.(ssa.Value).Type())
	case ssa.CallInstruction:
		return code.BuiltinName(in) == ""
	}
	return false
}

// deferredPast reports whether a deferred call of some kind may run after instr has taken effect.
func (s *Schedule) deferredPast(instr ssa.Instruction, kind func(ssa.Instruction) bool) bool {
	for _, b := range s.Fn.Blocks {
		for _, other := range b.Instrs {
			if other != instr && code.IsDefer(other) && kind(other) &&
				(!code.IsDefer(instr) || slices.Contains(code.Following(other, nil), instr)) {
				return true
			}
		}
	}
	return false
}

// feedOf recognises a worker: a loop that takes a job from a channel, and gives
// the signal at instr when it has finished that job. after is all that follows instr.
func (s *Schedule) feedOf(instr ssa.Instruction, after []ssa.Instruction) (heap.Ref, bool) {
	for _, next := range after {
		recv, ok := next.(*ssa.UnOp)
		if !ok || recv.Op != token.ARROW || !recv.Block().Dominates(instr.Block()) {
			continue
		}
		feed, ok := only(s.Values[recv.X])
		if !ok || slices.ContainsFunc(code.Following(instr, recv), s.busy) {
			continue
		}
		unreported := func(work ssa.Instruction) bool {
			return work != next && work != instr && s.busy(work) && !slices.Contains(code.Following(work, nil), instr)
		}
		if !slices.ContainsFunc(after, unreported) {
			return feed, true
		}
	}
	return heap.Ref{}, false
}

// certainWaits returns the waits that lie on every path to a return. If it catches panics, each is such a path.
func (s *Schedule) certainWaits(catches bool) []wait {
	var candidates []wait
	for _, instr := range s.events {
		for _, w := range s.Traces[instr].Waits {
			candidates = append(candidates, wait{kind: w.kind, on: w.on})
			if w.kind == Receive {
				candidates = append(candidates, wait{kind: collect, on: w.on}, wait{kind: drain, on: w.on})
			}
		}
	}
	var certain []wait
	for i, w := range candidates {
		if slices.Contains(candidates[:i], w) ||
			s.leavesWithout(w, catches, s.Fn.Blocks[0], map[*ssa.BasicBlock]bool{}) {
			continue
		}
		w.fragile = s.leavesWithout(w, true, s.Fn.Blocks[0], map[*ssa.BasicBlock]bool{})
		certain = append(certain, w)
	}
	return certain
}

func (s *Schedule) leavesWithout(w wait, panics bool, b *ssa.BasicBlock, seen map[*ssa.BasicBlock]bool) bool {
	if seen[b] || !s.Live[b.Index] {
		return false
	}
	seen[b] = true
	makes := func(other wait) bool { return other.kind == w.kind && other.on == w.on && !(panics && other.fragile) }
	for _, instr := range b.Instrs {
		if t := s.Traces[instr]; t != nil && slices.ContainsFunc(t.Waits, makes) {
			return false
		}
		if leaves(instr) || panics && s.mayPanic(instr, w.on.Obj) {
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

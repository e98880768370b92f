// Package join decides which goroutines a function waits for. Each instruction has a Trace: the borrowed memory
// that it uses, the signals that it gives, and the waits that it makes. A goroutine's last signal is a proof that it
// has finished. It is joined if every path from its start to a return waits for such a proof.
package join

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// joined reports whether every way out of the function first waits for t to
// finish with borrowed memory. If panics is set, a panic is one of those ways.
func (s *Schedule) joined(t *Goroutine, panics bool) bool {
	return slices.ContainsFunc(s.searches(t, panics), func(j *joinSearch) bool {
		if j.proof.kind == Done && !s.heldOpen(t, j.proof) {
			j.premature = s.whileParentsRun(t)
		}
		return !j.escapes(joinState{block: s.Fn.Blocks[0]})
	})
}

// searches returns a search for each signal that could prove t to have finished.
func (s *Schedule) searches(t *Goroutine, panics bool) (all []*joinSearch) {
	// This frame never sees what its caller puts in the objects that it returns.
	unseen := slices.ContainsFunc(s.Reach(t.Given...), func(r heap.Ref) bool {
		return int(r.Obj) >= s.Inputs && s.Is(r, heap.Cell) && s.Visible.Has(r)
	})
	for _, proof := range s.proofsOf(t) {
		if proof.lingers && unseen {
			continue
		}
		if proof.kind != Done && s.Objects[proof.on.Obj].Kept != nil {
			continue // anyone could give this signal
		}
		if proof.perJob && (s.Visible.Has(heap.PointerTo(proof.feed.Obj)[0]) || s.Objects[proof.feed.Obj].Kept != nil) {
			continue // it may get more jobs later
		}
		all = append(all, &joinSearch{
			Schedule: s, task: t, proof: proof, panics: panics,
			creator: s.Remade(s.Fn, proof.on.Obj), counts: s.countable(proof.on),
			seen: map[joinState]bool{}, meanwhile: map[ssa.Instruction]bool{},
		})
	}
	return all
}

// countable reports whether each receive from a channel takes a signal that this frame knows of.
// The caller may have sent on one of its own. Among several channels, a closed one could answer for the rest.
func (s *Schedule) countable(channel heap.Ref) bool {
	closes := func(g signal) bool { return g.on == channel && g.kind == Closing }
	taskCloses := func(_ *Goroutine, g signal) bool { return closes(g) }
	if int(channel.Obj) < s.Inputs {
		return false
	}
	return s.Single(channel) || !s.anySignal(closes) && !s.anyTaskSignal(taskCloses)
}

// anySignal reports whether the function itself gives a signal of some kind.
func (s *Schedule) anySignal(kind func(signal) bool) bool {
	return slices.ContainsFunc(s.events, func(instr ssa.Instruction) bool {
		return slices.ContainsFunc(s.Traces[instr].Signals, kind)
	})
}

func (s *Schedule) anyTaskSignal(kind func(*Goroutine, signal) bool) bool {
	return slices.ContainsFunc(s.Tasks, func(t *Goroutine) bool {
		return slices.ContainsFunc(t.Events.Signals, func(g signal) bool { return kind(t, g) })
	})
}

// heldOpen reports whether the WaitGroup of proof cannot reach zero before t has been started:
// each goroutine that starts t is counted in it too.
func (s *Schedule) heldOpen(t *Goroutine, proof signal) bool {
	for _, parent := range t.ancestors() {
		isCounted := func(g signal) bool { return g.kind == Done && g.on == proof.on && !g.early }
		if !slices.ContainsFunc(parent.Events.Signals, isCounted) {
			return false
		}
	}
	return true
}

// whileParentsRun returns a test for the instructions that may run while t is yet to be started.
func (s *Schedule) whileParentsRun(t *Goroutine) func(ssa.Instruction) bool {
	var searches [][]*joinSearch
	for _, parent := range t.ancestors() {
		complete := slices.DeleteFunc(s.searches(parent, false), func(j *joinSearch) bool {
			return !s.heldOpen(parent, j.proof) || j.escapes(joinState{block: s.Fn.Blocks[0]})
		})
		searches = append(searches, complete)
	}
	return func(instr ssa.Instruction) bool {
		return code.IsDefer(instr) || slices.ContainsFunc(searches, func(ways []*joinSearch) bool {
			return !slices.ContainsFunc(ways, func(j *joinSearch) bool { return !j.meanwhile[instr] })
		})
	}
}

// proofsOf returns the signals that show t to have finished: its own last ones,
// and those of goroutines that wait for it, as in `wg.Wait(); close(results)`.
func (s *Schedule) proofsOf(t *Goroutine) []signal {
	var own, proofs []signal
	for _, given := range t.Events.Signals {
		own = mergeSignal(own, given)
	}
	proofs = slices.DeleteFunc(own, func(g signal) bool {
		return g.early || g.kind == Adding || s.countsItself(t, g) ||
			g.kind == Closing && (s.othersMayClose(t, g) || s.mayStartTwice(t, g))
	})
	for i := 0; i < len(proofs); i++ {
		for _, relay := range s.Tasks {
			if !s.relays(relay, t, proofs[i]) {
				continue
			}
			for _, given := range relay.Events.Signals {
				if !given.early && !given.perJob && given.kind != Adding &&
					!(given.kind == Closing && s.othersMayClose(relay, given)) {
					// A worker's proof holds only for the jobs sent so far, however it is passed on.
					given.perJob = proofs[i].perJob
					given.feed = proofs[i].feed
					given.lingers = proofs[i].lingers
					if !slices.Contains(proofs, given) {
						proofs = append(proofs, given)
					}
				}
			}
		}
	}
	return proofs
}

// othersMayClose reports whether anything but t may close the channel of g.
func (s *Schedule) othersMayClose(t *Goroutine, g signal) bool {
	closes := func(other signal) bool { return other.kind == Closing && other.on == g.on }
	return s.anySignal(closes) ||
		s.anyTaskSignal(func(other *Goroutine, given signal) bool { return other != t && closes(given) })
}

// mayStartTwice reports whether t may be started more than once for the channel of g.
func (s *Schedule) mayStartTwice(t *Goroutine, g signal) bool {
	return t.Many || slices.Contains(code.Following(t.Start, s.Remade(s.Fn, g.on.Obj)), t.Start)
}

// countsItself reports whether t calls Add on the WaitGroup of g and nobody else does, so that Wait may come first.
func (s *Schedule) countsItself(t *Goroutine, g signal) bool {
	adds := func(other signal) bool { return other.kind == Adding && other.on == g.on }
	return g.kind == Done && len(t.Group) == 0 && slices.ContainsFunc(t.Events.Signals, adds) && !s.anySignal(adds) &&
		!s.anyTaskSignal(func(other *Goroutine, given signal) bool { return other != t && adds(given) })
}

// relays reports whether the goroutine relay waits for the proof that t has finished.
func (s *Schedule) relays(relay, t *Goroutine, proof signal) bool {
	if proof.kind == Done && relay.Start != t.Start &&
		slices.Contains(code.Following(relay.Start, s.Remade(s.Fn, proof.on.Obj)), t.Start) {
		return false // it may find the WaitGroup empty
	}
	settles := func(w wait) bool { return s.settles(w, proof) && !(w.fragile && relay.Events.Exits) }
	return (proof.kind != Done || s.heldOpen(t, proof)) && slices.ContainsFunc(relay.Events.Waits, settles)
}

// settles reports whether w outlasts the signal g. Draining says nothing of a send, which may be left out.
func (s *Schedule) settles(w wait, g signal) bool {
	return w.on == g.on && s.Single(g.on) &&
		(w.kind == GroupWait && g.kind == Done || w.kind == drain && g.kind == Closing)
}

// unbounded stands for a number of signals too large or too uncertain to count down.
const unbounded = 9

// A joinSearch looks for a path that starts a task and then leaves the function
// without waiting for one signal.
type joinSearch struct {
	*Schedule
	task      *Goroutine
	proof     signal
	creator   ssa.Instruction            // of the object that proof is given on, if this function makes it in a loop
	panics    bool                       // whether a panic leaves the function too
	counts    bool                       // whether receives may be counted against signals
	premature func(ssa.Instruction) bool // if not nil, where a wait may come before the task is started

	seen      map[joinState]bool
	meanwhile map[ssa.Instruction]bool // those found to run while the task may
}

type joinState struct {
	block    *ssa.BasicBlock
	running  bool // whether the task may be running
	replaced bool // whether, while it ran, another WaitGroup or channel took the place of its own
	surplus  bool // whether, while it ran, the loop that starts it was entered anew
	owed     int  // signals on the channel that may not have been received yet
	deferred int  // receives that run on the way out; unbounded for a wait that settles everything
}

func (j *joinSearch) escapes(st joinState) bool {
	if j.seen[st] || !j.Live[st.block.Index] {
		return false
	}
	j.seen[st] = true
	j.Spend(len(st.block.Instrs))
	for _, instr := range st.block.Instrs {
		j.meanwhile[instr] = j.meanwhile[instr] || st.running
		if !j.advance(&st, instr) {
			return true
		}
		unsettled := st.running && st.deferred != unbounded && (st.deferred == 0 || st.deferred < st.owed)
		if leaves(instr) || unsettled && j.panics && j.mayPanic(instr, j.proof.on.Obj) {
			return unsettled
		}
	}
	return slices.ContainsFunc(st.block.Succs, func(next *ssa.BasicBlock) bool {
		after := st
		after.block = next
		if l := j.loopAround(j.task.Start.Block()); l != nil && next == l.header && !l.blocks[st.block] {
			after.surplus = st.running
		}
		for _, w := range j.edges[edge{st.block, next}] {
			after.received(j.signalsTaken(&after, w.wait, w.turns))
		}
		return j.escapes(after)
	})
}

// advance applies one instruction. A call's waits come before the tasks that
// it leaves running, or it would not have left them. It returns false for a
// deferred call that sets the task to work, since that comes after the waits.
func (j *joinSearch) advance(st *joinState, instr ssa.Instruction) bool {
	if code.IsDefer(instr) && (j.task.Start == instr || j.proof.perJob && j.gives(instr, Send, j.proof.feed)) {
		return false
	}
	st.replaced = st.replaced || st.running && instr == j.creator
	if t := j.Traces[instr]; t != nil {
		for _, g := range t.Signals {
			if !g.late {
				j.expect(st, g, false)
			}
		}
		for _, w := range t.Waits {
			if j.panics && w.fragile || j.premature != nil && j.premature(instr) {
				continue
			}
			if n := j.signalsTaken(st, w, bound{}); !code.IsDefer(instr) {
				st.received(n)
			} else if n == unbounded || st.deferred+n < unbounded {
				st.deferred = min(st.deferred+n, unbounded)
			}
		}
		for _, g := range t.Signals {
			if g.late {
				j.expect(st, g, false)
			}
		}
	}
	for _, t := range j.Tasks {
		if t.Start == instr {
			st.running = st.running || t == j.task
			for _, g := range t.Events.Signals {
				j.expect(st, g, t.Many)
			}
		}
	}
	return true
}

// expect accounts for a signal that is now on its way.
func (j *joinSearch) expect(st *joinState, g signal, many bool) {
	switch {
	case j.proof.perJob && g.kind == Send && g.on == j.proof.feed:
		st.running, st.owed = true, unbounded
	case g.on != j.proof.on || g.kind == Done || g.kind == Adding:
	case many || g.many:
		st.owed = unbounded
	default:
		st.owed = min(st.owed+1, unbounded)
	}
}

// signalsTaken returns how many of the expected signals w takes, or unbounded for all of them.
func (j *joinSearch) signalsTaken(st *joinState, w wait, turns bound) int {
	switch {
	case j.settles(w, j.proof):
		return unbounded * heap.Count(!st.replaced)
	case w.on != j.proof.on || j.proof.kind == Done || !j.counts:
		return 0
	case w.kind == Receive:
		return 1
	case w.kind != collect:
		return 0
	case j.anySignal(func(g signal) bool { return g.on == j.proof.on && g.kind == Send }):
	case j.proof.perJob && j.matchesFeed(turns), !st.surplus && j.matchesStarts(turns):
		return unbounded
	}
	if n, ok := code.ConstInt(turns.limit); ok && n < unbounded {
		return int(max(n, 0))
	}
	return 0
}

func (st *joinState) received(n int) {
	if n == unbounded || n > 0 && st.owed <= n && st.owed != unbounded {
		st.running = false
		st.replaced = false
		st.surplus = false
		st.owed = 0
	} else if st.owed != unbounded {
		st.owed -= n
	}
}

// matchesStarts reports whether a loop of this many turns takes one signal from
// each goroutine, all of which are started by one statement.
func (j *joinSearch) matchesStarts(turns bound) bool {
	others := j.anyTaskSignal(func(t *Goroutine, g signal) bool {
		return g.on == j.proof.on && (t != j.task || t.Many || g.many)
	})
	return !others && j.runsAtMost(j.task.Start, turns)
}

// matchesFeed reports whether a loop of this many turns takes one signal for
// each job. Where the jobs are sent out of sight, it has to be trusted to.
func (j *joinSearch) matchesFeed(turns bound) bool {
	if j.anyTaskSignal(func(_ *Goroutine, g signal) bool { return g.on == j.proof.on && g.kind == Send && !g.perJob }) {
		return false
	}
	return turns.limit == nil || !slices.ContainsFunc(j.events, func(instr ssa.Instruction) bool {
		_, direct := instr.(*ssa.Send)
		return direct && j.gives(instr, Send, j.proof.feed) && !j.runsAtMost(instr, turns)
	})
}

// runsAtMost reports whether instr is in a loop, and runs no more often than turns says.
func (s *Schedule) runsAtMost(instr ssa.Instruction, turns bound) bool {
	l := s.loopAround(instr.Block())
	if l == nil || turns.limit == nil {
		return false
	}
	if turns.counts(instr.Block()) {
		return true
	}
	nested := slices.ContainsFunc(s.loops, func(outer *loop) bool {
		return outer != l && outer.blocks[l.header] && !outer.blocks[turns.header]
	})
	limit, exits := l.counted()
	return len(exits) > 0 && !nested && limit.equal(turns)
}

// ancestors returns the goroutines that lead to the start of t.
func (t *Goroutine) ancestors() []*Goroutine {
	all := slices.Clone(t.Parents)
	for i := 0; i < len(all); i++ {
		for _, parent := range all[i].Parents {
			if !slices.Contains(all, parent) {
				all = append(all, parent)
			}
		}
	}
	return all
}

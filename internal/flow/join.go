package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// joined reports whether every way out of the function first waits for t to
// finish with borrowed memory. If panics is set, a panic is one of those ways.
func (s *schedule) joined(t *task, panics bool) bool {
	return slices.ContainsFunc(s.searches(t, panics), func(j *joinSearch) bool {
		if j.proof.kind == done && !s.heldOpen(t, j.proof) {
			j.premature = s.whileParentsRun(t)
		}
		return !j.escapes(joinState{block: s.fn.Blocks[0]})
	})
}

// searches returns a search for each signal that could prove t to have finished.
func (s *schedule) searches(t *task, panics bool) (all []*joinSearch) {
	// This frame never sees what its caller puts in the objects that it returns.
	unseen := slices.ContainsFunc(s.reach(t.values()...), func(r ref) bool {
		return int(r.obj) >= s.inputs && s.is(r, cell) && s.visible.has(r)
	})
	for _, proof := range s.proofsOf(t) {
		if proof.lingers && unseen {
			continue
		}
		if proof.kind != done && s.objects[proof.on.obj].kept != nil {
			continue // anyone could give this signal
		}
		if proof.perJob && (s.visible.has(pointerTo(proof.feed.obj)[0]) || s.objects[proof.feed.obj].kept != nil) {
			continue // it may get more jobs later
		}
		all = append(all, &joinSearch{
			schedule: s, task: t, proof: proof, panics: panics, creator: s.remade(proof.on.obj), counts: s.countable(proof.on),
			seen: map[joinState]bool{}, meanwhile: map[ssa.Instruction]bool{},
		})
	}
	return all
}

// countable reports whether each receive from a channel takes a signal that this frame knows of.
// The caller may have sent on one of its own. Among several channels, a closed one could answer for the rest.
func (s *schedule) countable(channel ref) bool {
	closes := func(g signal) bool { return g.on == channel && g.kind == closing }
	return int(channel.obj) >= s.inputs && (s.single(channel) || !s.anySignal(closes) && !s.anyTaskSignal(func(_ *task, g signal) bool { return closes(g) }))
}

// anySignal reports whether the function itself gives a signal of some kind.
func (s *schedule) anySignal(kind func(signal) bool) bool {
	return slices.ContainsFunc(s.events, func(instr ssa.Instruction) bool { return slices.ContainsFunc(s.traces[instr].signals, kind) })
}

func (s *schedule) anyTaskSignal(kind func(*task, signal) bool) bool {
	return slices.ContainsFunc(s.tasks, func(t *task) bool {
		return slices.ContainsFunc(t.events.signals, func(g signal) bool { return kind(t, g) })
	})
}

// heldOpen reports whether the WaitGroup of proof cannot reach zero before t has been started:
// each goroutine that starts t is counted in it too.
func (s *schedule) heldOpen(t *task, proof signal) bool {
	for _, parent := range t.ancestors() {
		if !slices.ContainsFunc(parent.events.signals, func(g signal) bool { return g.kind == done && g.on == proof.on && !g.early }) {
			return false
		}
	}
	return true
}

// whileParentsRun returns a test for the instructions that may run while t is yet to be started.
func (s *schedule) whileParentsRun(t *task) func(ssa.Instruction) bool {
	var searches [][]*joinSearch
	for _, parent := range t.ancestors() {
		complete := slices.DeleteFunc(s.searches(parent, false), func(j *joinSearch) bool {
			return !s.heldOpen(parent, j.proof) || j.escapes(joinState{block: s.fn.Blocks[0]})
		})
		searches = append(searches, complete)
	}
	return func(instr ssa.Instruction) bool {
		return isDefer(instr) || slices.ContainsFunc(searches, func(ways []*joinSearch) bool {
			return !slices.ContainsFunc(ways, func(j *joinSearch) bool { return !j.meanwhile[instr] })
		})
	}
}

// proofsOf returns the signals that show t to have finished: its own last ones,
// and those of goroutines that wait for it, as in `wg.Wait(); close(results)`.
func (s *schedule) proofsOf(t *task) []signal {
	var own, proofs []signal
	for _, given := range t.events.signals {
		own = mergeSignal(own, given)
	}
	proofs = slices.DeleteFunc(own, func(g signal) bool {
		return g.early || g.kind == adding || s.countsItself(t, g) || g.kind == closing && (s.hasRivals(t, g) || s.hasTwins(t, g))
	})
	for i := 0; i < len(proofs); i++ {
		for _, relay := range s.tasks {
			if !s.relays(relay, t, proofs[i]) {
				continue
			}
			for _, given := range relay.events.signals {
				if !given.early && !given.perJob && given.kind != adding && !(given.kind == closing && s.hasRivals(relay, given)) {
					// A worker's proof holds only for the jobs sent so far, however it is passed on.
					given.perJob, given.feed, given.lingers = proofs[i].perJob, proofs[i].feed, proofs[i].lingers
					if !slices.Contains(proofs, given) {
						proofs = append(proofs, given)
					}
				}
			}
		}
	}
	return proofs
}

// hasRivals reports whether anything but t may close the channel of g.
func (s *schedule) hasRivals(t *task, g signal) bool {
	closes := func(other signal) bool { return other.kind == closing && other.on == g.on }
	return s.anySignal(closes) || s.anyTaskSignal(func(other *task, given signal) bool { return other != t && closes(given) })
}

// hasTwins reports whether t may be started more than once for the channel of g.
func (s *schedule) hasTwins(t *task, g signal) bool {
	return t.many || slices.Contains(following(t.site, s.remade(g.on.obj)), t.site)
}

// countsItself reports whether t calls Add on the WaitGroup of g and nobody else does, so that Wait may come first.
func (s *schedule) countsItself(t *task, g signal) bool {
	adds := func(other signal) bool { return other.kind == adding && other.on == g.on }
	return g.kind == done && len(t.group) == 0 && slices.ContainsFunc(t.events.signals, adds) && !s.anySignal(adds) &&
		!s.anyTaskSignal(func(other *task, given signal) bool { return other != t && adds(given) })
}

// relays reports whether the goroutine relay waits for the proof that t has finished.
func (s *schedule) relays(relay, t *task, proof signal) bool {
	if proof.kind == done && relay.site != t.site && slices.Contains(following(relay.site, s.remade(proof.on.obj)), t.site) {
		return false // it may find the WaitGroup empty
	}
	settles := func(w wait) bool { return s.settles(w, proof) && !(w.fragile && relay.events.exits) }
	return (proof.kind != done || s.heldOpen(t, proof)) && slices.ContainsFunc(relay.events.waits, settles)
}

// settles reports whether w outlasts the signal g. Draining says nothing of a send, which may be left out.
func (s *schedule) settles(w wait, g signal) bool {
	return w.on == g.on && s.single(g.on) && (w.kind == groupWait && g.kind == done || w.kind == drain && g.kind == closing)
}

// countless stands for a number of signals too large or too uncertain to count down.
const countless = 9

// A joinSearch looks for a path that starts a task and then leaves the function
// without waiting for one signal.
type joinSearch struct {
	*schedule
	task      *task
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
	deferred int  // receives that run on the way out; countless for a wait that settles everything
}

func (j *joinSearch) escapes(st joinState) bool {
	if j.seen[st] || !j.live[st.block.Index] {
		return false
	}
	j.seen[st] = true
	j.spend(len(st.block.Instrs))
	for _, instr := range st.block.Instrs {
		j.meanwhile[instr] = j.meanwhile[instr] || st.running
		if !j.advance(&st, instr) {
			return true
		}
		unsettled := st.running && st.deferred != countless && (st.deferred == 0 || st.deferred < st.owed)
		if leaves(instr) || unsettled && j.panics && j.mayPanic(instr, j.proof.on.obj) {
			return unsettled
		}
	}
	return slices.ContainsFunc(st.block.Succs, func(next *ssa.BasicBlock) bool {
		after := st
		after.block = next
		if l := j.loopAround(j.task.site.Block()); l != nil && next == l.header && !l.blocks[st.block] {
			after.surplus = st.running
		}
		for _, w := range j.edges[edge{st.block, next}] {
			after.received(j.worth(&after, w.wait, w.turns))
		}
		return j.escapes(after)
	})
}

// advance applies one instruction. A call's waits come before the tasks that
// it leaves running, or it would not have left them. It returns false for a
// deferred call that sets the task to work, since that comes after the waits.
func (j *joinSearch) advance(st *joinState, instr ssa.Instruction) bool {
	if isDefer(instr) && (j.task.site == instr || j.proof.perJob && j.gives(instr, send, j.proof.feed)) {
		return false
	}
	st.replaced = st.replaced || st.running && instr == j.creator
	if t := j.traces[instr]; t != nil {
		for _, g := range t.signals {
			if !g.late {
				j.expect(st, g, false)
			}
		}
		for _, w := range t.waits {
			if j.panics && w.fragile || j.premature != nil && j.premature(instr) {
				continue
			}
			if n := j.worth(st, w, bound{}); !isDefer(instr) {
				st.received(n)
			} else if n == countless || st.deferred+n < countless {
				st.deferred = min(st.deferred+n, countless)
			}
		}
		for _, g := range t.signals {
			if g.late {
				j.expect(st, g, false)
			}
		}
	}
	for _, t := range j.tasks {
		if t.site == instr {
			st.running = st.running || t == j.task
			for _, g := range t.events.signals {
				j.expect(st, g, t.many)
			}
		}
	}
	return true
}

// expect accounts for a signal that is now on its way.
func (j *joinSearch) expect(st *joinState, g signal, many bool) {
	switch {
	case j.proof.perJob && g.kind == send && g.on == j.proof.feed:
		st.running, st.owed = true, countless
	case g.on != j.proof.on || g.kind == done || g.kind == adding:
	case many || g.many:
		st.owed = countless
	default:
		st.owed = min(st.owed+1, countless)
	}
}

// worth returns how many of the expected signals w takes, or countless for all of them.
func (j *joinSearch) worth(st *joinState, w wait, turns bound) int {
	switch {
	case j.settles(w, j.proof):
		return countless * count(!st.replaced)
	case w.on != j.proof.on || j.proof.kind == done || !j.counts:
		return 0
	case w.kind == receive:
		return 1
	case w.kind != collect:
		return 0
	case j.anySignal(func(g signal) bool { return g.on == j.proof.on && g.kind == send }):
	case j.proof.perJob && j.matchesFeed(turns), !st.surplus && j.matchesStarts(turns):
		return countless
	}
	if n, ok := constInt(turns.limit); ok && n < countless {
		return int(max(n, 0))
	}
	return 0
}

func (st *joinState) received(n int) {
	if n == countless || n > 0 && st.owed <= n && st.owed != countless {
		st.running, st.replaced, st.surplus, st.owed = false, false, false, 0
	} else if st.owed != countless {
		st.owed -= n
	}
}

// matchesStarts reports whether a loop of this many turns takes one signal from
// each goroutine, all of which are started by one statement.
func (j *joinSearch) matchesStarts(turns bound) bool {
	others := j.anyTaskSignal(func(t *task, g signal) bool { return g.on == j.proof.on && (t != j.task || t.many || g.many) })
	return !others && j.runsAtMost(j.task.site, turns)
}

// matchesFeed reports whether a loop of this many turns takes one signal for
// each job. Where the jobs are sent out of sight, it has to be trusted to.
func (j *joinSearch) matchesFeed(turns bound) bool {
	if j.anyTaskSignal(func(_ *task, g signal) bool { return g.on == j.proof.on && g.kind == send && !g.perJob }) {
		return false
	}
	return turns.limit == nil || !slices.ContainsFunc(j.events, func(instr ssa.Instruction) bool {
		_, direct := instr.(*ssa.Send)
		return direct && j.gives(instr, send, j.proof.feed) && !j.runsAtMost(instr, turns)
	})
}

// runsAtMost reports whether instr is in a loop, and runs no more often than turns says.
func (s *schedule) runsAtMost(instr ssa.Instruction, turns bound) bool {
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

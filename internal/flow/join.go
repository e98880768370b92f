package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// joined reports whether every way out of the function first waits for t to
// finish with borrowed memory. The other parameters are those of synchronise.
func (s *schedule) joined(t *task, visible value, inputs int) bool {
	// This frame never sees what its caller puts in the objects that it returns.
	unseen := slices.ContainsFunc(s.reach(t.values()...), func(r ref) bool {
		return int(r.obj) >= inputs && s.is(r, cell) && visible.has(r)
	})
	for _, proof := range s.proofsOf(t) {
		if proof.lingers && unseen {
			continue
		}
		if proof.kind != done && s.objects[proof.on.obj].kept != nil {
			continue // anyone could give this signal
		}
		if proof.perJob && (visible.has(pointerTo(proof.feed.obj)[0]) || s.objects[proof.feed.obj].kept != nil) {
			continue // it may get more jobs later
		}
		search := joinSearch{schedule: s, task: t, proof: proof, seen: map[joinState]bool{}}
		if creator := s.creatorOf(proof.on.obj); creator != nil && s.loopAround(creator.Block()) != nil {
			search.creator = creator
		}
		if !search.escapes(joinState{block: s.fn.Blocks[0]}) {
			return true
		}
	}
	return false
}

// proofsOf returns the signals that show t to have finished: its own last ones,
// and those of goroutines that wait for it, as in `wg.Wait(); close(results)`.
func (s *schedule) proofsOf(t *task) []signal {
	var own, proofs []signal
	for _, given := range t.events.signals {
		own = mergeSignal(own, given)
	}
	proofs = slices.DeleteFunc(own, func(g signal) bool { return g.early })
	for i := 0; i < len(proofs); i++ {
		for _, relay := range s.tasks {
			if !slices.ContainsFunc(relay.events.waits, proofs[i].settledBy) {
				continue
			}
			for _, given := range relay.events.signals {
				if !given.early && !given.perJob {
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

// settledBy reports whether w outlasts the signal, however many goroutines give it.
// Draining outlasts every send, because a send on a closed channel panics.
func (g signal) settledBy(w wait) bool {
	return w.on == g.on && (w.kind == groupWait && g.kind == done || w.kind == drain && g.kind != done)
}

// countless stands for a number of signals too large or too uncertain to count down.
const countless = 9

// A joinSearch looks for a path that starts a task and then leaves the function
// without waiting for one signal.
type joinSearch struct {
	*schedule
	task    *task
	proof   signal
	creator ssa.Instruction // of the object that proof is given on, if this function makes it in a loop
	seen    map[joinState]bool
}

type joinState struct {
	block    *ssa.BasicBlock
	running  bool // whether the task may be running
	replaced bool // whether, while it ran, another WaitGroup or channel took the place of its own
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
		j.advance(&st, instr)
		if leaves(instr) {
			return st.running && st.deferred != countless && (st.deferred == 0 || st.deferred < st.owed)
		}
	}
	return slices.ContainsFunc(st.block.Succs, func(next *ssa.BasicBlock) bool {
		after := st
		after.block = next
		for _, w := range j.edges[edge{st.block, next}] {
			after.received(j.worth(&after, w.wait, w.turns))
		}
		return j.escapes(after)
	})
}

// advance applies one instruction. A call's waits come before the tasks that
// it leaves running, or it would not have left them.
func (j *joinSearch) advance(st *joinState, instr ssa.Instruction) {
	st.replaced = st.replaced || st.running && instr == j.creator
	if t := j.traces[instr]; t != nil {
		for _, g := range t.signals {
			if !g.late {
				j.expect(st, g, false)
			}
		}
		for _, w := range t.waits {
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
}

// expect accounts for a signal that is now on its way.
func (j *joinSearch) expect(st *joinState, g signal, many bool) {
	switch {
	case j.proof.perJob && g.kind == send && g.on == j.proof.feed:
		st.running, st.owed = true, countless
	case g.on != j.proof.on || g.kind == done:
	case many || g.many:
		st.owed = countless
	default:
		st.owed = min(st.owed+1, countless)
	}
}

// worth returns how many of the expected signals w takes, or countless for all of them.
func (j *joinSearch) worth(st *joinState, w wait, turns bound) int {
	switch {
	case j.proof.settledBy(w):
		return countless * count(!st.replaced)
	case w.on != j.proof.on || j.proof.kind == done:
		return 0
	case w.kind == receive:
		return 1
	case w.kind != collect:
		return 0
	case j.proof.perJob && j.matchesFeed(turns), j.matchesStarts(turns):
		return countless
	}
	if n, ok := constInt(turns.limit); ok && n < countless {
		return int(max(n, 0))
	}
	return 0
}

func (st *joinState) received(n int) {
	if n == countless || n > 0 && st.owed <= n && st.owed != countless {
		st.running, st.replaced, st.owed = false, false, 0
	} else if st.owed != countless {
		st.owed -= n
	}
}

// matchesStarts reports whether a loop of this many turns takes one signal from
// each goroutine, all of which are started by one statement.
func (j *joinSearch) matchesStarts(turns bound) bool {
	for _, t := range j.tasks {
		for _, g := range t.events.signals {
			if g.on == j.proof.on && (t != j.task || t.many || g.many) {
				return false
			}
		}
	}
	return j.runsAtMost(j.task.site, turns)
}

// matchesFeed reports whether a loop of this many turns takes one signal for
// each job. Where the jobs are sent out of sight, it has to be trusted to.
func (j *joinSearch) matchesFeed(turns bound) bool {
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

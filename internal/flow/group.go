package flow

import (
	"math/big"

	"golang.org/x/tools/go/ssa"
)

// A verdict depends on its function alone, yet summaries are saved from one function to the next. That holds
// because only a summary which owes nothing to its callers is saved, and using it has the same effect, on the
// budget too, as working it out again.
//
// Every call starts a group. If it leads to a function of an unfinished group, all groups since that one join it:
// they are a recursion. When the first call of a group returns, its summary is saved, or the fact that it was
// too much work. The other members' summaries depend on where the recursion was entered, and are dropped.
// A saved answer is passed over if it led to a function of an unfinished group, since the call would now join that.

// An analysis is the state of one question about one function.
type analysis struct {
	*Program
	mode        mode
	withProxies bool                // the arguments for interfaces are Python's: see proxy.go
	group       *group              // the innermost; the outermost is Python's, and has no members
	members     map[context]*member // of all unfinished groups
	open        big.Int             // their functions, as a set of treatment ids
	stack       []*ssa.Function
	depth       int // of the stack, and of calls back
}

// A context is what a summary is the answer to.
type context struct {
	mode   mode
	fn     *ssa.Function
	shape  string
	shares int // of the budget
}

// An answer is what a finished group leaves.
type answer struct {
	summary *summary // nil if it was too much work
	cost
	reached   big.Int // every function that it led to
	functions big.Int // those of its members
}

// A group is one call, or the calls of one recursion, being evaluated.
type group struct {
	answer
	outer    *group // nil once it has joined that
	members  []*member
	avoided  big.Int // the members of the groups that it has abandoned, which it does not try again
	unstable bool    // whether a member has outgrown a summary that was used in this round

	depth     int // of the analysis, at the start
	total     int
	shares    int // of the budget
	charged   map[*cost]bool
	exhausted bool
}

// A member is one call in a group.
type member struct {
	context
	summary *summary // so far
	begun   bool     // in this round
	used    bool     // since it was begun
}

// summarise returns what fn does to in, or nil if that is too much work.
func (a *analysis) summarise(fn *ssa.Function, in *input) *summary {
	key, id := context{a.mode, fn, in.shape, 1}, a.treatmentOf(fn).id
	if len(a.stack) == 0 {
		key.shares = a.group.shares
	}
	if a.open.Bit(id) != 0 {
		for a.group.functions.Bit(id) == 0 {
			a.group = a.group.joinOuter()
		}
		return a.visit(key, in).summary
	}
	if a.group.avoided.Bit(id) != 0 {
		return nil
	}
	saved := a.answers[key]
	if saved == nil || intersect(&saved.reached, &a.open) {
		g := a.start(key, in)
		if g.outer == nil {
			return a.members[key].summary
		}
		saved = &answer{g.summary, g.cost, g.reached, g.functions}
		a.answers[key] = saved
	}
	a.group.reached.Or(&a.group.reached, &saved.reached)
	a.group.charge(&saved.cost)
	a.spend(0)
	if saved.summary == nil && len(a.stack) == 0 {
		panic(errBudget)
	} else if saved.summary == nil {
		a.group.avoided.Or(&a.group.avoided, &saved.functions)
	}
	return saved.summary
}

// start evaluates a call in a new group. It returns the group finished, or joined to an outer one.
func (a *analysis) start(key context, in *input) (g *group) {
	g = &group{outer: a.group, depth: a.depth, shares: key.shares}
	a.group = g
	stack := a.stack
	defer func() {
		if a.group != g {
			return
		}
		if g.exhausted {
			_ = recover()
			g.abandon(a.budgets[a.mode].toll)
		}
		for _, m := range g.members {
			delete(a.members, m.context)
		}
		a.open.AndNot(&a.open, &g.functions)
		a.group, a.stack, a.depth = g.outer, stack, g.depth
	}()
	if !a.mode.mergesSites() {
		in.forgetOrigins(key.fn)
	}
	g.summary = a.visit(key, in).summary
	return g
}

// joinOuter moves everything in g to the group around it, and returns that.
func (g *group) joinOuter() *group {
	outer := g.outer
	outer.members, outer.unstable = append(outer.members, g.members...), outer.unstable || g.unstable
	outer.functions.Or(&outer.functions, &g.functions)
	outer.reached.Or(&outer.reached, &g.reached)
	outer.avoided.Or(&outer.avoided, &g.avoided)
	outer.own, outer.total = outer.own+g.own, outer.total+g.own
	for _, c := range g.callees {
		outer.charge(c)
	}
	g.outer = nil
	return outer
}

// visit evaluates a member of the innermost group, once in each round. A recursive call gets
// the summary so far, and the first member starts new rounds until those stop growing.
func (a *analysis) visit(key context, in *input) *member {
	m := a.members[key]
	if m == nil {
		m = &member{context: key, summary: new(summary)}
		a.members[key], a.group.members = m, append(a.group.members, m)
		for _, set := range []*big.Int{&a.open, &a.group.functions, &a.group.reached} {
			set.SetBit(set, a.treatmentOf(key.fn).id, 1)
		}
	} else if m.begun {
		m.used = true
		return m
	}
	in.leaveScratch()
	a.stack, a.depth = append(a.stack, key.fn), a.depth+1
	for f := a.newFrame(key.fn, in); !m.begun; {
		m.begun, m.used = true, false
		f.settle(f.pass)
		s, g := f.export(in), a.group
		g.unstable = g.unstable || m.used && s.size() != m.summary.size()
		m.summary = s
		if g.unstable && m == g.members[0] {
			g.unstable = false
			for _, other := range g.members {
				other.begun = false
			}
		}
	}
	a.stack, a.depth = a.stack[:len(a.stack)-1], a.depth-1
	return m
}

func intersect(a, b *big.Int) bool {
	x, y := a.Bits(), b.Bits()
	for i := range min(len(x), len(y)) {
		if x[i]&y[i] != 0 {
			return true
		}
	}
	return false
}

package flow

import "golang.org/x/tools/go/ssa"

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
	withProxies bool               // the arguments for interfaces are Python's: see proxy.go
	withArrow   bool               // the question is that of arrow.go
	group       *group             // the innermost; the outermost is Python's, and has no members
	members     map[string]*member // of all unfinished groups, by shape
	open        functionSet        // their functions
	payments    []payment          // of all unfinished groups
	stack       []*ssa.Function
	depth       int       // of the stack, and of calls back
	waitingFor  *analysis // see reservation.go
	*workspace
}

// A group is one call, or the calls of one recursion, being evaluated.
type group struct {
	finding
	cost
	reservation reservation
	outer       *group // nil once it has joined that
	members     []*member
	avoided     functionSet // the members of the groups that it has abandoned, which it does not try again
	unstable    bool        // whether a member has outgrown a summary that was used in this round

	number       int
	depth        int // of the analysis, at the start
	total        int
	shares       int // of the budget
	firstPayment int // among those of the analysis
	exhausted    bool
}

// A member is one call in a group.
type member struct {
	shape   string
	summary *summary // so far
	begun   bool     // in this round
	used    bool     // since it was begun
}

// summarise returns what the callee does to in, or nil if that is too much work.
func (a *analysis) summarise(in *input) *summary {
	id := in.callee.id
	if a.open.has(id) {
		for !a.group.functions.has(id) {
			a.joinOuter()
		}
		return a.visit(in).summary
	}
	if a.group.avoided.has(id) {
		return nil
	}
	saved := a.recallOrAwait(in)
	if saved == nil || saved.reached.intersects(a.open) {
		saved = a.evaluate(in)
	}
	if saved == nil {
		return a.members[string(in.shape)].summary
	}
	a.charge(saved)
	a.spend(0)
	if saved.summary == nil && len(a.stack) == 0 {
		panic(errBudget)
	} else if saved.summary == nil {
		a.group.avoided.addAll(saved.functions)
	}
	return saved.summary
}

// evaluate works out the answer for a call, and saves it. It returns nil if the call has joined a recursion.
func (a *analysis) evaluate(in *input) *answer {
	g := &a.scratch().group
	a.enterGroup(g, in.shares)
	g.reservation.take(a, in)
	defer g.reservation.release()
	a.start(g, in)
	if g.outer == nil {
		return nil
	}
	return a.saveGroup(g, in)
}

// enterGroup makes g, whose memory it reuses, a new innermost group with so many shares of the budget.
func (a *analysis) enterGroup(g *group, shares int) {
	a.groups++
	*g = group{
		outer: a.group, number: a.groups, shares: shares, depth: a.depth, firstPayment: len(a.payments),
		finding: finding{reached: g.reached[:0], functions: g.functions[:0]},
		cost:    cost{callees: g.callees[:0]}, members: g.members[:0], avoided: g.avoided[:0],
	}
	a.group = g
}

// start evaluates the first call of g, the innermost group. It leaves that finished, or joined to an outer one.
func (a *analysis) start(g *group, in *input) {
	stack := a.stack
	defer func() {
		if a.group != g {
			return
		}
		if g.exhausted {
			_ = recover()
			a.abandon()
		}
		for _, m := range g.members {
			delete(a.members, m.shape)
		}
		a.open.removeAll(g.functions)
		a.leaveGroup()
		a.stack, a.depth = stack, g.depth
	}()
	if !a.mode.mergesSites() {
		// A summary may depend on where objects came from only if the shape says that.
		for i := range in.objects {
			in.objects[i].Origin = a.Origin(in.callee.fn, 1+i)
		}
	}
	g.summary = a.visit(in).summary
}

// joinOuter moves everything in the innermost group to the one around it.
func (a *analysis) joinOuter() {
	g, outer := a.group, a.group.outer
	a.leaveGroup()
	outer.members = append(outer.members, g.members...)
	outer.unstable = outer.unstable || g.unstable
	outer.functions.addAll(g.functions)
	outer.reached.addAll(g.reached)
	outer.avoided.addAll(g.avoided)
	outer.own, outer.total = outer.own+g.own, outer.total+g.own
	for _, c := range g.callees {
		a.charge(c)
	}
	g.outer = nil
	g.reservation.release() // it will have no answer of its own
}

// visit evaluates a member of the innermost group, once in each round. A recursive call gets
// the summary so far, and the first member starts new rounds until those stop growing.
func (a *analysis) visit(in *input) *member {
	m := a.members[string(in.shape)]
	if m == nil {
		m = &member{shape: string(in.shape), summary: new(summary)}
		a.members[m.shape] = m
		a.group.members = append(a.group.members, m)
		a.open.add(in.callee.id)
		a.group.functions.add(in.callee.id)
		a.group.reached.add(in.callee.id)
	} else if m.begun {
		m.used = true
		return m
	}
	a.stack = append(a.stack, in.callee.fn)
	a.depth = a.depth + 1
	for f := a.newFrame(in); !m.begun; {
		m.begun, m.used = true, false
		f.runToFixedPoint(f.pass)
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
	a.stack = a.stack[:len(a.stack)-1]
	a.depth = a.depth - 1
	return m
}

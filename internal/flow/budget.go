package flow

import (
	"errors"
	"fmt"
)

// A budget bounds the work on one group of calls. Work is counted in instructions and objects
// visited, not in time, so that the answers do not depend on the machine.
type budget struct {
	own         int // the limit on work in the group's own functions
	total       int // the limit in those and all that they call, each summary counted once
	abandonCost int // what a group that exceeds either adds to the totals of its callers
	first       int // how many shares of own and total go to the function that Python calls; a callee gets one
}

// A group that exceeds its budget is abandoned. Only the memory that is passed to it then counts as kept and written,
// until the costs of abandoned groups exhaust a caller's budget too. In the precise analysis the first does that, since
// the coarse analysis may then get by without abandoning any.
var budgets = [modes]budget{
	precise:   {1_500_000, 1_500_000, 1_500_001, 1},
	coarse:    {600_000, 4_000_000, 100_000, 3},
	freshness: {100_000, 300_000, 100_000, 5},
	sharing:   {100_000, 500_000, 30_000, 10},
}

// maxDepth bounds a chain of calls within a group.
const maxDepth = 300

var errBudget = errors.New("too much code to analyse")

// A cost is the work behind a summary.
type cost struct {
	own     int
	callees []*answer
}

// A payment records that a group has been charged for an answer, and which group around it had paid for that before.
type payment struct {
	*answer
	before int
}

// spend counts work in the innermost group, and panics with errBudget if that is too much.
func (a *analysis) spend(steps int) {
	g := a.group
	g.own, g.total = g.own+steps, g.total+steps
	if b := a.budgets[a.mode]; g.own > g.shares*b.own || g.total > g.shares*b.total || a.depth-g.depth > maxDepth {
		g.exhausted = true
		panic(errBudget)
	}
}

// charge makes an answer a part of the innermost group's cost.
func (a *analysis) charge(callee *answer) {
	if missing := callee.number + 1 - len(a.paidBy); missing > 0 { // its own callees have lower numbers
		a.paidBy = append(a.paidBy, make([]int, missing)...)
	}
	if g := a.group; a.paidBy[callee.number] != g.number {
		g.callees = append(g.callees, callee)
		g.reached.addAll(callee.reached)
		a.include(callee)
	}
}

func (a *analysis) include(c *answer) {
	g := a.group
	a.payments = append(a.payments, payment{c, a.paidBy[c.number]})
	g.total += c.own
	a.paidBy[c.number] = g.number
	for _, callee := range c.callees {
		if a.paidBy[callee.number] != g.number {
			a.include(callee)
		}
	}
}

// leaveGroup makes the group around the innermost take its place.
func (a *analysis) leaveGroup() {
	for _, p := range a.payments[a.group.firstPayment:] {
		a.paidBy[p.number] = p.before
	}
	a.payments = a.payments[:a.group.firstPayment]
	a.group = a.group.outer
}

// abandon replaces the innermost group's cost by abandonCost, plus the costs of the abandoned groups that it has
// called.
func (a *analysis) abandon() {
	g := a.group
	g.cost = cost{own: a.budgets[a.mode].abandonCost}
	for _, p := range a.payments[g.firstPayment:] {
		if p.summary == nil {
			g.callees = append(g.callees, p.answer)
		}
	}
}

// attempt runs work in a new analysis, and returns its panic as an error.
func (p *Program) attempt(m mode, work func(*analysis)) (err error) {
	w := p.takeWorkspace()
	defer func() {
		switch r := recover(); r {
		case nil:
		case errBudget:
			err = errBudget
		default:
			p.NoteFault(r)
			err = fmt.Errorf("the analysis failed: %v", r)
			return // the workspace may be in any state
		}
		p.leaveWorkspace(w)
	}()
	p.attempts.Add(1)
	a := &analysis{Program: p, mode: m, members: map[string]*member{}, workspace: w}
	a.enterGroup(new(group), p.budgets[m].first)
	work(a)
	return nil
}

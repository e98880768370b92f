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

// A cost is the work behind a summary. Each group that uses the summary is charged for it, whoever did the work.
type cost struct {
	own       int
	callees   []*cost
	abandoned bool
	paidBy    int // the number of the innermost unfinished group that has been charged for it
}

// A payment records that a group has been charged for a cost, and which group around it had paid for that before.
type payment struct {
	*cost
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

// charge makes c a part of the innermost group's cost.
func (a *analysis) charge(c *cost) {
	if g := a.group; c.paidBy != g.number {
		g.callees = append(g.callees, c)
		a.include(c)
	}
}

func (a *analysis) include(c *cost) {
	g := a.group
	a.payments = append(a.payments, payment{c, c.paidBy})
	g.total = g.total + c.own
	c.paidBy = g.number
	for _, callee := range c.callees {
		if callee.paidBy != g.number {
			a.include(callee)
		}
	}
}

// leaveGroup makes the group around the innermost take its place.
func (a *analysis) leaveGroup() {
	for _, p := range a.payments[a.group.firstPayment:] {
		p.paidBy = p.before
	}
	a.payments = a.payments[:a.group.firstPayment]
	a.group = a.group.outer
}

// newGroup returns one with so many shares of the budget.
func (p *Program) newGroup(shares int) *group {
	p.groups++
	return &group{number: p.groups, shares: shares}
}

// abandon replaces the innermost group's cost by abandonCost, plus the costs of the abandoned groups that it has
// called.
func (a *analysis) abandon() {
	g := a.group
	g.cost = cost{own: a.budgets[a.mode].abandonCost, abandoned: true}
	for _, p := range a.payments[g.firstPayment:] {
		if p.abandoned {
			g.callees = append(g.callees, p.cost)
		}
	}
}

// attempt runs work in a new analysis, and returns its panic as an error.
func (p *Program) attempt(m mode, work func(*analysis)) (err error) {
	defer func() {
		if r := recover(); r == errBudget {
			err = errBudget
		} else if r != nil {
			p.NoteFault(r)
			err = fmt.Errorf("the analysis failed: %v", r)
		}
	}()
	work(&analysis{Program: p, mode: m, group: p.newGroup(p.budgets[m].first), members: map[string]*member{}})
	return nil
}

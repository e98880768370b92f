package pycall

import "github.com/dlpackgo/dlpackgo/pkg/internal/turns"

// This file locks the objects and the package variables that a call uses, for as long as it runs.

// enter waits until the call may use them.
func (c *Call) enter() {
	t := c.spare
	c.spare = nil
	if t == nil {
		t = new(turns.Ticket)
	}
	t.Uses = append(t.Uses, c.fn.variables...)
	for i := range c.fn.Params {
		if c.fn.Params[i].Access.Mode != 0 || c.frame.hasParts != 0 {
			c.forArg(i).use(t, c.arg(i))
		}
	}
	if len(t.Uses) == 0 && c.fn.ResultsShare == 0 {
		c.spare = t
		return
	}
	t.Chain = &c.own.root
	if mutex := c.guardingMutex(); mutex != nil {
		c.enterUnder(mutex, t)
	} else {
		c.enterWith(t)
	}
}

// use adds the objects in an argument to a request.
func (c Conv) use(t *turns.Ticket, v *value) {
	if v.kind == kindObject {
		switch o := c.lookUp(v); {
		case v.flags&flagTakesTurns != 0:
			c.usePart(t, v, o.part)
		case c.param.Access.Mode != 0:
			t.Add(&o.Object, &c.param.Access)
		}
		return
	}
	items := v.items()
	for i := range items {
		c.use(t, &items[i])
	}
}

// enterWith makes a request the call's own, and waits until it is granted.
func (c *Call) enterWith(t *turns.Ticket) {
	t.Function, t.Thread = &c.fn.Function, c.frame.thread
	c.ticket = t
	c.awaitTurn(t)
}

// awaitTurn waits until a request is granted, unless a signal handler raises or the wait could never end.
func (c *Call) awaitTurn(t *turns.Ticket) {
	var interrupt error
	err := t.Enter(func() bool {
		interrupt = c.checkSignals()
		return interrupt == nil
	})
	if interrupt != nil {
		c.failWith(interrupt)
	}
	if err != nil {
		c.forResult().fail(err)
	}
}

// leave releases all that the call has locked.
func (c *Call) leave() {
	if c.unlock != nil {
		c.unlock()
		c.mutex, c.unlock = nil, nil
	}
	c.ticket.Leave()
	if c.ticket.Empty() {
		c.spare = c.ticket
	}
	c.ticket = nil
}

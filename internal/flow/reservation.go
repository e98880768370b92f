package flow

import (
	"bytes"
	"slices"
)

// Most functions of a library lead to the same costly callees, which the workers would evaluate side by side. So a
// worker reserves each call that it starts, and another that needs the same waits for it, and leaves its core to the
// compiler. That only saves work: a verdict is the same whoever evaluates a call.

// A reservation says that a call is being evaluated. The mutex of its callee's answers guards it.
type reservation struct {
	by       *analysis
	in       *input        // nil once it is released
	released chan struct{} // nil unless some worker is waiting
}

// recallOrAwait is recall, but first lets another worker finish a call with the same layout.
func (a *analysis) recallOrAwait(in *input) *answer {
	if saved := a.recall(in); saved != nil {
		return saved
	}
	other, released := a.reserverOf(in)
	if other == nil || !a.beginWaitFor(other) {
		return nil
	}
	<-released
	a.waits.Lock()
	a.waitingFor = nil
	a.waits.Unlock()
	return a.recall(in)
}

// reserverOf returns the analysis that is evaluating a call like in, or nil if there is none whose answer would serve.
func (a *analysis) reserverOf(in *input) (by *analysis, released <-chan struct{}) {
	all := &in.callee.answers
	all.mu.Lock()
	defer all.mu.Unlock()
	at := slices.IndexFunc(all.reservations, func(r *reservation) bool { return bytes.Equal(r.in.layout, in.layout) })
	if at < 0 || slices.ContainsFunc(all.reached, a.open.intersects) { // it is likely to join a recursion of ours
		return nil, nil
	}
	r := all.reservations[at]
	if r.released == nil {
		r.released = make(chan struct{})
	}
	return r.by, r.released
}

// beginWaitFor records that a waits for another analysis. It returns false instead if that is waiting for a.
func (a *analysis) beginWaitFor(other *analysis) bool {
	a.waits.Lock()
	defer a.waits.Unlock()
	for next := other; next != nil; next = next.waitingFor {
		if next == a {
			return false
		}
	}
	a.waitingFor = other
	return true
}

func (r *reservation) take(a *analysis, in *input) {
	all := &in.callee.answers
	all.mu.Lock()
	defer all.mu.Unlock()
	*r = reservation{by: a, in: in}
	all.reservations = append(all.reservations, r)
}

// release wakes those who are waiting. It may be called again.
func (r *reservation) release() {
	if r.in == nil {
		return
	}
	all := &r.in.callee.answers
	all.mu.Lock()
	defer all.mu.Unlock()
	all.reservations = slices.DeleteFunc(all.reservations, func(other *reservation) bool { return other == r })
	if r.released != nil {
		close(r.released)
	}
	r.in = nil
}

package pycall

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// raised collects what callables raise during one call, from any goroutine.
type raised struct {
	mu     sync.Mutex
	ended  bool
	first  error            // that Go had no way to return
	errors []*capsule.Error // all, to be closed with the call
	cancel context.CancelFunc
}

func (c *Call) raised() *raised {
	r := c.extra()
	if r.raised == nil {
		r.raised = &raised{cancel: r.cancel}
	}
	return r.raised
}

func (r *raised) setCancel(cancel context.CancelFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancel = cancel
}

func (r *raised) note(failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if python := pythonErrorIn(failure); python != nil && !r.ended {
		r.errors = append(r.errors, python)
	}
}

// insist makes the call fail whatever Go returns, and reports whether the call is still running.
func (r *raised) insist(failure error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return false
	}
	if r.first = cmp.Or(r.first, failure); r.cancel != nil {
		r.cancel()
	}
	return true
}

func (r *raised) pending() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return nil
	}
	return r.first
}

// prefer returns what the call should raise, given how the function ended.
func (r *raised) prefer(failure error) error {
	listeners.remove(r)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	if r.first != nil {
		return r.first
	}
	// Go code often wraps an error with %v, which keeps only its text.
	if user, ok := failure.(*goFailure); ok && user.python == nil {
		for _, python := range r.errors {
			if strings.Contains(user.message, python.Error()) {
				return python
			}
		}
	}
	return failure
}

func (r *raised) end() {
	for _, python := range r.errors {
		if exception := python.Exception(); exception != nil {
			exception.Close()
		}
	}
	r.errors, r.first = nil, nil
}

// While Go keeps callables, any running call may be the one whose goroutines invoke them.
var listeners listenerSet

type listenerSet struct {
	mu  sync.Mutex
	all []*raised
}

func (r *raised) listen() {
	listeners.mu.Lock()
	defer listeners.mu.Unlock()
	listeners.all = append(listeners.all, r)
}

func (s *listenerSet) remove(r *raised) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *raised) bool { return other == r })
}

// tellListeners fails every running call, since any of them may have been given the zero values.
func tellListeners(failure error) {
	listeners.mu.Lock()
	heard := false
	for _, r := range listeners.all {
		heard = r.insist(failure) || heard
	}
	listeners.mu.Unlock()
	if python := pythonErrorIn(failure); !heard && python != nil {
		reportUnraisable(python.Exception())
		python.Exception().Close()
	}
}

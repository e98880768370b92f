package pycall

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// raised collects what callables raise during one call, from any goroutine.
type raised struct {
	mu     sync.Mutex
	ended  bool
	first  error            // that Go had no way to return
	errors []*capsule.Error // all, to be closed with the call
	cancel context.CancelFunc
	label  unsafe.Pointer // under which it listens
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
	r.stopListening()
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

package pycall

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// raised collects what callables raise during one call, from any goroutine.
type raised struct {
	mu     sync.Mutex
	ended  bool
	first  error            // that Go had no way to return, or that is an interrupt
	urgent bool             // it is an interrupt
	depth  uint32           // of the call's frame
	errors []*capsule.Error // all, to be closed with the call
	cancel context.CancelFunc
	label  unsafe.Pointer // under which it listens

	outlivesCall atomic.Bool // an iterator has taken it over
}

func (c *Call) raised() *raised {
	r := c.extra()
	if r.raised == nil {
		r.raised = &raised{cancel: r.cancel, depth: c.frame.depth}
	}
	return r.raised
}

func (r *raised) setCancel(cancel context.CancelFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancel = cancel
}

// Go returns the first error or a late one, if any. Those in between give up their tracebacks early.
const exceptionsKept = 32

func (r *raised) note(failure error) {
	python := pythonErrorIn(failure)
	r.mu.Lock()
	if python != nil && !r.ended {
		r.errors = append(r.errors, python)
	}
	var surplus *capsule.Error
	if len(r.errors) > exceptionsKept {
		surplus = r.errors[exceptionsKept/2]
		r.errors = slices.Delete(r.errors, exceptionsKept/2, exceptionsKept/2+1)
	}
	if pythonErrorIn(r.first) == surplus {
		surplus = nil
	}
	r.mu.Unlock()
	if surplus != nil {
		surplus.Exception().Close()
	}
}

// insist makes the call fail whatever Go returns, and reports whether the call is still running. An
// urgent failure, such as KeyboardInterrupt, takes the place of any other.
func (r *raised) insist(failure error, urgent bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return false
	}
	if r.first == nil || urgent && !r.urgent {
		r.first, r.urgent = failure, urgent
	}
	if r.cancel != nil {
		r.cancel()
	}
	return true
}

// interrupt returns the urgent failure of a running call, if it has one.
func (r *raised) interrupt() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended || !r.urgent {
		return nil
	}
	return r.first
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
	if !r.outlivesCall.Load() {
		r.stopListening()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = r.ended || !r.outlivesCall.Load()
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

// end lets go of the exceptions.
func (r *raised) end() {
	r.stopListening()
	r.mu.Lock()
	errors := r.errors
	r.ended, r.errors, r.first = true, nil, nil
	r.mu.Unlock()
	for _, python := range errors {
		python.Exception().Close()
	}
}

package pycall

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
)

// A supervisor sees that what a callable raises during one call, on any goroutine, reaches Python. Every failure of
// a callback goes through Invoke or InvokeOrRaise to the supervisor of the call that it works for:
//
//   - A callable that Go only borrows works for the call that it was passed to.
//   - One that Go keeps works for the call whose mark its goroutine has inherited.
//   - If no running call has that mark it may work for any, so all fail rather than go on with zero values.
type supervisor struct {
	depth   uint32      // of the call's frame
	lasting atomic.Bool // it has leases, the last of which will end it
	failed  atomic.Bool // failure has been set
	mark    goroutine.Mark

	replaced   atomic.Pointer[raised] // the last exception for which Go got its own error
	unreported atomic.Pointer[error]  // the first failure to move data, which is raised unless Go returns an error
	lookahead  *lookahead             // of the files that the call borrows; set before it starts

	mu         sync.Mutex
	ended      bool
	failure    error            // that the call raises, whatever Go returns
	urgent     bool             // it is an interrupt, such as KeyboardInterrupt
	exceptions []*capsule.Error // all that were raised, to be closed with the call
	remembered []*capsule.Error
	cancel     context.CancelFunc
	leases     []*lease
	inputs     []func() // each stops an argument that Go keeps reading
}

// marked has the supervisors that a kept callable can find.
var marked = struct {
	sync.Mutex
	by map[goroutine.Mark]*supervisor
}{by: map[goroutine.Mark]*supervisor{}}

// Invoke calls the callable with the n values that give returns, and lets take read its results. Go may
// handle the error, unless it is an interrupt: the call then raises that, and unwinds if Go tries again.
func (cb *Callback) Invoke(n int, give, take func(*Call)) error {
	s := cb.supervisor()
	if interrupt := s.pending(true); interrupt != nil && isGuarded() {
		panic(&stop{interrupt})
	}
	interrupted, failure := cb.invoke(s, n, give, take)
	if interrupted {
		s.failOrTellAll(failure, true)
	}
	if _, isGos := failure.(*raised); failure != nil && cb.movesData && !isGos {
		cb.noteLoss(s, failure)
	}
	if r, ok := failure.(*raised); ok && s != nil {
		if _, hasOwnText := r.inGo.(*exception); !hasOwnText {
			s.replaced.Store(r)
			return r.inGo // which Go may compare with ==
		}
	}
	return failure
}

// noteLoss sees that Python hears of a failed read or write, whatever Go does with the error. s may be nil, for a goroutine
// that has outlived its call. Then nothing can raise, so the file's first such failure is unraisable.
func (cb *Callback) noteLoss(s *supervisor, failure error) {
	if s != nil {
		s.noteUnreported(raisedAgain(failure))
		return
	}
	if python := pythonErrorIn(failure); python != nil && cb.hasLost.CompareAndSwap(false, true) {
		reportUnraisable(python.Exception().Retain()) // Go may still return it from a later call
	}
}

// InvokeOrRaise is Invoke for a func without an error result. On the goroutine of a call, a failure
// unwinds Go up to that call. A panic anywhere else would end the process, so there the func returns
// zero values, from now on, and the call raises when it returns.
func (cb *Callback) InvokeOrRaise(n int, give, take func(*Call)) {
	s := cb.supervisor()
	interrupted, failure := false, cmp.Or(cb.origin.pending(false), s.pending(cb.origin != endedSupervisor))
	if failure == nil {
		if interrupted, failure = cb.invoke(s, n, give, take); failure == nil {
			return
		}
	}
	cb.raise(failure, interrupted)
}

// raise reports a failure that Go cannot be told of.
func (cb *Callback) raise(failure error, interrupted bool) {
	s, guarded := cb.supervisor(), isGuarded()
	if cb.origin == endedSupervisor && s != nil {
		s.fail(failure, interrupted) // Go may recover the panic
	}
	if interrupted || !cb.origin.fail(failure, false) && !guarded {
		s.failOrTellAll(failure, interrupted)
	}
	if guarded {
		panic(&stop{failure})
	}
}

// supervisor returns that of the call for which Go is calling the func, or nil if that is not known.
func (cb *Callback) supervisor() *supervisor {
	if cb.outer != nil {
		return cb.origin
	}
	marked.Lock()
	defer marked.Unlock()
	return marked.by[goroutine.CurrentMark()]
}

// supervisor returns the call's own, which is made when first wanted.
func (c *Call) supervisor() *supervisor {
	r := c.extra()
	if r.supervisor == nil {
		r.supervisor = &supervisor{depth: c.frame.depth, cancel: r.cancel}
	}
	return r.supervisor
}

// mark lets kept callables find the call's supervisor, from its goroutine and those that this starts.
func (c *Call) mark() {
	if s := c.supervisor(); s.mark == nil {
		c.rare.outerMark, s.mark = goroutine.CurrentMark(), goroutine.NewMark()
		marked.Lock()
		defer marked.Unlock()
		marked.by[s.mark] = s
	}
}

// fail makes the call fail whatever Go returns, and reports whether it is still running. An urgent failure takes
// the place of any other. The calls that read its channels fail first, or they would take the end of those for the real one.
func (s *supervisor) fail(failure error, urgent bool) bool {
	s.mu.Lock()
	if s.ended {
		s.mu.Unlock()
		return false
	}
	var uninformed []*supervisor
	if s.failure == nil || urgent && !s.urgent {
		s.failure, s.urgent = failure, urgent
		s.failed.Store(true)
		uninformed = s.readers()
	}
	cancel := s.cancel
	s.mu.Unlock()
	for _, reader := range uninformed {
		reader.failOrTellAll(raisedAgain(failure), urgent)
	}
	if cancel != nil {
		cancel()
	}
	return true
}

// noteUnreported records that a read or a write has failed, for this call and for those that read its channels.
func (s *supervisor) noteUnreported(failure error) {
	if !s.unreported.CompareAndSwap(nil, &failure) {
		return
	}
	s.mu.Lock()
	readers := s.readers()
	s.mu.Unlock()
	for _, reader := range readers {
		reader.noteUnreported(failure)
	}
}

// takeUnreported returns that failure once, and otherwise nil.
func (s *supervisor) takeUnreported() error {
	if s.unreported.Load() == nil {
		return nil
	}
	if failure := s.unreported.Swap(nil); failure != nil {
		return *failure
	}
	return nil
}

// failOrTellAll is fail for a call that may be unknown or over. With none running, the failure is unraisable.
func (s *supervisor) failOrTellAll(failure error, urgent bool) {
	if s != nil && s.fail(failure, urgent) {
		return
	}
	marked.Lock()
	told := false
	for _, running := range marked.by {
		told = !running.lasting.Load() && running.fail(failure, urgent) || told
	}
	marked.Unlock()
	if python := pythonErrorIn(failure); !told && python != nil {
		reportUnraisable(python.Exception())
	}
}

// pending returns what a running call is going to raise, or nil.
func (s *supervisor) pending(onlyUrgent bool) error {
	if s == nil || !s.failed.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || onlyUrgent && !s.urgent {
		return nil
	}
	return s.failure
}

// Go returns the first error or a late one, if any. Those in between give up their tracebacks early.
const exceptionsKept = 32

// keep takes over the exception behind a failure, if there is one, until the call ends.
func (s *supervisor) keep(failure error) {
	s.mu.Lock()
	if python := pythonErrorIn(failure); python != nil && !s.ended {
		s.exceptions = append(s.exceptions, python)
	}
	var surplus *capsule.Error
	if len(s.exceptions) > exceptionsKept {
		surplus = s.exceptions[exceptionsKept/2]
		s.exceptions = slices.Delete(s.exceptions, exceptionsKept/2, exceptionsKept/2+1)
	}
	needed := surplus == nil || surplus == pythonErrorIn(s.failure)
	s.mu.Unlock()
	if !needed {
		surplus.Exception().Close()
	}
}

// remember is keep for an exception that may outlive the call. Only the first is of interest.
func (s *supervisor) remember(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if python := pythonErrorIn(failure); python != nil && s.remembered == nil {
		s.remembered = []*capsule.Error{python}
		core.CollectSoon(true)
	}
}

// verdict returns what the call raises, given how the function ended. After it, only an iterator can still fail.
func (s *supervisor) verdict(failure error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = s.ended || !s.lasting.Load()
	if s.failure != nil {
		return s.failure
	}
	if unreported := s.takeUnreported(); failure == nil {
		return unreported
	}
	// Go code often wraps an error with %v, which keeps only its text.
	if user, ok := failure.(*goFailure); ok && user.python == nil {
		for _, python := range slices.Concat(s.exceptions, s.remembered) {
			if strings.Contains(user.message, python.Error()) {
				return &goFailure{message: user.message, python: python, sticky: slices.Contains(s.remembered, python)}
			}
		}
		if r := s.replaced.Load(); r != nil && strings.Contains(user.message, r.inGo.Error()) {
			user.python = r.python
		}
	}
	return failure
}

// end lets go of the mark and the exceptions.
func (s *supervisor) end() {
	if s.mark != nil {
		marked.Lock()
		delete(marked.by, s.mark)
		marked.Unlock()
	}
	s.mu.Lock()
	exceptions := s.exceptions
	s.ended, s.exceptions, s.remembered, s.failure, s.inputs = true, nil, nil, nil, nil
	s.unreported.Store(nil)
	s.mu.Unlock()
	for _, python := range exceptions {
		python.Exception().Close()
	}
}

// raisedAgain returns a failure as one whose exception is still there after it has been raised.
func raisedAgain(failure error) error {
	if failure == nil {
		return nil
	}
	if python := pythonErrorIn(failure); python != nil {
		return &goFailure{message: failure.Error(), python: python, sticky: true}
	}
	return failure
}

// pythonErrorIn returns the Python exception behind a failure, if there is one.
func pythonErrorIn(failure error) *capsule.Error {
	if f, ok := failure.(*goFailure); ok {
		return f.python
	}
	python, _ := errors.AsType[*capsule.Error](failure)
	return python
}

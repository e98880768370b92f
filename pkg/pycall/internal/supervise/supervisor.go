package supervise

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Supervisor sees that what goes wrong during one call, on any goroutine, reaches Python.
type Supervisor struct {
	goroutine.Crew
	Root  goroutine.Chain                 // the call, and the calls around it
	chain atomic.Pointer[goroutine.Chain] // replaces Root during a step of one of the call's iterators
	call  supervised                      // nil once the call has returned

	Ctx         context.Context // the context that the function takes, or nil
	ContextVars SharedContext
	Depth       uint32      // of the call's frame
	isLeased    atomic.Bool // it has leases, the last of which will end it
	failed      atomic.Bool // failure has been set
	ended       atomic.Bool // set under the lock

	replaced   atomic.Pointer[failures.Raised] // the last exception for which Go got its own error
	unreported atomic.Pointer[error]           // the first failed read or write; raised if Go returns no error

	// BeforeCallback, unless it is nil, is called whenever Python is about to run for the call. It is set before the
	// function starts.
	BeforeCallback func() error

	mu          sync.Mutex
	hasReturned bool
	isReleased  bool             // release has run
	failure     error            // what the call raises, whatever Go returns
	urgent      bool             // that is an interrupt, such as KeyboardInterrupt
	exceptions  []*capsule.Error // all that were raised, to be closed with the call
	noted       []*capsule.Error // at most one exception that the call does not own
	cancel      context.CancelFunc
	leases      []*Lease
	inputs      []func() // each stops an argument that Go keeps reading
}

// supervised is what a supervisor needs to know of a running call.
type supervised interface {
	Label() string                 // of its function, for messages
	LockRequest() *objlock.Request // nil if it has made none
	BackgroundCrews() []*goroutine.Crew
}

// New returns the supervisor of a call. That is nil for a callback.
func New(c supervised) *Supervisor {
	s := &Supervisor{call: c}
	s.Call, s.Root.Call = s, &s.Crew
	return s
}

// Ended is a supervisor whose call is over. It stands in where there is no call to fail.
var Ended = func() *Supervisor {
	s := New(nil)
	s.ended.Store(true)
	return s
}()

// StartContext derives the context that the function takes. A failure cancels it.
func (s *Supervisor) StartContext(outer context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Ctx, s.cancel = context.WithCancel(outer)
}

// Begin makes a goroutine the leader of a call whose frame has some depth, and returns the role that it had.
func (s *Supervisor) Begin(g *goroutine.Local, depth uint32) (outer goroutine.Role) {
	outer = g.Role()
	around := outer.Chain
	for around != nil && Of(around.Call).HasEnded() {
		around = around.Outer // or a timer that sets itself again would make an endless chain
	}
	if around != nil {
		around.Call.Use() // since this call's goroutines may outlive it
	}
	s.Root.Outer, s.Depth = around, depth
	visits := outer.Visits || outer.Chain != nil && !outer.Leads
	g.Assume(goroutine.Role{Crew: &s.Crew, Chain: &s.Root, Leads: true, Away: true, Visits: visits})
	return outer
}

// Of returns the supervisor that a crew belongs to.
func Of(crew *goroutine.Crew) *Supervisor { return crew.Call.(*Supervisor) }

// HasEnded reports whether nothing can make the call fail any more.
func (s *Supervisor) HasEnded() bool { return s.ended.Load() }

// HasLeases reports whether the call goes on after it has returned.
func (s *Supervisor) HasLeases() bool { return s.isLeased.Load() }

// RoleInside returns the role of a goroutine while it runs a callback for the call. Whatever Python calls meanwhile is
// nested in this call.
func (s *Supervisor) RoleInside(role goroutine.Role) goroutine.Role {
	role.Away = true
	if !role.Leads || role.Host != nil {
		role.Chain = cmp.Or(s.chain.Load(), &s.Root)
	}
	return role
}

// BackgroundCrews returns the crews that serve the call's objects.
func (s *Supervisor) BackgroundCrews() []*goroutine.Crew {
	if s.call == nil {
		return nil
	}
	return s.call.BackgroundCrews()
}

// StepInside returns the chain for a step of one of the call's iterators. outer has the calls inside which Python takes
// that step.
func (s *Supervisor) StepInside(outer *goroutine.Chain) *goroutine.Chain {
	chain := s.chain.Load()
	if chain == nil || chain.Outer != outer {
		chain = &goroutine.Chain{Call: &s.Crew, Outer: outer}
		s.chain.Store(chain)
	}
	return chain
}

// Fail is [Supervisor.SetFailure] for a failure on one of the call's goroutines. It reports false if the failure cannot
// reach Python this way. With isOwn, the call takes over the exception.
func (s *Supervisor) Fail(failure error, isOwn bool) bool {
	if !s.isHeard() {
		return false
	}
	_, isExit := failure.(failures.Exit)
	if !isOwn {
		return s.SetFailure(failures.RaisedAgain(failure), isExit)
	}
	isRunning := s.SetFailure(failure, isExit)
	s.OwnException(failure)
	return isRunning
}

// SetFailure makes the call fail whatever Go returns, and reports whether it is still running. The first failure wins,
// except that the first urgent one takes the place of any other.
//
// The calls that read this one's channels fail before the context is cancelled. Otherwise they would take the closing
// of those channels for the end of the data.
func (s *Supervisor) SetFailure(failure error, urgent bool) bool {
	s.mu.Lock()
	if s.ended.Load() {
		s.mu.Unlock()
		return false
	}
	var uninformed []*Supervisor
	if s.failure == nil || urgent && !s.urgent {
		s.failure, s.urgent = failure, urgent
		s.failed.Store(true)
		s.Use()
		uninformed = s.readers()
	}
	cancel := s.cancel
	s.mu.Unlock()
	for _, reader := range uninformed {
		reader.Crew.Fail(failure, false)
	}
	if cancel != nil {
		cancel()
	}
	return true
}

// NoteUnreported records that a read or a write has failed, for this call and for those that read its channels.
func (s *Supervisor) NoteUnreported(failure error) {
	if !s.unreported.CompareAndSwap(nil, &failure) {
		return
	}
	s.mu.Lock()
	readers := s.readers()
	s.mu.Unlock()
	for _, reader := range readers {
		reader.NoteUnreported(failure)
	}
}

// TakeUnreported returns the failure that NoteUnreported has recorded, and forgets it. It returns nil if there is none.
func (s *Supervisor) TakeUnreported() error {
	if s.unreported.Load() == nil {
		return nil
	}
	if failure := s.unreported.Swap(nil); failure != nil {
		return *failure
	}
	return nil
}

// Pending returns what a running call is going to raise, or nil.
func (s *Supervisor) Pending(onlyUrgent bool) error {
	if !s.failed.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended.Load() || onlyUrgent && !s.urgent {
		return nil
	}
	return s.failure
}

// exceptionsKept bounds the exceptions that a call owns. Go tends to return the first error or a late one, so those in
// between are closed early.
const exceptionsKept = 32

// OwnException takes over the exception behind a failure, if there is one, until the call ends.
func (s *Supervisor) OwnException(failure error) {
	s.mu.Lock()
	python := failures.PythonErrorIn(failure)
	if python != nil && !s.ended.Load() && !slices.Contains(s.exceptions, python) {
		s.exceptions = append(s.exceptions, python)
	}
	var surplus *capsule.Error
	if len(s.exceptions) > exceptionsKept {
		surplus = s.exceptions[exceptionsKept/2]
		s.exceptions = slices.Delete(s.exceptions, exceptionsKept/2, exceptionsKept/2+1)
	}
	needed := surplus == nil || surplus == failures.PythonErrorIn(s.failure)
	s.mu.Unlock()
	if !needed {
		surplus.Exception().Close()
	}
}

// OwnEarlyException is OwnException if this would be among the first exceptions, which are never closed early. It
// reports whether it has taken the exception over.
func (s *Supervisor) OwnEarlyException(failure error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	hasRoom := len(s.exceptions) < exceptionsKept/2 && !s.ended.Load()
	if python := failures.PythonErrorIn(failure); python != nil && hasRoom {
		s.exceptions = append(s.exceptions, python)
	}
	return hasRoom
}

// NoteException lets FinalError recognise an exception that may outlive the call, and so is not the call's to close.
// Only the first is noted.
func (s *Supervisor) NoteException(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if python := failures.PythonErrorIn(failure); python != nil && s.noted == nil && !s.ended.Load() {
		s.Use()
		s.noted = []*capsule.Error{python}
		core.CollectSoon(true)
	}
}

// NoteReplaced records an exception for which Go has got an error of its own.
func (s *Supervisor) NoteReplaced(r *failures.Raised) {
	if !s.HasEnded() {
		s.Use()
		s.replaced.Store(r)
	}
}

// FinalError returns what the call raises, given how the function ended. After it, only an iterator can still fail.
func (s *Supervisor) FinalError(failure error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasReturned = true
	if !s.isLeased.Load() {
		s.ended.Store(true)
	}
	if s.failure != nil {
		return s.failure
	}
	unreported := s.TakeUnreported()
	if failure == nil {
		return unreported
	}
	if user, ok := failure.(*failures.GoError); ok && user.Python == nil {
		return s.withException(user)
	}
	return failure
}

// withException finds the exception behind an error by its message, since Go code often wraps an error with %v,
// which keeps only the text. It needs the lock.
func (s *Supervisor) withException(user *failures.GoError) error {
	for _, python := range slices.Concat(s.exceptions, s.noted) {
		if strings.Contains(user.Message, python.Error()) {
			return &failures.GoError{Message: user.Message, Python: python, Sticky: slices.Contains(s.noted, python)}
		}
	}
	if r := s.replaced.Load(); r != nil && strings.Contains(user.Message, r.InGo.Error()) {
		user.Python = r.Python
	}
	return user
}

// Outlive parts the supervisor from its call, which has returned. Without leases, that ends it.
func (s *Supervisor) Outlive(f *wire.Frame) {
	s.ContextVars.outlive(f, s)
	s.call = nil
	if !s.HasLeases() {
		s.release()
	}
}

// release lets go of the exceptions and the context variables.
func (s *Supervisor) release() {
	s.mu.Lock()
	exceptions := s.exceptions
	wasReleased := s.isReleased
	s.ended.Store(true)
	s.isReleased = true
	s.exceptions = nil
	s.noted = nil
	s.failure = nil
	s.inputs = nil
	s.unreported.Store(nil)
	s.mu.Unlock()
	s.End()
	for _, python := range exceptions {
		python.Exception().Close()
	}
	if !wasReleased && s.ContextVars.isOwned {
		s.WhenGone(s.ContextVars.Release)
	}
}

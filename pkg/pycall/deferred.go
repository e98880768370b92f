package pycall

import (
	"cmp"
	"io"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
)

// A phase is a moment in a call at which codecs can have a step run.
type phase int

// These are the phases, in the order in which they come.
const (
	SnapshotPhase    phase = iota // all arguments have been accepted, and none has been touched
	StartPhase                    // the function is about to run
	ReturnedPhase                 // it is over, and nothing has been given or written back yet
	writeBackPhase                // these steps run last first, so a container's follows those of its items
	storedPhase                   // all write-backs have run
	AddResultsPhase               // skipped if the call has failed
	FormResultsPhase              // the results are complete
	unlockedPhase                 // the call has released its objects
	phases
)

// A deferred is what a call has left to do.
type deferred struct {
	steps    [phases][]func()
	closers  []io.Closer       // run after the last phase
	states   []any             // one of each type that StateOf was asked for
	returned *failures.GoError // the error that the function has returned beside its results
}

func (c *Call) ensureDeferred() *deferred {
	if c.deferred == nil {
		c.deferred = new(deferred)
	}
	return c.deferred
}

// Queue adds a step to a phase.
func (c *Call) Queue(p phase, step func()) {
	d := c.ensureDeferred()
	d.steps[p] = append(d.steps[p], step)
}

// DeferWriteBack queues a write-back.
func (c *Call) DeferWriteBack(step func()) { c.Queue(writeBackPhase, step) }

// runPhase runs the steps that are still due in a phase. One that fails ends the call.
func (c *Call) runPhase(p phase) {
	for steps := &c.deferred.steps[p]; len(*steps) > 0; {
		step := (*steps)[0]
		*steps = (*steps)[1:]
		step()
	}
}

// finishPhase runs all those steps, even if some fail. It returns the first failure, starting with the given one.
func (c *Call) finishPhase(p phase, failure error) error {
	steps := c.deferred.steps[p]
	c.deferred.steps[p] = nil
	if p == writeBackPhase {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		failure = cmp.Or(failure, failures.CatchPanic(step))
	}
	return failure
}

// writeBack gives the other side what has changed in the copies. It returns the first failure, as finishPhase does.
func (c *Call) writeBack(failure error) error {
	for p := ReturnedPhase; p <= storedPhase; p++ {
		failure = c.finishPhase(p, failure)
	}
	return failure
}

// Closing closes x, unless it is nil, when the call ends.
func Closing[T any, P interface {
	*T
	io.Closer
}](c *Call, x P) {
	if x != nil {
		d := c.ensureDeferred()
		d.closers = append(d.closers, x)
	}
}

// closeAll closes them all, and returns the first panic of any.
func closeAll(closers []io.Closer) (failure error) {
	for _, closer := range closers {
		failure = cmp.Or(failure, failures.CatchPanic(func() { closer.Close() }))
	}
	return failure
}

// IsClean reports whether a callback has left nothing to undo, as when only numbers went either way.
func (c *Call) IsClean() bool {
	return c.deferred == nil && c.Own == nil && c.Frame.Owners == 0 && c.Frame.Chunks == 0
}

// FinishCallback is what finish is to a call from Python. It returns the first failure, starting with the given one.
func (c *Call) FinishCallback(failure error) error {
	d := c.ensureDeferred()
	failure = c.writeBack(failure)
	return cmp.Or(failure, closeAll(d.closers))
}

// StateOf returns the call's one T, which is zero at first. That is how a package above this one keeps its own
// state for the length of a call.
func StateOf[T any](c *Call) *T {
	if state := FindState[T](c); state != nil {
		return state
	}
	d := c.ensureDeferred()
	state := new(T)
	d.states = append(d.states, state)
	return state
}

// FindState is StateOf, but returns nil if nothing has asked for a T yet.
func FindState[T any](c *Call) *T {
	if c.deferred == nil {
		return nil
	}
	for _, state := range c.deferred.states {
		if found, ok := state.(*T); ok {
			return found
		}
	}
	return nil
}

package pyiter

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file is the producer's side of an iterator.

// produce is the body of the producer. It runs the sequence, and then sends its failure, if any, as the last step.
func (it *iterator) produce() {
	var failure error
	defer func() {
		it.noteProducing(false)
		close(it.done)
		if failure != nil {
			it.send(func(c pycall.Conv, _ *wire.Value) {
				c.InFunction = true
				failures.AbortCall(failure)
			})
		}
		close(it.steps)
	}()
	if it.stepped != nil {
		if !it.stepped.users.Acquire() {
			return // it was stopped before it began
		}
		defer it.stepped.release()
	}
	failure = pycall.Lead(goroutine.Role{Crew: &it.supervisor.Crew, Host: it.host, Leads: true, Away: true}, it.run)
	it.supervisor.Settle()
}

// offer gives the reader the item, and waits until it asks for another. goesOn is false if the iterator stops instead.
func (it *iterator) offer() (goesOn bool) {
	if !it.coroutine.Yield() && !it.send(it.item) {
		return false
	}
	for len(it.resume) == 0 && !it.isStopped() && it.coroutine.Pause() {
	}
	select {
	case <-it.resume: // as a rule, and this is much faster than the select below
		return true
	default:
	}
	select {
	case <-it.resume:
		return true
	case <-it.life.Done():
	}
	// The reader may be converting the item, so yield must not return until its step is over.
	select {
	case <-it.resume:
	case <-it.stepMutex:
		it.stepMutex.unlock()
	}
	return false
}

// send hands the reader a step, and reports false if the iterator has stopped instead.
func (it *iterator) send(s step) bool {
	select {
	case it.steps <- s: // there is usually room, and this is much faster than the select below
		return true
	default:
	}
	select {
	case it.steps <- s:
		return true
	case <-it.life.Done():
		return false
	}
}

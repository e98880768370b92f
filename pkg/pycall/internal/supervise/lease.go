package supervise

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
)

// A Lease keeps a call going after it has returned. A call that gives an iterator has one for each iterator and object
// among its results, and one for each later call that reads its channels. Once none is in use, its context is cancelled
// and its inputs are stopped. Once all have ended, so does its supervisor.
type Lease struct {
	call   *Supervisor
	reader *Supervisor // the later call, which fails if this one does; or nil
	isMute bool        // it is an object's, through which no failure comes out
	inUse  bool        // guarded by the call's lock
}

// LeaseToIterator returns a lease for an iterator among the results. If the call's context has been cancelled, it stays
// so.
func (s *Supervisor) LeaseToIterator() *Lease { return s.add(new(Lease)) }

// LeaseToReader returns a lease for a later call that reads a channel of this one's, or the failure that this has had.
func (s *Supervisor) LeaseToReader(reader *Supervisor) (*Lease, error) {
	l := s.add(&Lease{reader: reader})
	if failure := s.Pending(false); failure != nil {
		l.End()
		return nil, failures.RaisedAgain(failure)
	}
	if failure := s.unreported.Load(); failure != nil {
		reader.NoteUnreported(*failure)
	}
	return l, nil
}

// LeaseToObject returns a lease for an object among the results.
func (s *Supervisor) LeaseToObject() *Lease { return s.add(&Lease{isMute: true}) }

func (s *Supervisor) add(l *Lease) *Lease {
	l.call, l.inUse = s, true
	s.isLeased.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases = append(s.leases, l)
	return l
}

// StopUsing says that the holder needs nothing more from the call's goroutines, though it may still hear of their
// failures.
func (l *Lease) StopUsing() {
	s := l.call
	s.mu.Lock()
	l.inUse = false
	if slices.ContainsFunc(s.leases, func(other *Lease) bool { return other.inUse }) {
		s.mu.Unlock()
		return
	}
	cancel, inputs := s.cancel, s.inputs
	s.inputs = nil
	s.mu.Unlock()
	if cancel != nil {
		cancel()
	}
	for _, stop := range inputs {
		stop()
	}
}

// End gives the lease up. Calling it again does nothing.
func (l *Lease) End() {
	l.StopUsing()
	s := l.call
	s.mu.Lock()
	s.leases = slices.DeleteFunc(s.leases, func(other *Lease) bool { return other == l })
	wasLast := len(s.leases) == 0
	s.mu.Unlock()
	if wasLast {
		s.release()
	}
}

// isHeard reports whether a failure now would reach Python, or comes after one that has.
func (s *Supervisor) isHeard() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.hasReturned || s.failure != nil || slices.ContainsFunc(s.leases, func(l *Lease) bool { return !l.isMute })
}

// readers returns the supervisors of the calls that read this one's channels. It needs the lock.
func (s *Supervisor) readers() (found []*Supervisor) {
	for _, l := range s.leases {
		if l.reader != nil {
			found = append(found, l.reader)
		}
	}
	return found
}

// StopWithLeases arranges for stop to be called once no lease is in use.
func (s *Supervisor) StopWithLeases(stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputs = append(s.inputs, stop)
}

// HasInputs reports whether StopWithLeases has anything to stop.
func (s *Supervisor) HasInputs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inputs != nil
}

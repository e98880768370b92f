package pyiter

// A stepMutex lets one goroutine at a time take a step of an iterator. It is a channel that has a token while it is
// unlocked, so that a wait for it can be one case of a select: to receive from it is to lock it.
type stepMutex chan struct{}

func newStepMutex() stepMutex {
	m := make(stepMutex, 1)
	m.unlock()
	return m
}

func (m stepMutex) lock() { <-m }

func (m stepMutex) unlock() { m <- struct{}{} }

// tryLock locks m unless that would mean waiting, and reports whether it did.
func (m stepMutex) tryLock() bool {
	select {
	case <-m:
		return true
	default:
		return false
	}
}

func (m stepMutex) isLocked() bool { return len(m) == 0 }

package pycall

import "sync/atomic"

// A refCount counts the users of something that the last of them closes, and that nobody may use after that.
type refCount struct{ atomic.Int64 }

// acquire adds a user, and reports false if it is too late for that.
func (n *refCount) acquire() bool {
	for users := n.Load(); users > 0; users = n.Load() {
		if n.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

// release drops a user, and reports whether that was the last.
func (n *refCount) release() (wasLast bool) { return n.Add(-1) == 0 }

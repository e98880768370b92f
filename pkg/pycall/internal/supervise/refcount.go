package supervise

import "sync/atomic"

// A RefCount counts the users of something that the last of them closes, and that nobody may use after that.
type RefCount struct{ atomic.Int64 }

// Acquire adds a user, and reports false if it is too late for that.
func (n *RefCount) Acquire() bool {
	for users := n.Load(); users > 0; users = n.Load() {
		if n.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

// Release drops a user, and reports whether that was the last.
func (n *RefCount) Release() (wasLast bool) { return n.Add(-1) == 0 }

package objlock

// A short call that keeps the GIL may lock all objects at once, which needs no request. That is no more than holding
// the queue's lock while the queue is empty. C's optimistic reads need the GIL, so they cannot run meanwhile.
//
// The holder must not wait, call Python, or use anything else of this package.

// TryLockAll locks every object, unless any is in use, and reports whether it did.
func TryLockAll() bool {
	if !queue.TryLock() {
		return false
	}
	if len(queue.requests) > 0 {
		queue.Unlock()
		return false
	}
	return true
}

// UnlockAll undoes [TryLockAll].
func UnlockAll(hasChanged bool) {
	if hasChanged {
		Changes++
	}
	queue.Unlock()
}

// KeepOnly undoes [TryLockAll], except for the objects of a request, which is then granted.
func KeepOnly(r *Request) {
	r.enqueue()
	r.granted = true
	queue.Unlock()
}

package pycall

import (
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// keptCallbacks counts the callables that Go keeps beyond a call.
var keptCallbacks atomic.Int64

// keep gives a callback its own reference to the callable, for as long as Go can reach the callback.
func (cb *Callback) keep() {
	callable := cb.callable.Retain()
	cb.callable = callable
	keptCallbacks.Add(1)
	core.Hold(cb, 0, func() {
		keptCallbacks.Add(-1)
		callable.Close()
	})
}

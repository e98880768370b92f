package supervise

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A SharedContext is the copy of a caller's context variables that C has made for a call which may call Python. The
// frame owns it. Only if a goroutine or a callable needs it for longer does Go take it over, since releasing it takes
// the GIL.
type SharedContext struct {
	Object  uintptr
	users   RefCount // the call with its goroutines, each callable that Go keeps, and each callback in progress
	isOwned bool
}

// Lend starts sharing the frame's context, with the call as its only user.
func (x *SharedContext) Lend(object uintptr) {
	x.Object = object
	x.users.Store(1)
}

// Acquire adds a user. It reports false if the call has no context, or its last user has gone.
func (x *SharedContext) Acquire() bool { return x.users.Acquire() }

// Release drops a user. The last one closes the context.
func (x *SharedContext) Release() {
	if x.users.Release() {
		capsule.Steal(unsafe.Pointer(core.At[byte](x.Object))).Close()
	}
}

// outlive settles who owns the context, as the call returns.
func (x *SharedContext) outlive(f *wire.Frame, s *Supervisor) {
	if x.users.Load() == 0 {
		return
	}
	if !s.HasLeases() && !s.HasMembers() && x.users.CompareAndSwap(1, 0) {
		return // the call was the only user, so the frame keeps the context
	}
	x.isOwned, f.Context = true, 0
}

// Forget stops sharing the context, so that a supervisor which nothing has used can serve the next call.
func (x *SharedContext) Forget() { x.users.Store(0) }

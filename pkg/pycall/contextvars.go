package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A sharedContext is the copy of a caller's context variables that C has made for a call which may call Python. The frame
// owns it. Only if a goroutine or a callable needs it for longer does Go take it over, since releasing it takes the GIL.
type sharedContext struct {
	object  uintptr
	users   refCount // the call with its goroutines, each callable that Go keeps, and each callback in progress
	isOwned bool
}

func (x *sharedContext) lend(object uintptr) {
	x.object = object
	x.users.Store(1)
}

// acquire reports false if there is none, or no longer.
func (x *sharedContext) acquire() bool { return x.users.acquire() }

func (x *sharedContext) release() {
	if x.users.release() {
		capsule.Steal(unsafe.Pointer(core.At[byte](x.object))).Close()
	}
}

// outlive settles who owns the context, as the call returns.
func (x *sharedContext) outlive(f *wire.Frame, s *supervisor) {
	if x.users.Load() == 0 || !s.isLeased.Load() && !s.HasMembers() && x.users.CompareAndSwap(1, 0) {
		return
	}
	x.isOwned, f.Context = true, 0
}

// forget is for a call whose supervisor nothing has used.
func (x *sharedContext) forget() { x.users.Store(0) }

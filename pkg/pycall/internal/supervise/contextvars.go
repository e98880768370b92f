package supervise

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A SharedContext is the copy of a caller's context variables that C has made for a call which may call Python. The frame
// owns it. Only if a goroutine or a callable needs it for longer does Go take it over, since releasing it takes the GIL.
type SharedContext struct {
	Object  uintptr
	users   RefCount // the call with its goroutines, each callable that Go keeps, and each callback in progress
	isOwned bool
}

func (x *SharedContext) Lend(object uintptr) {
	x.Object = object
	x.users.Store(1)
}

// Acquire reports false if there is none, or no longer.
func (x *SharedContext) Acquire() bool { return x.users.Acquire() }

func (x *SharedContext) Release() {
	if x.users.Release() {
		capsule.Steal(unsafe.Pointer(core.At[byte](x.Object))).Close()
	}
}

// outlive settles who owns the context, as the call returns.
func (x *SharedContext) outlive(f *wire.Frame, s *Supervisor) {
	if x.users.Load() == 0 || !s.isLeased.Load() && !s.HasMembers() && x.users.CompareAndSwap(1, 0) {
		return
	}
	x.isOwned, f.Context = true, 0
}

// Forget is for a call whose supervisor nothing has used.
func (x *SharedContext) Forget() { x.users.Store(0) }

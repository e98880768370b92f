// Package goroutine knows which call each goroutine works for, and keeps one that fails from ending the process.
//
// The goroutines that a call starts, and those that they start, are its crew. The goroutine that runs the function is
// the leader. When a panic reaches the top of a member (death.go), three things follow:
//
//   - Its call fails, and the leader unwinds at its next wait, or out of the one that it is in (wait.go).
//   - Whoever was woken by the member's deferred calls panics too, and does not go on with results that never came
//     (taint.go).
//   - A later call that waits for what is left of the crew fails once that has nothing to do (loss.go).
//
// All of this rests on the hooks that internal/runtimepatch adds to Go's runtime. Without them, as under a plain `go
// test`, no goroutine inherits a crew, and a panic is fatal.
package goroutine

import (
	"sync/atomic"
	"time"
	"unsafe"
)

// A Role is what a goroutine is doing for Python.
type Role struct {
	Crew  *Crew
	Host  *Host  // the thread that runs its callbacks, or nil
	Chain *Chain // the calls inside which any call from this goroutine is made

	Leads  bool // it runs the call's function
	Away   bool // it is in our code and not the user's, so it starts no members, and its waits are left alone
	Visits bool // it leads from inside a callback, and then goes back to being a member
}

// A Chain is a call, and those inside whose callbacks it was made.
type Chain struct {
	Call  *Crew
	Outer *Chain
}

// Has reports whether a call is in the chain, which may be nil.
func (c *Chain) Has(call *Crew) bool {
	for ; c != nil; c = c.Outer {
		if c.Call == call {
			return true
		}
	}
	return false
}

// A Local is our part of the runtime's struct for one goroutine. The runtime reuses those unseen by the race detector,
// so whatever touches one is marked norace.
type Local struct {
	role      Role
	home      *Crew                     // the crew of which it is a member, whatever its role
	counts    bool                      // it is among its crew's members
	isTimed   bool                      // a timer can end its present wait on channels
	idleLooks uint8                     // how many checks in a row have found that nothing could end that wait
	_         atomic.Uint32             // whether it is panicking
	unwinding atomic.Pointer[unwinding] // once its present panic has signalled anybody
	lender    atomic.Uintptr            // the goroutine whose thread it has borrowed
}

// channelExtras is our part of the runtime's struct for a channel.
type channelExtras struct {
	receiver atomic.Uintptr // the crew that last received from it, with the lowest bit set
	tainted  atomic.Uint32
}

// hooks is the patched runtime's variable, of which this is the mirror.
//
//go:linkname hooks runtime.dlpackgo
var hooks struct {
	// The runtime sets these.
	current func() *Local
	census  func(*Crew) (active, panicking, running int)
	extras  func(channel unsafe.Pointer) *channelExtras
	block   func(address unsafe.Pointer, kind waitKind, ticket uint32)
	release func(semaphore *uint32)

	// Supervise sets these.
	died    func(value any)
	left    func()
	exit    func(code int)
	goexit  func()
	adopt   func(func()) func()
	sending func(channel unsafe.Pointer)
	signal  func(address unsafe.Pointer, kind signalKind)
	woken   func(tainted unsafe.Pointer, isDrained, isPanicking bool)
	alarm   func(isPanicking bool) <-chan struct{}
	wait    func(address unsafe.Pointer, kind waitKind, ticket uint32, isPanicking bool, raceIgnores int8)
	sleep   func(time.Duration)

	taintedGroups atomic.Int32
}

// unpatched serves all goroutines if the runtime has no hooks.
var unpatched Local

// Current returns the calling goroutine's Local.
func Current() *Local {
	if hooks.current == nil {
		return &unpatched
	}
	return hooks.current()
}

// Role returns the goroutine's role.
//
//go:norace
func (l *Local) Role() Role { return l.role }

// Assume replaces the goroutine's role.
//
//go:norace
func (l *Local) Assume(role Role) { l.role = role }

// SetAway sets [Role.Away], and returns what it was.
//
//go:norace
func (l *Local) SetAway(away bool) (was bool) {
	was, l.role.Away = l.role.Away, away
	return was
}

// AreOthersRunning reports whether any other goroutine is executing the user's code, or is about to.
func AreOthersRunning() bool {
	_, _, running := hooks.census(nil)
	return running > 0
}

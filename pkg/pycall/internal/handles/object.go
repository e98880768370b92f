package handles

import (
	"slices"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
)

// An Object is what a handle stands for.
type Object struct {
	objlock.Object // its Value is a pointer, if it is a struct that has a class
	Handle         Handle
	OnFree         func() // is called once Python has dropped it, unless it is nil
	ByValue        bool   // an interface holds the struct, and not that pointer
	Part           *Part  // the part that it is, or nil

	Background   atomic.Pointer[[]*goroutine.Crew] // the crews that calls have left running for it
	SettingNames atomic.Pointer[[]string]          // the package variables that it is, or is part of
}

// backgroundKept bounds the cost of an object that starts a lasting goroutine in each call. The earliest crews are
// kept, since they are the most likely to serve the object itself.
const backgroundKept = 16

// AddBackground notes a crew that goes on working for the object, and forgets those that have ended well.
func (o *Object) AddBackground(crew *goroutine.Crew) {
	hasEndedWell := func(other *goroutine.Crew) bool { return !other.HasMembers() && !other.HasLost() }
	for isStored := false; !isStored; {
		old := o.Background.Load()
		all := slices.DeleteFunc(slices.Clone(o.Crews()), hasEndedWell)
		all = append(all[:min(len(all), backgroundKept-1)], crew)
		isStored = o.Background.CompareAndSwap(old, &all)
	}
}

// Crews returns the crews that [Object.AddBackground] has noted.
func (o *Object) Crews() []*goroutine.Crew {
	if all := o.Background.Load(); all != nil {
		return *all
	}
	return nil
}

// Variables returns the names of the package variables that the object is, or is part of.
func (o *Object) Variables() []string {
	if names := o.SettingNames.Load(); names != nil {
		return *names
	}
	return nil
}

// Lockable returns what stands for the object in a lock request.
func (o *Object) Lockable() *objlock.Object { return &o.Object }

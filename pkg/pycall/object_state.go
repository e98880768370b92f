package pycall

import (
	"slices"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
)

// An object is what a handle stands for.
type object struct {
	objlock.Object // its Value is a pointer, if it is a struct that has a class
	handle         handle
	onFree         func() // is called once Python has dropped it, unless it is nil
	byValue        bool   // an interface holds the struct, and not that pointer
	part           *part  // that it is, or nil

	background atomic.Pointer[[]*goroutine.Crew]
	settings   atomic.Pointer[[]string] // the package variables that it is, or is part of
}

// backgroundKept bounds the cost of an object that starts a lasting goroutine in each call. The first are most often its own.
const backgroundKept = 16

func (o *object) addBackground(crew *goroutine.Crew) {
	for isStored := false; !isStored; {
		old := o.background.Load()
		all := slices.DeleteFunc(slices.Clone(o.crews()), func(other *goroutine.Crew) bool { return !other.HasMembers() && !other.HasLost() })
		all = append(all[:min(len(all), backgroundKept-1)], crew)
		isStored = o.background.CompareAndSwap(old, &all)
	}
}

func (o *object) crews() []*goroutine.Crew {
	if all := o.background.Load(); all != nil {
		return *all
	}
	return nil
}

// variables returns those that the object is, or is part of.
func (o *object) variables() []string {
	if names := o.settings.Load(); names != nil {
		return *names
	}
	return nil
}

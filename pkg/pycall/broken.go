package pycall

import (
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file deals with what a function leaves behind when it is cut short: goroutines that have its arguments, and objects
// that are half changed or locked. A change is known from the analysis. A lock shows only when a later call waits for it.

// A wound is one such failure. Its exception may lead back to the objects, so Python keeps that, by number.
type wound struct {
	number int
	cause  error
}

var wounds atomic.Int64

// newWound numbers the failure of the function with some label.
func newWound(failure error, label string) *wound {
	return &wound{int(wounds.Add(1)), summary(failure, label)}
}

// A brokenFailure is a BrokenError.
type brokenFailure struct {
	message string
	wound   *wound
}

func (f *brokenFailure) Error() string { return f.message }

// A damage is what a wound has done to one Go value.
type damage struct {
	*wound
	key      damageKey
	target   weak.Pointer[byte] // tells it from a later value at the same address
	isBroken atomic.Bool        // otherwise it may be locked
}

type damageKey struct {
	address uintptr
	t       reflect.Type
}

// damaged has the damage to each value, since several objects may stand for one.
var damaged struct {
	by    sync.Map
	count atomic.Int64
}

// isAnyDamaged lets calls skip all of this, as a rule.
func isAnyDamaged() bool { return damaged.count.Load() > 0 }

// anchorOf returns the memory whose life an object's damage shares.
func anchorOf(o *turns.Object) (*byte, damageKey) {
	place, v := unsafe.Pointer(o), reflect.ValueOf(o.Value)
	if v.Kind() == reflect.Pointer && v.Type().Elem().Size() > 0 && memory.IsThisRuntimes(v.UnsafePointer()) {
		place = v.UnsafePointer()
	}
	return (*byte)(place), damageKey{uintptr(place), reflect.TypeOf(o.Value)}
}

func damageOf(o *turns.Object) *damage {
	place, key := anchorOf(o)
	found, _ := damaged.by.Load(key)
	if d, ok := found.(*damage); ok && d.target.Value() == place {
		return d
	}
	return nil
}

// inflict records the wound, unless the object is broken already.
func (w *wound) inflict(o *turns.Object, breaks bool) {
	d := damageOf(o)
	if d == nil || !d.isBroken.Load() && breaks {
		place, key := anchorOf(o)
		d = &damage{wound: w, key: key, target: weak.Make(place)}
		damaged.count.Add(1)
		if old, ok := damaged.by.Swap(key, d); ok {
			old.(*damage).uncount()
		}
		runtime.AddCleanup(place, (*damage).forget, d)
	}
	if breaks {
		d.markBroken()
	}
}

func (d *damage) markBroken() {
	if !d.isBroken.Swap(true) {
		turns.Activity.Add(1) // so that C asks Go for each field
	}
}

func (d *damage) forget() {
	if damaged.by.CompareAndDelete(d.key, d) {
		d.uncount()
	}
}

func (d *damage) uncount() {
	damaged.count.Add(-1)
	if d.isBroken.Load() {
		turns.Activity.Add(^uint64(0))
	}
}

func (d *damage) failure(label string) error {
	return &brokenFailure{label + ": an earlier failure has left the object half changed or locked", d.wound}
}

// clearUp follows a function that was cut short, or one of whose goroutines was. It returns the wound, or nil if no
// object has one, and whether goroutines still have the arguments.
func (c *Call) clearUp(failure error) (w *wound, isAbandoned bool) {
	s, isAtRest := c.own, true
	if s.HasMembers() {
		isAtRest = s.AwaitRest()
	}
	isAbandoned = s.HasMembers() && c.fn.GoroutinesUseArgs
	if isAbandoned {
		c.abandon()
	}
	if c.ticket == nil {
		return nil, isAbandoned
	}
	// A panic of the function's own is as a rule its refusal of an argument, which comes before any change.
	user, isUsers := failure.(*goFailure)
	isRefusal := s.Failure() == nil && isUsers && user.stack != "" && user.python == nil
	for _, u := range c.ticket.Uses {
		isObject := u.Value != nil
		breaks := isObject && (u.Mode&facts.LeavesHalfChanged != 0 && !isRefusal || u.Mode&facts.Writes != 0 && !isAtRest)
		if breaks || u.Mode&facts.LeavesLock != 0 {
			if w == nil {
				w = newWound(failure, c.fn.Label)
			}
			w.inflict(u.Object, breaks)
		}
	}
	if w != nil {
		goroutine.Alarm()
	}
	return w, isAbandoned
}

// abandon keeps the arguments until the last of the call's goroutines has ended.
func (c *Call) abandon() {
	owners, closers := c.frame.takeOwners(), c.deferred.closers
	c.deferred.closers = nil
	c.own.Use()
	c.own.WhenGone(func() {
		_ = closeAll(closers) // no call is left to raise a panic
		for i := range owners {
			owners[i].Release()
		}
	})
}

// showWound asks Python to have the damaged arguments keep the exception.
func (c *Call) showWound(w *wound) {
	if w == nil || c.forXLA() {
		return
	}
	var sources []uintptr
	c.eachObject(func(v *value, o *object) {
		_, isIterator := o.Value.(stopper)
		if d := damageOf(&o.Object); isIterator || d != nil && d.wound == w {
			sources = append(sources, v.source)
		}
	})
	shown := &allocate[value](c.frame, 1)[0]
	items := c.frame.sequence(shown, kindTuple, 1+len(sources))
	items[0] = intValue(w.number)
	for i, source := range sources {
		c.forResult().giveObject(borrow(source).Detach(), &items[1+i])
	}
	c.frame.wounded = uintptr(unsafe.Pointer(shown))
}

// describeCause gives the number of a wound, and its exception or a description of that.
func (c Conv) describeCause(w *wound, out *value) {
	parts := c.frame.sequence(out, kindTuple, 2)
	parts[0] = intValue(w.number)
	if exception := exceptionOf(raisedAgain(w.cause)); exception != nil {
		c.giveObject(exception, &parts[1])
	} else {
		c.describeFailure(summary(w.cause, anyGoroutine.Label), &parts[1])
	}
}

// refuseBroken fails if an argument is broken, or is part of what is.
func (c *Call) refuseBroken() {
	if c.fn.takesBroken {
		return
	}
	c.eachObject(func(_ *value, o *object) {
		refuseIfBroken(&o.Object, c.fn.Label)
		if o.part != nil {
			var around turns.Ticket
			o.part.addSurroundings(&around, &readsAll)
			refuseBrokenUses(around.Uses, c.fn.Label)
		}
	})
}

// refuseBrokenUses fails if any of some objects is broken. label is that of the function which would use them.
func refuseBrokenUses(uses []turns.Use, label string) {
	if !isAnyDamaged() {
		return
	}
	for _, u := range uses {
		refuseIfBroken(u.Object, label)
	}
}

func refuseIfBroken(o *turns.Object, label string) {
	if d := damageOf(o); d != nil && d.isBroken.Load() {
		abortCall(d.failure(label))
	}
}

// clearSuspicion follows a function that has returned, and so has got the locks that it wanted.
func clearSuspicion(uses []turns.Use) {
	for _, u := range uses {
		if u.Mode&facts.LeavesLock == 0 {
			continue
		}
		if d := damageOf(u.Object); d != nil && !d.isBroken.Load() {
			d.forget()
		}
	}
}

// SuspectLock returns what breaks the object that may be locked.
func (s *supervisor) SuspectLock() func() error {
	if !isAnyDamaged() || s.call == nil || s.call.lockRequest() == nil {
		return nil
	}
	for _, u := range s.call.lockRequest().Uses {
		if d := damageOf(u.Object); d != nil {
			return func() error {
				if u.Value != nil {
					d.markBroken()
				}
				return d.failure(s.call.label())
			}
		}
	}
	return nil
}

// MayOthersUnlock reports whether another call that locks the same objects is not itself waiting for a lock.
func (s *supervisor) MayOthersUnlock() bool {
	if s.call == nil || s.call.lockRequest() == nil {
		return true
	}
	mayUnlock := func(other *goroutine.Crew) bool { return other != &s.Crew && !other.IsAtLock() }
	return slices.ContainsFunc(s.call.lockRequest().Uses, func(u turns.Use) bool {
		return slices.ContainsFunc(turns.Lockers(u.Object), mayUnlock)
	})
}

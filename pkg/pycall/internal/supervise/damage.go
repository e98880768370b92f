package supervise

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
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
)

// A damage is what an incident has done to one Go value.
type damage struct {
	*failures.Incident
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

// IsAnyDamaged reports whether any value has damage. As a rule none has, and calls skip the other checks.
func IsAnyDamaged() bool { return damaged.count.Load() > 0 }

// anchorOf returns the memory whose life an object's damage shares.
func anchorOf(o *objlock.Object) (*byte, damageKey) {
	place, v := unsafe.Pointer(o), reflect.ValueOf(o.Value)
	if v.Kind() == reflect.Pointer && v.Type().Elem().Size() > 0 && memory.IsThisRuntimes(v.UnsafePointer()) {
		place = v.UnsafePointer()
	}
	return (*byte)(place), damageKey{uintptr(place), reflect.TypeOf(o.Value)}
}

// DamageOf returns the damage to an object's value, or nil.
func DamageOf(o *objlock.Object) *damage {
	place, key := anchorOf(o)
	found, _ := damaged.by.Load(key)
	if d, ok := found.(*damage); ok && d.target.Value() == place {
		return d
	}
	return nil
}

// RecordDamage notes that an incident has broken an object, or without breaks, that it may have left it locked. An
// object keeps its first incident, until one breaks it.
func RecordDamage(incident *failures.Incident, o *objlock.Object, breaks bool) {
	d := DamageOf(o)
	if d == nil || !d.isBroken.Load() && breaks {
		place, key := anchorOf(o)
		d = &damage{Incident: incident, key: key, target: weak.Make(place)}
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
		objlock.DisableOptimisticReads() // or C would read the fields of a broken object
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
		objlock.EnableOptimisticReads()
	}
}

func (d *damage) failure(label string) error {
	return &failures.BrokenError{
		Message:  label + ": an earlier failure has left the object half changed or locked",
		Incident: d.Incident,
	}
}

// RefuseBrokenUses ends the call if any of some objects is broken. label names the function that would use them.
func RefuseBrokenUses(uses []objlock.Use, label string) {
	if !IsAnyDamaged() {
		return
	}
	for _, u := range uses {
		RefuseIfBroken(u.Object, label)
	}
}

// RefuseIfBroken ends the call if an object is broken.
func RefuseIfBroken(o *objlock.Object, label string) {
	if d := DamageOf(o); d != nil && d.isBroken.Load() {
		failures.AbortCall(d.failure(label))
	}
}

// ForgetLockDamage follows a function that has returned. It has got the Go mutexes that it wanted, so no earlier
// failure has left them locked.
func ForgetLockDamage(uses []objlock.Use) {
	for _, u := range uses {
		if u.Mode&facts.LeavesLock == 0 {
			continue
		}
		if d := DamageOf(u.Object); d != nil && !d.isBroken.Load() {
			d.forget()
		}
	}
}

// SuspectLock returns nil unless an earlier failure may have left one of the call's objects locked. The function that
// it returns marks that object as broken, and gives the failure to raise.
func (s *Supervisor) SuspectLock() func() error {
	if !IsAnyDamaged() || s.call == nil || s.call.LockRequest() == nil {
		return nil
	}
	for _, u := range s.call.LockRequest().Uses {
		if d := DamageOf(u.Object); d != nil {
			return func() error {
				if u.Value != nil {
					d.markBroken()
				}
				return d.failure(s.call.Label())
			}
		}
	}
	return nil
}

// MayOthersUnlock reports whether another call that locks the same objects is not itself waiting for a lock.
func (s *Supervisor) MayOthersUnlock() bool {
	if s.call == nil || s.call.LockRequest() == nil {
		return true
	}
	mayUnlock := func(other *goroutine.Crew) bool { return other != &s.Crew && !other.IsAtLock() }
	return slices.ContainsFunc(s.call.LockRequest().Uses, func(u objlock.Use) bool {
		return slices.ContainsFunc(objlock.Lockers(u.Object), mayUnlock)
	})
}

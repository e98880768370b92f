package objlock

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Two calls race if they use the same object and one writes it. Different objects can also reach the same
// memory, once one has been stored in the other or has come out of it. Those form a family, which remembers the
// types of what its members have in common. Two of them race if one writes such a type, and the other can reach it.

// An Object is a Go value that Python has. Without a Value, it stands for a package variable.
type Object struct {
	Value any
	aliasInfo
}

// A Use is what a call does with an object.
type Use struct {
	*Object
	*facts.Access
}

// aliasInfo is an object's relation to others. The queue's lock guards it.
type aliasInfo struct {
	group  *aliasGroup // nil until it has one
	inside bool        // it may be any part of the others, whatever its type
}

// An aliasGroup is a node of a union-find forest.
type aliasGroup struct {
	parent *aliasGroup
	shared uint64
}

// root returns the node that stands for an object's whole family, or nil.
func (k *aliasInfo) root() *aliasGroup {
	for k.group != nil && k.group.parent != nil {
		if grandparent := k.group.parent.parent; grandparent != nil {
			k.group.parent = grandparent
		}
		k.group = k.group.parent
	}
	return k.group
}

// join puts an object in family f, or in any family if that is nil, and returns the family.
func (k *aliasInfo) join(f *aliasGroup, shared uint64) *aliasGroup {
	own := k.root()
	switch {
	case f == nil && own == nil:
		f = new(aliasGroup)
	case f == nil:
		f = own
	case own != nil && own != f:
		own.parent, f.shared = f, f.shared|own.shared
	}
	k.group, f.shared = f, f.shared|shared
	return f
}

// joinAll makes one family of the objects that have any of the modes, and returns it, or nil.
func joinAll(uses []Use, modes facts.AccessMode) (f *aliasGroup) {
	for _, u := range uses {
		if u.Mode&modes != 0 {
			f = u.join(f, u.Shares)
		}
	}
	return f
}

// HasRelatedResults reports whether the call's results may come from its objects, or share memory with each other.
func (t *Request) HasRelatedResults() bool {
	return t.modes&facts.Returned != 0 || t.Function.ResultsShare != 0
}

// Relate puts such a result in the family of the objects that it came from.
func (t *Request) Relate(o *Object) {
	queue.Lock()
	defer queue.Unlock()
	if t.results.group == nil {
		t.results.group = joinAll(t.Uses, facts.Returned)
	}
	t.results.group = o.join(t.results.root(), t.Function.ResultsShare)
}

// Adopt relates an object that passes through a callable or an iterator, where the build does not follow it.
func (t *Request) Adopt(o *Object) {
	queue.Lock()
	defer queue.Unlock()
	if t.results.group == nil {
		t.results.group = joinAll(t.Uses, facts.Reads|facts.Writes)
	}
	if f := t.results.root(); f != nil {
		o.join(f, 0)
		o.inside = true
	}
}

// RelateAll relates the call's objects, since some of them, of the shared types, may be stored in any other.
func (t *Request) RelateAll(shared uint64) {
	queue.Lock()
	defer queue.Unlock()
	var f *aliasGroup
	for _, u := range t.Uses {
		f = u.join(f, shared)
	}
}

// JoinGroupOf relates an object to one that it came out of.
func (o *Object) JoinGroupOf(whole *Object) {
	queue.Lock()
	defer queue.Unlock()
	o.join(whole.join(nil, 0), 0)
}

// MayBeAnyPart makes a new object take turns with all that it comes to be related to, whatever their types.
func (o *Object) MayBeAnyPart() { o.inside = true }

// Repoint gives an object the Value that it has after a move.
func (o *Object) Repoint(value any) {
	queue.Lock()
	defer queue.Unlock()
	o.Value = value
}

// address is the same for all objects that stand for one Go value.
func (o *Object) address() uintptr {
	v := reflect.ValueOf(o.Value)
	if m := reflect.Indirect(v); m.Kind() == reflect.Map && !m.IsNil() {
		return m.Pointer() // whichever variable has it
	}
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return v.Pointer()
	}
	return reflect.ValueOf(o).Pointer()
}

// An effect is what a call does to the things that a family has in common.
type effect struct {
	changed, reached uint64 // through the fields of its objects
	written, used    uint64 // by being those objects, or part of them
	writes, inside   bool
}

func (e effect) with(u Use, shared uint64) effect {
	e.reached, e.used, e.inside = e.reached|u.Reaches&shared, e.used|u.Within&shared, e.inside || u.inside
	if u.Mode&facts.Writes != 0 {
		e.changed, e.written, e.writes = e.changed|u.Changes&shared, e.written|u.Within&shared, true
	}
	return e
}

// interferes reports whether e writes what other may use. Two that are only parts of the same things are siblings.
func (e effect) interferes(other effect) bool {
	return e.changed&(other.reached|other.used) != 0 || e.written&other.reached != 0 || e.writes && (e.inside || other.inside)
}

// conflicts reports whether two calls must not run at once.
func conflicts(a, b *Request) bool {
	if (a.modes|b.modes)&facts.Writes == 0 {
		return false
	}
	objects, families := map[uintptr]facts.AccessMode{}, map[*aliasGroup]effect{}
	for _, u := range a.Uses {
		if u.Mode&(facts.Reads|facts.Writes) == 0 {
			continue
		}
		objects[u.address()] |= u.Mode
		if f := u.root(); f != nil {
			families[f] = families[f].with(u, f.shared)
		}
	}
	return slices.ContainsFunc(b.Uses, func(u Use) bool {
		if u.Mode&(facts.Reads|facts.Writes) == 0 {
			return false
		}
		if other, same := objects[u.address()]; same && (other|u.Mode)&facts.Writes != 0 {
			return true
		}
		theirs, related := families[u.root()]
		if !related {
			return false
		}
		mine := effect{}.with(u, u.root().shared)
		return mine.interferes(theirs) || theirs.interferes(mine)
	})
}

// skipsLock reports whether one call uses a map without the lock under which another uses it. Go does not survive that race.
func skipsLock(unlocked, locked *Request) bool {
	if unlocked.HasMutex || unlocked.Function.Closes || (unlocked.modes|locked.modes)&facts.ChangesMap == 0 {
		return false
	}
	guarded := map[uintptr]facts.AccessMode{}
	for _, u := range locked.Uses {
		if u.Mode&facts.UsesMap != 0 && (u.Mode&facts.Locks != 0 || locked.HasMutex) {
			guarded[u.address()] |= u.Mode
		}
	}
	return slices.ContainsFunc(unlocked.Uses, func(u Use) bool {
		theirs, same := guarded[u.address()]
		return same && u.Mode&(facts.UsesMap|facts.Locks) == facts.UsesMap && (theirs|u.Mode)&facts.ChangesMap != 0
	})
}

var synchronising sync.Map // what synchronises has found, by type

// synchronises reports whether a value has the means to make one thread wait for another.
func synchronises(x any) bool {
	t := reflect.TypeOf(x)
	found, known := synchronising.Load(t)
	if !known {
		found = t == nil || canWait(t, map[reflect.Type]bool{})
		synchronising.Store(t, found)
	}
	return found.(bool)
}

func canWait(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch tree, _, _ := strings.Cut(t.PkgPath(), "/"); {
	case tree == "sync":
		return t.Name() != "Once" && t.Name() != "Pool"
	case tree == "os" || tree == "log" || tree == "regexp" || tree == "time":
		return false // their locks serve only themselves
	case t.Kind() == reflect.Interface:
		return tree == "net" || tree == "context"
	}
	switch t.Kind() {
	case reflect.Chan:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return canWait(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if canWait(field.Type, seen) {
				return true
			}
		}
	}
	return false
}

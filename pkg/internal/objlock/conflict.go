package objlock

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Two requests conflict if they use the same object and one writes it. Different objects can also reach the same
// memory, once one has been stored in the other or has come out of it. Those form an alias group, which remembers the
// types of what its members have in common, as a set of bits. Requests for two members conflict if one writes such a
// type, and the other can reach it.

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
	shared uint64 // the types that the members may have in common; up to date only at the root
}

// root returns the node that stands for the object's whole alias group, or nil.
func (info *aliasInfo) root() *aliasGroup {
	for info.group != nil && info.group.parent != nil {
		if grandparent := info.group.parent.parent; grandparent != nil {
			info.group.parent = grandparent
		}
		info.group = info.group.parent
	}
	return info.group
}

// join merges the object's alias group into another, and returns the result. If that other is nil, the object keeps its
// own group, or gets a new one.
func (info *aliasInfo) join(group *aliasGroup, shared uint64) *aliasGroup {
	own := info.root()
	switch {
	case group == nil && own == nil:
		group = new(aliasGroup)
	case group == nil:
		group = own
	case own != nil && own != group:
		own.parent = group
		group.shared |= own.shared
	}
	info.group = group
	group.shared |= shared
	return group
}

// joinAll makes one alias group of the objects that have any of the modes, and returns it, or nil.
func joinAll(uses []Use, modes facts.AccessMode) (group *aliasGroup) {
	for _, u := range uses {
		if u.Mode&modes != 0 {
			group = u.join(group, u.Shares)
		}
	}
	return group
}

// HasRelatedResults reports whether the call's results may come from its objects, or share memory with each other.
func (r *Request) HasRelatedResults() bool {
	return r.modes&facts.Returned != 0 || r.Function.ResultsShare != 0
}

// Relate puts such a result in the alias group of the objects that it came from.
func (r *Request) Relate(o *Object) {
	queue.Lock()
	defer queue.Unlock()
	if r.results.group == nil {
		r.results.group = joinAll(r.Uses, facts.Returned)
	}
	r.results.group = o.join(r.results.root(), r.Function.ResultsShare)
}

// Adopt relates an object that passes through a callable or an iterator, where the build does not follow it.
func (r *Request) Adopt(o *Object) {
	queue.Lock()
	defer queue.Unlock()
	if r.results.group == nil {
		r.results.group = joinAll(r.Uses, facts.Reads|facts.Writes)
	}
	if group := r.results.root(); group != nil {
		o.join(group, 0)
		o.inside = true
	}
}

// RelateAll relates the call's objects, since some of them, of the shared types, may be stored in any other.
func (r *Request) RelateAll(shared uint64) {
	queue.Lock()
	defer queue.Unlock()
	var group *aliasGroup
	for _, u := range r.Uses {
		group = u.join(group, shared)
	}
}

// JoinGroupOf relates an object to one that it came out of.
func (o *Object) JoinGroupOf(whole *Object) {
	queue.Lock()
	defer queue.Unlock()
	o.join(whole.join(nil, 0), 0)
}

// MayBeAnyPart makes a new object conflict with all that it comes to be related to, whatever their types.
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

// An effect is what a call does to the things that the members of an alias group have in common.
type effect struct {
	changed, reached uint64 // through the fields of its objects
	written, used    uint64 // by being those objects, or part of them
	writes, inside   bool
}

// with adds what one use does to the shared types.
func (e effect) with(u Use, shared uint64) effect {
	e.reached |= u.Reaches & shared
	e.used |= u.Within & shared
	e.inside = e.inside || u.inside
	if u.Mode&facts.Writes != 0 {
		e.changed |= u.Changes & shared
		e.written |= u.Within & shared
		e.writes = true
	}
	return e
}

// interferes reports whether e writes what other may use. Two that are only parts of the same things are siblings.
func (e effect) interferes(other effect) bool {
	return e.changed&(other.reached|other.used) != 0 ||
		e.written&other.reached != 0 ||
		e.writes && (e.inside || other.inside)
}

// conflicts reports whether two calls must not run at once.
func conflicts(a, b *Request) bool {
	if (a.modes|b.modes)&facts.Writes == 0 {
		return false
	}
	objects, groups := map[uintptr]facts.AccessMode{}, map[*aliasGroup]effect{}
	for _, u := range a.Uses {
		if u.Mode&(facts.Reads|facts.Writes) == 0 {
			continue
		}
		objects[u.address()] |= u.Mode
		if group := u.root(); group != nil {
			groups[group] = groups[group].with(u, group.shared)
		}
	}
	return slices.ContainsFunc(b.Uses, func(u Use) bool {
		if u.Mode&(facts.Reads|facts.Writes) == 0 {
			return false
		}
		if other, same := objects[u.address()]; same && (other|u.Mode)&facts.Writes != 0 {
			return true
		}
		theirs, related := groups[u.root()]
		if !related {
			return false
		}
		mine := effect{}.with(u, u.root().shared)
		return mine.interferes(theirs) || theirs.interferes(mine)
	})
}

// skipsLock reports whether one call uses a map without the Go mutex under which another uses it. That race would end
// the process.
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

// canWait searches a type for a channel, a connection, a context or a type of package sync.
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

package pycall

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Python's threads may share a Go object whose type was never meant for that. So calls that would race take
// turns (queue.go), and this file says which would.
//
// Two calls race if they use the same object and one writes it. Different objects can also reach the same
// memory, once one has been stored in the other or has come out of it. Those form a family, which remembers the
// types of what its members have in common. Two of them race if one writes such a type, and the other can reach it.

// An Access is what a function does with an object or a package variable.
type Access struct {
	Mode AccessMode
	// These are sets of the types that objects may come to share, as bits that the build has chosen.
	Shares  uint64 // what it stores in another, or returns
	Changes uint64 // what its writes can reach
	Reaches uint64 // what the object's fields lead to
	Within  uint64 // what the object may be, or be part of
}

// An AccessMode is a set of the following.
type AccessMode uint8

const (
	Reads    AccessMode = 1 << iota // without a lock of its own
	Writes                          // likewise
	MayWait                         // for another thread, if the object's type has the means
	Stored                          // it is stored in another that is Stored, or the other way round
	Returned                        // a result may share memory with it
)

type access struct {
	*object
	Access
}

// kin is an object's relation to others. The queue's lock guards it.
type kin struct {
	family *family // nil until it has one
	inside bool    // it may be any part of the others, whatever its type
}

// A family is a node of a union-find forest.
type family struct {
	parent *family
	shared uint64
}

// root returns the node that stands for an object's whole family, or nil.
func (k *kin) root() *family {
	for k.family != nil && k.family.parent != nil {
		if grandparent := k.family.parent.parent; grandparent != nil {
			k.family.parent = grandparent
		}
		k.family = k.family.parent
	}
	return k.family
}

// join puts an object in family f, or in any family if that is nil, and returns the family.
func (k *kin) join(f *family, shared uint64) *family {
	own := k.root()
	switch {
	case f == nil && own == nil:
		f = new(family)
	case f == nil:
		f = own
	case own != nil && own != f:
		own.parent, f.shared = f, f.shared|own.shared
	}
	k.family, f.shared = f, f.shared|shared
	return f
}

// joinAll makes one family of the objects that have any of the modes, and returns it, or nil.
func joinAll(uses []access, modes AccessMode) (f *family) {
	for _, u := range uses {
		if u.Mode&modes != 0 {
			f = u.join(f, u.Shares)
		}
	}
	return f
}

// relate puts an object that is about to be given to Python in the family of those that it came from.
func (c *Call) relate(o *object) {
	if c.rare != nil && c.rare.origin != nil {
		c.rare.origin.adopt(o)
	} else if t := c.ticket; t != nil && (t.modes&Returned != 0 || c.fn.Common != 0) {
		queue.Lock()
		defer queue.Unlock()
		if t.results.family == nil {
			t.results.family = joinAll(t.uses, Returned)
		}
		t.results.family = o.join(t.results.root(), c.fn.Common)
	}
}

// adopt relates an object that passes through a callable or an iterator, where the build does not follow it.
func (t *ticket) adopt(o *object) {
	queue.Lock()
	defer queue.Unlock()
	if t.results.family == nil {
		t.results.family = joinAll(t.uses, Reads|Writes)
	}
	if f := t.results.root(); f != nil {
		o.join(f, 0)
		o.inside = true
	}
}

// address is the same for all objects that stand for one Go value.
func (o *object) address() uintptr {
	if v := reflect.ValueOf(o.value); v.Kind() == reflect.Pointer || v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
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

func (e effect) with(u access, shared uint64) effect {
	e.reached, e.used, e.inside = e.reached|u.Reaches&shared, e.used|u.Within&shared, e.inside || u.inside
	if u.Mode&Writes != 0 {
		e.changed, e.written, e.writes = e.changed|u.Changes&shared, e.written|u.Within&shared, true
	}
	return e
}

// disturbs reports whether e writes what other may use. Two that are only parts of the same things are siblings.
func (e effect) disturbs(other effect) bool {
	return e.changed&(other.reached|other.used) != 0 || e.written&other.reached != 0 || e.writes && (e.inside || other.inside)
}

// race reports whether two calls must not run at once.
func race(a, b *ticket) bool {
	if (a.modes|b.modes)&Writes == 0 {
		return false
	}
	objects, families := map[uintptr]AccessMode{}, map[*family]effect{}
	for _, u := range a.uses {
		if u.Mode&(Reads|Writes) == 0 {
			continue
		}
		objects[u.address()] |= u.Mode
		if f := u.root(); f != nil {
			families[f] = families[f].with(u, f.shared)
		}
	}
	return slices.ContainsFunc(b.uses, func(u access) bool {
		if u.Mode&(Reads|Writes) == 0 {
			return false
		}
		if other, same := objects[u.address()]; same && (other|u.Mode)&Writes != 0 {
			return true
		}
		theirs, related := families[u.root()]
		if !related {
			return false
		}
		mine := effect{}.with(u, u.root().shared)
		return mine.disturbs(theirs) || theirs.disturbs(mine)
	})
}

// variables has an object for each package variable, by name. Only Register changes it.
var variables = map[string]*object{}

func variable(name string) *object {
	if variables[name] == nil {
		variables[name] = new(object)
	}
	return variables[name]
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

package analyse

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// Python's threads may share objects and package variables, so calls that would race take turns.
// pkg/pycall/sharing.go has the rules, and this file gives it the facts.

// An AccessMode is a set of things that a function does with an object. They are pycall's, in its order.
type AccessMode uint8

// The modes.
const (
	Reads AccessMode = 1 << iota
	Writes
	MayWait
	Stored
	Returned
)

// An Access is what a function does with a package variable, or with the objects in a parameter.
type Access struct {
	Mode            AccessMode
	Changes, Shares uint64 // the following, as bits

	own     types.Type   // of the object itself
	changes []types.Type // of the fields that it writes, or writes through
	shares  []types.Type // of what it stores in another object, or returns
}

func (t *Type) hasObjects() bool { return t.Contains(Object, Struct, Any) }

// shareAccessors says how a field of owner, or a variable if that is nil, is used by its accessors.
func shareAccessors(get, set *Function, v *types.Var, owner types.Type) {
	value := set.Params[len(set.Params)-1]
	t := set.Instances[0].Params[value.Index]
	// One word cannot be torn. It is read and set at any time, so that a thread can watch another's progress.
	if t.Kind == Number && t.Name != "complex" {
		return
	}
	field := []types.Type{v.Type()}
	read, write := &Access{Mode: Reads, own: owner}, &Access{Mode: Writes, own: owner, changes: field}
	if t.hasObjects() {
		read.Mode, read.shares = Reads|Returned, field
		value.Access = Access{Mode: Reads}
		if hasReferences(v.Type()) {
			write.Mode |= Stored
			value.Access = Access{Mode: Reads | Stored, shares: field}
		}
	}
	for fn, access := range map[*Function]*Access{get: read, set: write} {
		if fn != nil && owner != nil {
			fn.Params[0].Access = *access
		} else if fn != nil {
			fn.Variables = map[string]*Access{v.Pkg().Path() + "." + v.Name(): access}
		}
	}
}

// hasReferences reports whether two copies of a value can reach the same changeable memory.
func hasReferences(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Array:
		return hasReferences(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(v *types.Var) bool { return hasReferences(v.Type()) })
	}
	return true
}

// settleAccesses completes the accesses of a whole module.
func settleAccesses(functions []*Function) {
	// A variable that is only ever read needs no turns.
	contested := map[string]bool{}
	for _, fn := range functions {
		for name, access := range fn.Variables {
			contested[name] = contested[name] || access.Mode&(Writes|Stored|Returned) != 0
		}
	}
	var all []*Access
	for _, fn := range functions {
		maps.DeleteFunc(fn.Variables, func(name string, _ *Access) bool { return !contested[name] })
		for _, name := range slices.Sorted(maps.Keys(fn.Variables)) {
			all = append(all, fn.Variables[name])
		}
		for _, p := range fn.Params {
			all = append(all, &p.Access)
		}
	}

	var bits typeBits
	for _, access := range all {
		access.Shares = bits.add(access.shares)
	}
	for _, fn := range functions {
		fn.Common = bits.add(fn.common)
	}
	for _, access := range all {
		if access.Mode&Writes != 0 {
			access.Changes = bits.around(access.own)
			for _, t := range access.changes {
				access.Changes |= bits.within(t)
			}
		}
	}
}

// typeBits numbers the types that objects share. Past 64 they share bits, which costs only parallelism.
type typeBits struct {
	types    []types.Type
	numbers  typeutil.Map
	closures typeutil.Map
	arounds  typeutil.Map
	withins  typeutil.Map
}

func (b *typeBits) add(list []types.Type) (set uint64) {
	for _, t := range list {
		if t = pointee(t); b.numbers.At(t) == nil {
			b.numbers.Set(t, len(b.types))
			b.types = append(b.types, t)
		}
		set |= 1 << (b.numbers.At(t).(int) % 64)
	}
	return set
}

// within returns the shared types that a value of type t can lead to.
func (b *typeBits) within(t types.Type) uint64 {
	return b.where(&b.withins, t, func(shared types.Type) bool { return b.leadsTo(t, shared) })
}

// around returns the shared types that can lead to a value of type t, which is nil for a variable.
func (b *typeBits) around(t types.Type) uint64 {
	if t == nil {
		return 0
	}
	return b.where(&b.arounds, t, func(shared types.Type) bool { return b.leadsTo(shared, t) })
}

func (b *typeBits) where(known *typeutil.Map, t types.Type, holds func(shared types.Type) bool) uint64 {
	set, ok := known.At(t).(uint64)
	if !ok {
		for i, shared := range b.types {
			if holds(shared) {
				set |= 1 << (i % 64)
			}
		}
		known.Set(t, set)
	}
	return set
}

// leadsTo reports whether a value of one type may be, hold or point to one of another.
func (b *typeBits) leadsTo(from, to types.Type) bool {
	c, ok := b.closures.At(from).(*closure)
	if !ok {
		c = new(closure)
		c.add(from)
		b.closures.Set(from, c)
	}
	return c.open || c.types.At(pointee(to)) != nil || types.IsInterface(to) && c.types.Len() > 0 && c.implements(to)
}

// A closure has the types that a value can lead to.
type closure struct {
	types typeutil.Map
	open  bool // an interface or a func among them can lead anywhere
}

func (c *closure) add(t types.Type) {
	if t = pointee(t); c.types.Set(t, true) != nil {
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Interface, *types.Signature:
		c.open = true
	case *types.Struct:
		for field := range u.Fields() {
			c.add(field.Type())
		}
	case *types.Map:
		c.add(u.Key())
		c.add(u.Elem())
	case interface{ Elem() types.Type }:
		c.add(u.Elem())
	}
}

func (c *closure) implements(iface types.Type) bool {
	return slices.ContainsFunc(c.types.Keys(), func(t types.Type) bool {
		return types.AssignableTo(types.NewPointer(t), iface) || types.AssignableTo(t, iface)
	})
}

func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

package flow

import (
	"go/types"
	"slices"
)

// A root is a receiver, a parameter or a package variable, with the notes that a call has made on it.
// This file turns those into an Access.
type root struct {
	typ        types.Type
	fields     *types.Struct // if it is a struct, or points to one
	isVariable bool
	verbs      map[path][]path // for each, the fields that it applies to; the empty path is the whole

	related AccessMode
	shares  []types.Type
}

func newRoot(t types.Type) *root { return &root{typ: t, verbs: map[path][]path{}} }

func (r *root) has(verbs ...path) bool {
	return slices.ContainsFunc(verbs, func(verb path) bool { return len(r.verbs[verb]) > 0 })
}

func (r *root) typeOf(part path) types.Type {
	if r.fields == nil || part == 0 || int(part) > r.fields.NumFields() {
		return r.typ
	}
	return r.fields.Field(int(part) - 1).Type()
}

func (r *root) typesOf(verb path) (found []types.Type) {
	for _, part := range r.verbs[verb] {
		found = append(found, r.typeOf(part))
	}
	return found
}

// blocks reports whether the call may wait for another that uses the root, or be what that one waits for.
// A WaitGroup that it both adds to and waits for serves only its own goroutines.
func (r *root) blocks() bool {
	return r.has(waits, locks, unlocks) ||
		slices.ContainsFunc(r.verbs[joins], func(part path) bool { return !slices.Contains(r.verbs[adds], part) })
}

// hasOwnLock reports whether the call takes a mutex that is the root, or one of its own fields.
func (r *root) hasOwnLock() bool { return slices.ContainsFunc(r.typesOf(guards), isPrimitive) }

// objectMode says how the call uses an object. It may also wait for something that is not known to be part of it.
func (r *root) objectMode(waitsElsewhere bool) AccessMode {
	mode := Reads
	if r.has(writes, doubts) {
		mode |= Writes
	}
	plain := func(t types.Type) bool { return !isPrimitive(t) }
	switch {
	case r.fields != nil && (r.blocks() || r.hasOwnLock()):
		return 0
	case r.fields != nil && mode == Reads && r.has(reads) && !slices.ContainsFunc(r.typesOf(reads), plain):
		return 0
	case waitsElsewhere || r.has(mayWait), r.fields == nil && (r.blocks() || r.has(guards, mayLock)):
		return mode | MayWait
	}
	return mode
}

// variableMode counts only the writes that were seen: a doubt would make every function that logs take turns.
func (r *root) variableMode(free bool) AccessMode {
	switch {
	case free:
		return 0
	case r.has(writes):
		return Reads | Writes
	}
	return Reads
}

func (r *root) access(mode AccessMode) Access {
	a := Access{Mode: mode | r.related, Shares: r.shares}
	if mode&Writes != 0 {
		a.Changes = append(r.typesOf(writes), r.typesOf(doubts)...)
	}
	return a
}

// isPrimitive reports whether t is a channel or a type of package sync or atomic, or points to or lists those.
func isPrimitive(t types.Type) bool {
	switch u := types.Unalias(t).(type) {
	case *types.Array, *types.Slice:
		return isPrimitive(elemOf(u))
	}
	_, isChannel := t.Underlying().(*types.Chan)
	name := nameOf(t)
	return isChannel || name != nil && name.Pkg() != nil && slices.Contains([]string{"sync", "sync/atomic"}, name.Pkg().Path())
}

package flow

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file has the parts of a Sharing that are about locks, failures and forks.

// hasMap reports whether a value of type t is or leads to a map, which Go does not let two goroutines race on.
func hasMap(t types.Type) bool {
	name := gotypes.NameOf(t)
	isThreadSafe := name != nil && name.Pkg() != nil && slices.Contains(threadSafe, name.Pkg().Path())
	if isThreadSafe && gotypes.IsStruct(gotypes.Pointee(t)) {
		return false
	}
	return gotypes.IsMap(t) || gotypes.LeadsTo(t, gotypes.IsMap)
}

// lockMode says what the call does with the root's mutexes, and with the maps that those may guard.
func (r *root) lockMode(locksElsewhere, mayWait bool) (mode facts.AccessMode) {
	if locksElsewhere || r.has(guards, locks, unlocks, mayLock) {
		mode |= facts.Locks
	}
	if r.has(leavesLocked) {
		mode |= facts.LeavesLock
	}
	if r.has(halfChanges) {
		mode |= facts.LeavesHalfChanged
	}
	if mayWait || !slices.ContainsFunc(r.typesOf(reads), hasMap) {
		return mode
	}
	if slices.ContainsFunc(r.typesOf(changes), hasMap) {
		mode |= facts.ChangesMap
	}
	return mode | facts.UsesMap
}

// unlockedMaps returns the value of [Sharing.Unlocked].
func (s *sharingEntry) unlockedMaps() (fields []int) {
	receiver := s.objects[0]
	mayBlock := func(r *root) bool { return r.blocks() || r.has(guards, mayLock, mayWait, joins, spawns, pauses) }
	if receiver.fields == nil || s.anyRoot(mayBlock) || slices.Contains(receiver.verbs[maybeWrites], 0) {
		return nil
	}
	for _, part := range receiver.verbs[reads] {
		if i := int(part) - 1; i >= 0 && i < receiver.fields.NumFields() && hasMap(receiver.typeOf(part)) {
			fields = append(fields, i)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// SettingName returns the name under which [facts.Settings] lists a package variable.
func SettingName(v *types.Var) string { return v.Pkg().Name() + "." + v.Name() }

// settings returns the variables that the call reads, changes and gives.
func (s *sharingEntry) settings() (found facts.Settings) {
	var results heap.Value
	for i := range s.sig.Results().Len() {
		if t := s.sig.Results().At(i).Type(); !gotypes.IsError(t) {
			results = results.Union(s.resultAt(i).Filter(isVariable))
		}
	}
	for v, r := range s.variables {
		name := SettingName(v)
		found.Reads = append(found.Reads, name)
		if r.has(changes) {
			found.Changes = append(found.Changes, name)
		}
		if slices.ContainsFunc(results, func(ref heap.Ref) bool { return s.locate(ref).root == r }) {
			found.Gives = append(found.Gives, name)
		}
	}
	found.ReadsAny = s.elsewhere.has(unread)
	slices.Sort(found.Reads)
	slices.Sort(found.Changes)
	slices.Sort(found.Gives)
	return found
}

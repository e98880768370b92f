package analyse

import (
	"cmp"
	"go/types"
	"maps"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Python's threads may share objects and package variables, so calls that would race take turns.
// pkg/internal/turns has the rules, and this file gives it the facts.

// A use is what one instance of a function does with a package variable, or with the objects in a parameter.
type use struct {
	*facts.Access // the union over all instances
	found         flow.Access
	own           types.Type // of the object, or the variable
	variable      string     // its name, if it is one
}

// share adds what one instance of a function does. inputs has the type of each of its Params, by Index.
func (fn *Function) share(inputs []types.Type, s flow.Sharing) {
	add := func(u use) {
		u.Mode = u.Mode | u.found.Mode
		fn.uses = append(fn.uses, u)
	}
	nameOf := func(v *types.Var) string { return v.Pkg().Path() + "." + v.Name() }
	byName := func(a, b *types.Var) int { return cmp.Compare(nameOf(a), nameOf(b)) }
	for _, v := range slices.SortedFunc(maps.Keys(s.Variables), byName) {
		if fn.Variables == nil {
			fn.Variables = map[string]*facts.Access{}
		}
		fn.Variables[nameOf(v)] = cmp.Or(fn.Variables[nameOf(v)], new(facts.Access))
		add(use{fn.Variables[nameOf(v)], s.Variables[v], v.Type(), nameOf(v)})
	}
	found := s.Params
	if fn.Class.HasHandles() {
		found = slices.Insert(slices.Clone(found), 0, s.Receiver)
	}
	for _, p := range fn.Params {
		// An interface that takes a tensor takes a Go object too.
		t := fn.typeOf(p)
		isStateful := t.Has(mapping.Callable) && found[p.Index].Mode&facts.Writes != 0
		if t.Has(mapping.Objects) || isStateful || t.Has(mapping.Header) && types.IsInterface(inputs[p.Index]) {
			add(use{&p.Access, found[p.Index], inputs[p.Index], ""})
		}
		if p.ContainerKept {
			add(use{&p.Access, flow.Access{Shares: []types.Type{t.of}}, t.of, ""})
		}
		if p.Written && t.Contains(mapping.Struct) {
			p.Access.Mode |= facts.Writes // the structs of a list are written back
		}
	}
	fn.resultsShare = append(fn.resultsShare, s.ResultsShare...)
	fn.SingleWordAccess = s.SingleWordAccess
	fn.changesReceiver = fn.Class.HasHandles() && (s.Receiver.Changes != nil || s.Receiver.Mode&facts.Locks != 0)
	fn.addSettings(s.Settings)
}

// shareAccessors says how a field of owner, or a variable if that is nil, is used by its accessors.
func (a *analyser) shareAccessors(get, set *Function, v *types.Var, owner types.Type) {
	getter, setter := a.program.Accessors(v.Type())
	for fn, s := range map[*Function]flow.Sharing{get: getter, set: setter} {
		if fn != nil && owner != nil {
			fn.share([]types.Type{owner, v.Type()}, s)
			if _, index, _ := types.LookupFieldOrMethod(owner, true, v.Pkg(), v.Name()); !s.SingleWordAccess {
				fn.Mutex = a.mutexFor(owner, index)
			}
		} else if fn != nil {
			s.Variables = map[*types.Var]flow.Access{v: s.Receiver}
			fn.share([]types.Type{v.Type()}, s)
		}
	}
}

// mutexFor returns the index of the mutex that guards the field with some index, or nil.
func (a *analyser) mutexFor(owner types.Type, field []int) []int {
	s, ok := gotypes.Pointee(owner).Underlying().(*types.Struct)
	if !ok || len(field) == 0 {
		return nil
	}
	if inner := a.mutexFor(s.Field(field[0]).Type(), field[1:]); inner != nil {
		return append([]int{field[0]}, inner...)
	}
	if mutex := a.program.MutexFor(s, s.Field(field[0])); mutex != nil {
		return []int{slices.Index(slices.Collect(s.Fields()), mutex)}
	}
	return nil
}

// lockForMethod has the call path lock a mutex for a method that does not lock it itself, if that one mutex guards all
// the maps that the method uses.
func (a *analyser) lockForMethod(fn *Function, s flow.Sharing) {
	isSequence := func(t *Type) bool { return t.Memory&mapping.Sequence != 0 }
	if !fn.Class.HasHandles() || fn.Closes || slices.ContainsFunc(fn.Instances[0].Results, isSequence) {
		return
	}
	for _, field := range s.Unlocked {
		mutex := a.mutexFor(fn.Class.of, []int{field})
		if mutex != nil && fn.Mutex != nil && !slices.Equal(mutex, fn.Mutex) {
			fn.Mutex = nil
			return
		} else if mutex != nil {
			fn.Mutex = mutex
		}
	}
}

// applyConcurrent carries out dlpackgo:concurrent.
func (fn *Function) applyConcurrent() {
	for _, u := range fn.uses {
		u.Mode &^= facts.Reads | facts.Writes | facts.MayWait | facts.UsesMap | facts.ChangesMap
	}
	fn.Mutex = nil
}

// completeAccesses completes the accesses of a whole module.
func completeAccesses(functions []*Function) {
	// A variable that is only ever read, or only ever locked safely, needs no turns.
	contested := map[string]bool{}
	for _, fn := range functions {
		for name, access := range fn.Variables {
			contested[name] = contested[name] || access.Mode&^(facts.Reads|facts.UsesMap|facts.Locks) != 0
		}
	}
	var bits typeBits
	var all []use
	for _, fn := range functions {
		maps.DeleteFunc(fn.Variables, func(name string, access *facts.Access) bool {
			return !contested[name] || access.Mode == 0
		})
		for _, u := range fn.uses {
			if u.variable == "" || fn.Variables[u.variable] != nil {
				u.Shares = u.Shares | bits.add(u.found.Shares)
				all = append(all, u)
			}
		}
		fn.ResultsShare = bits.add(fn.resultsShare)
	}
	for _, u := range all {
		if u.Mode&(facts.Reads|facts.Writes) != 0 {
			u.Reaches = bits.reachableFromFields(u.own)
			u.Within = bits.leadingTo(u.own)
			for _, t := range u.found.Changes {
				u.Changes |= bits.reachableFrom(t)
			}
		}
		if u.variable != "" {
			u.Reaches = u.Reaches | bits.reachableFrom(u.own)
			u.Within = 0 // nothing holds a variable
		}
	}
}

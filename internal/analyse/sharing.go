package analyse

import (
	"go/types"
	"maps"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

// Python's threads may share objects and package variables, so calls that would race take turns.
// pkg/pycall/sharing.go has the rules, and this file gives it the facts.

// An Access is what a function does with a package variable, or with the objects in a parameter.
type Access struct {
	Mode                             flow.AccessMode
	Shares, Changes, Reaches, Within uint64 // as pycall has them

	own   types.Type // of the object, or the variable
	found flow.Access
}

func (a *Access) add(own types.Type, found flow.Access) {
	a.own, a.Mode = own, a.Mode|found.Mode
	a.found.Changes, a.found.Shares = slices.Concat(a.found.Changes, found.Changes), slices.Concat(a.found.Shares, found.Shares)
}

// share adds what one instance of a function does. inputs has the type of each of its Params, by Index.
func (fn *Function) share(inputs []types.Type, s flow.Sharing) {
	found := s.Params
	if fn.Class != nil {
		found = slices.Insert(slices.Clone(found), 0, s.Receiver)
	}
	for _, p := range fn.Params {
		// An interface of gonum's or of package image takes a Go object too.
		t := fn.Instances[0].Params[p.Index]
		if t.Contains(Object, Struct, Any) || t.Contains(Gonum, Image) && types.IsInterface(inputs[p.Index]) {
			p.Access.add(inputs[p.Index], found[p.Index])
		}
		if p.Written && t.Contains(Struct) {
			p.Access.Mode |= flow.Writes // the structs of a list are written back
		}
	}
	for v, access := range s.Variables {
		name := v.Pkg().Path() + "." + v.Name()
		if fn.Variables == nil {
			fn.Variables = map[string]*Access{}
		}
		if fn.Variables[name] == nil {
			fn.Variables[name] = new(Access)
		}
		fn.Variables[name].add(v.Type(), access)
	}
	fn.common = append(fn.common, s.Common...)
	fn.Brief, fn.Parallel, fn.Delegates = s.Brief, fn.Parallel || s.Parallel, fn.Delegates || s.Delegates
}

// shareAccessors says how a field of owner, or a variable if that is nil, is used by its accessors.
func (a *analyser) shareAccessors(get, set *Function, v *types.Var, owner types.Type) {
	getter, setter := a.program.Accessors(v.Type())
	for fn, s := range map[*Function]flow.Sharing{get: getter, set: setter} {
		if fn != nil && owner != nil {
			fn.share([]types.Type{owner, v.Type()}, s)
		} else if fn != nil {
			s.Variables = map[*types.Var]flow.Access{v: s.Receiver}
			fn.share([]types.Type{v.Type()}, s)
		}
	}
}

// takeNoTurns carries out dlpackgo:concurrent.
func (fn *Function) takeNoTurns() {
	for _, p := range fn.Params {
		p.Access.Mode &^= flow.Reads | flow.Writes | flow.MayWait
	}
	for _, access := range fn.Variables {
		access.Mode &^= flow.Reads | flow.Writes
	}
}

// settleAccesses completes the accesses of a whole module.
func settleAccesses(functions []*Function) {
	// A variable that is only ever read needs no turns.
	contested := map[string]bool{}
	for _, fn := range functions {
		for name, access := range fn.Variables {
			contested[name] = contested[name] || access.Mode&^flow.Reads != 0
		}
	}
	var bits typeBits
	var all []*Access
	for _, fn := range functions {
		maps.DeleteFunc(fn.Variables, func(name string, access *Access) bool { return !contested[name] || access.Mode == 0 })
		first := len(all)
		for _, name := range slices.Sorted(maps.Keys(fn.Variables)) {
			all = append(all, fn.Variables[name])
		}
		for _, p := range fn.Params {
			all = append(all, &p.Access)
		}
		for _, access := range all[first:] {
			access.Shares = bits.add(access.found.Shares)
		}
		fn.Common = bits.add(fn.common)
	}
	for _, access := range all {
		if access.Mode&(flow.Reads|flow.Writes) == 0 {
			continue
		}
		access.Reaches, access.Within = bits.behind(access.own), bits.around(access.own)
		for _, t := range access.found.Changes {
			access.Changes |= bits.within(t)
		}
	}
	for _, fn := range functions {
		for _, access := range fn.Variables {
			access.Reaches, access.Within = access.Reaches|bits.within(access.own), 0 // nothing holds a variable
		}
	}
}

package program

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Flat reports whether values of type t hold nothing worth following. A
// uintptr may be an address, and a string may lie over an argument's bytes.
func (p *Index) Flat(t types.Type) bool {
	switch t := t.(type) {
	case *types.Basic:
		return t.Info()&(types.IsNumeric|types.IsBoolean) != 0 && t.Kind() != types.Uintptr
	case *types.Pointer, *types.Slice:
		return false // the commonest, and quicker to tell than to look up
	}
	return p.flatTypes.Get(t, func() bool {
		switch u := t.Underlying().(type) {
		case *types.Basic:
			return p.Flat(u)
		case *types.Tuple:
			return !gotypes.AnyOf(u, func(t types.Type) bool { return !p.Flat(t) })
		case *types.Array, *types.Struct:
			// A WaitGroup needs an identity, to match Done with Wait.
			return !gotypes.IsNamed(t, "sync", "WaitGroup") &&
				!slices.ContainsFunc(gotypes.PartsOf(t), func(t types.Type) bool { return !p.Flat(t) })
		}
		return false
	})
}

// TypeID numbers types so that identical ones agree.
func (p *Index) TypeID(t types.Type) int {
	return p.typesSeen.Get(t, func() int {
		p.typeIDsMu.Lock()
		defer p.typeIDsMu.Unlock()
		id, ok := p.typeIDs.At(t).(int)
		if !ok {
			id = p.typeIDs.Len() + 1
			p.typeIDs.Set(t, id)
		}
		return id
	})
}

// Synchronises reports whether a value of type t contains a WaitGroup.
func (p *Index) Synchronises(t types.Type) bool {
	return p.syncTypes.Get(t, func() bool {
		_, isArray := t.Underlying().(*types.Array)
		return gotypes.IsNamed(t, "sync", "WaitGroup") ||
			(isArray || gotypes.IsStruct(t)) && slices.ContainsFunc(gotypes.PartsOf(t), p.Synchronises)
	})
}

// Satisfies reports whether a value of dynamic type t may pass an assertion to want.
func (p *Index) Satisfies(t, want types.Type) bool {
	return p.assertions.Get([2]types.Type{t, want}, func() bool {
		iface, isInterface := want.Underlying().(*types.Interface)
		return gotypes.Open(t) || gotypes.Open(want) || types.Identical(t, want) ||
			isInterface && types.Implements(t, iface)
	})
}

// MethodOf returns the function behind a method of the concrete type recv, or nil.
func (p *Index) MethodOf(recv types.Type, method *types.Func) *ssa.Function {
	return p.methods.Get(methodKey{recv, method}, func() *ssa.Function {
		sel := p.SSA.MethodSets.MethodSet(recv).Lookup(method.Pkg(), method.Name())
		if sel == nil || sel.Obj().(*types.Func).Signature().Params().Len() != method.Signature().Params().Len() {
			return nil
		}
		return p.SSA.MethodValue(sel)
	})
}

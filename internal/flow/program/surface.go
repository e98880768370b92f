package program

import (
	"go/types"
	"iter"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// This file says what can cross between Python and the roots, as far as types tell.

// AcceptsCallable reports whether Python can hand the roots a func of this signature.
func (p *Index) AcceptsCallable(sig *types.Signature) bool { return matchesAny(p.surface().funcs, sig) }

// GivesFunc reports whether Python can get a func of type t from Go, and so pass one that is not its own.
func (p *Index) GivesFunc(t types.Type) bool {
	return matchesAny(p.surface().given, t.Underlying().(*types.Signature))
}

func matchesAny(all []*types.Signature, sig *types.Signature) bool {
	return slices.ContainsFunc(all, func(other *types.Signature) bool { return mayMatch(other, sig) })
}

// ConcreteTypes returns the roots' slices, arrays and maps, or pointers to them, that implement an interface. Python
// has those as plain values, whose memory is an argument's.
func (p *Index) ConcreteTypes(t types.Type) []types.Type {
	if mapping.Of(t) != mapping.Interface {
		return nil
	}
	return p.forms.Get(t, func() (found []types.Type) {
		for _, form := range p.surface().containers {
			if !p.Satisfies(form, t) {
				form = types.NewPointer(form)
			}
			if p.Satisfies(form, t) {
				found = append(found, form)
			}
		}
		return found
	})
}

// A surface has the types that the roots' exported names lead to, through parameters, results, elements, and
// exported fields and methods, whichever package declares those.
type surface struct {
	*Index
	seen         map[[2]int]bool
	funcs, given []*types.Signature
	containers   []types.Type // that the roots declare
}

// The ways in which a value may cross.
const (
	toGo = 1 << iota
	toPython
	bothWays = toGo | toPython
)

func (p *Index) findSurface() *surface {
	s := &surface{Index: p, seen: map[[2]int]bool{}}
	for obj := range p.Declared {
		if !obj.Exported() {
			continue
		}
		switch obj := obj.(type) {
		case *types.Func:
			s.visitSignature(obj.Signature(), toGo, toPython)
		case *types.TypeName:
			s.visit(obj.Type(), toGo)
			m := mapping.Of(obj.Type())
			if m != nil && m.Base != "" && m.Memory != mapping.Value && !obj.IsAlias() && !gotypes.Open(obj.Type()) {
				s.containers = append(s.containers, obj.Type())
			}
		default:
			s.visit(obj.Type(), bothWays)
		}
	}
	return s
}

func (s *surface) visitSignature(sig *types.Signature, params, results int) {
	for v := range sig.Params().Variables() {
		s.visit(v.Type(), params)
	}
	for v := range sig.Results().Variables() {
		s.visit(v.Type(), results)
	}
}

func (s *surface) visitMethods(methods iter.Seq[*types.Func], params, results int) {
	for method := range methods {
		if method.Exported() {
			s.visitSignature(method.Signature(), params, results)
		}
	}
}

func (s *surface) visit(t types.Type, ways int) {
	if s.seen[[2]int{s.TypeID(t), ways}] {
		return
	}
	s.seen[[2]int{s.TypeID(t), ways}] = true
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if gotypes.Open(named) {
			named = named.Origin() // each instance's methods would mention new ones
			t = named
		}
		if !s.seen[[2]int{s.TypeID(named)}] {
			s.seen[[2]int{s.TypeID(named)}] = true
			s.visitMethods(named.Methods(), toGo, toPython)
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Signature:
		if mapping.MemoryOf(u) == mapping.Sequence { // what it yields goes the same way
			s.visitSignature(u.Params().At(0).Type().(*types.Signature), ways, 0)
			return
		}
		s.funcs = append(s.funcs, u)
		if ways&toPython != 0 {
			s.given = append(s.given, u)
		}
		s.visitSignature(u, ways&toGo<<1|ways&toPython>>1, ways)
	case *types.Interface:
		s.visitMethods(u.Methods(), bothWays, bothWays)
	case *types.Struct:
		for v := range u.Fields() {
			if v.Exported() || v.Embedded() {
				s.visit(v.Type(), bothWays)
			}
		}
	default:
		for _, part := range gotypes.PartsOf(t) {
			s.visit(part, ways)
		}
	}
}

package flow

import (
	"go/types"
	"slices"
)

const (
	dlpackPath = "github.com/dlpackgo/dlpackgo/pkg/dlpack"
	matPath    = "gonum.org/v1/gonum/mat"
)

// numbers is a set of basic kinds, one bit each.
type numbers uint32

const (
	anyNumber = ^numbers(0)
	// byMethods is no kind, but says that methods which are not read were called on shared interface values.
	byMethods numbers = 1 << 31
)

// numbersIn returns the kinds of element that a store of type t could change.
func numbersIn(t types.Type) numbers {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Info()&(types.IsNumeric|types.IsBoolean) != 0 {
			return 1 << t.Kind()
		}
	case *types.Array:
		return numbersIn(t.Elem())
	}
	return 0
}

// flat reports whether values of type t hold nothing worth following. A
// uintptr may be an address, and a string may lie over an argument's bytes.
func (p *Program) flat(t types.Type) bool {
	if b, ok := t.(*types.Basic); ok {
		return b.Info()&(types.IsNumeric|types.IsBoolean) != 0 && b.Kind() != types.Uintptr
	}
	flat, ok := p.flatTypes[t]
	if ok {
		return flat
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		flat = p.flat(u)
	case *types.Array:
		flat = p.flat(u.Elem())
	case *types.Tuple:
		flat = p.allFlat(slices.Collect(u.Variables()))
	case *types.Struct:
		// A WaitGroup needs an identity, to match Done with Wait.
		flat = !isNamed(t, "sync", "WaitGroup") && p.allFlat(slices.Collect(u.Fields()))
	}
	p.flatTypes[t] = flat
	return flat
}

func (p *Program) allFlat(vars []*types.Var) bool {
	return !slices.ContainsFunc(vars, func(v *types.Var) bool { return !p.flat(v.Type()) })
}

// typeID numbers types so that identical ones agree.
func (p *Program) typeID(t types.Type) int {
	id, ok := p.typeIDs.At(t).(int)
	if !ok {
		id = p.typeIDs.Len() + 1
		p.typeIDs.Set(t, id)
	}
	return id
}

// nameOf returns the declaration of t, or of what it points to, or nil.
func nameOf(t types.Type) *types.TypeName {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

func isNamed(t types.Type, pkg string, names ...string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == pkg && slices.Contains(names, named.Obj().Name())
}

func isString(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&types.IsString != 0
}

func isError(t types.Type) bool { return types.Identical(t, errorType) }

var errorType = types.Universe.Lookup("error").Type()

// elemOf returns the element type of a pointer, slice, array, map or channel.
// For anything else, such as a type parameter, it returns t.
func elemOf(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return t
}

// open reports whether t mentions a type parameter, and so stands for many types.
func open(t types.Type) bool {
	anyOpen := func(vars []*types.Var) bool {
		return slices.ContainsFunc(vars, func(v *types.Var) bool { return open(v.Type()) })
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return t.TypeParams().Len() > t.TypeArgs().Len() || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), open)
	case *types.Map:
		return open(t.Key()) || open(t.Elem())
	case interface{ Elem() types.Type }:
		return open(t.Elem())
	case *types.Struct:
		return anyOpen(slices.Collect(t.Fields()))
	case *types.Tuple:
		return anyOpen(slices.Collect(t.Variables()))
	case *types.Signature:
		return open(t.Params()) || open(t.Results())
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return open(m.Type()) })
	}
	return false
}

// leadsTo reports whether a value of type t can have, at any depth, a field or an element of some kind.
func leadsTo(t types.Type, kind func(types.Type) bool) bool {
	seen := map[types.Type]bool{t: true}
	for queue := []types.Type{t}; len(queue) > 0; queue = queue[1:] {
		for _, part := range partsOf(queue[0]) {
			if kind(part) {
				return true
			}
			if !seen[part] {
				seen[part], queue = true, append(queue, part)
			}
		}
	}
	return false
}

// partsOf returns the types of the fields, keys or elements of t, or of what it points to.
func partsOf(t types.Type) (parts []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for v := range u.Fields() {
			parts = append(parts, v.Type())
		}
	case *types.Map:
		return []types.Type{u.Key(), u.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{u.Elem()}
	}
	return parts
}

// isCode reports whether t is a func or an interface.
func isCode(t types.Type) bool {
	_, isFunc := t.Underlying().(*types.Signature)
	return isFunc || types.IsInterface(t)
}

// inputsOf returns the receiver, if there is one, and the parameters.
func inputsOf(sig *types.Signature) []*types.Var {
	vars := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		vars = slices.Insert(vars, 0, sig.Recv())
	}
	return vars
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// isWord reports whether t is a number that is loaded and stored whole, even in a race.
func isWord(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat) != 0
}

// hasReferences reports whether two copies of a value can reach the same changeable memory.
func hasReferences(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer || u.Kind() == types.Uintptr
	case *types.Array, *types.Struct:
		return slices.ContainsFunc(partsOf(u), hasReferences)
	}
	return true
}

// Package gotypes answers questions about Go types that go/types leaves to its users. It knows nothing of Python.
package gotypes

import (
	"go/types"
	"slices"
)

// Pointee returns what t points to. For a defined pointer type, or any other, it returns t.
func Pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// NameOf returns the declaration of t, or of what it points to, or nil.
func NameOf(t types.Type) *types.TypeName {
	if named, ok := types.Unalias(Pointee(t)).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// IsNamed reports whether t is the type that the package with path pkg declares under one of names.
func IsNamed(t types.Type, pkg string, names ...string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == pkg &&
		slices.Contains(names, named.Obj().Name())
}

// IsString reports whether t is string, or defined from it.
func IsString(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&types.IsString != 0
}

// IsError reports whether t is error itself.
func IsError(t types.Type) bool { return types.Identical(t, ErrorType) }

// ErrorType is the predeclared error.
var ErrorType = types.Universe.Lookup("error").Type()

// ElemOf returns the element type of a pointer, slice, array, map or channel.
// For anything else, such as a type parameter, it returns t.
func ElemOf(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return t
}

// Open reports whether t mentions a type parameter, and so stands for many types.
func Open(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return t.TypeParams().Len() > t.TypeArgs().Len() ||
			slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), Open)
	case *types.Struct, interface{ Elem() types.Type }:
		return slices.ContainsFunc(PartsOf(t), Open)
	case *types.Signature:
		return AnyOf(t.Params(), Open) || AnyOf(t.Results(), Open)
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return Open(m.Type()) })
	}
	return false
}

// AnyOf reports whether some parameter or result is of a kind.
func AnyOf(list *types.Tuple, kind func(types.Type) bool) bool {
	return slices.ContainsFunc(slices.Collect(list.Variables()), func(v *types.Var) bool { return kind(v.Type()) })
}

// LeadsTo reports whether a value of type t can have, at any depth, a field or an element of some kind.
func LeadsTo(t types.Type, kind func(types.Type) bool) bool {
	seen := map[types.Type]bool{t: true}
	for queue := []types.Type{t}; len(queue) > 0; queue = queue[1:] {
		for _, part := range PartsOf(queue[0]) {
			if kind(part) {
				return true
			}
			if !seen[part] {
				seen[part] = true
				queue = append(queue, part)
			}
		}
	}
	return false
}

// PartsOf returns the types of the fields, keys or elements of t, or of what it points to.
func PartsOf(t types.Type) (parts []types.Type) {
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

// IsCode reports whether t is a func or an interface.
func IsCode(t types.Type) bool {
	_, isFunc := t.Underlying().(*types.Signature)
	return isFunc || types.IsInterface(t)
}

// InputsOf returns the receiver, if there is one, and the parameters.
func InputsOf(sig *types.Signature) []*types.Var {
	vars := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		vars = slices.Insert(vars, 0, sig.Recv())
	}
	return vars
}

// IsStruct reports whether t is a struct, named or not.
func IsStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// IsMap reports whether t is a map, named or not.
func IsMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// IsChannel reports whether t is a channel, named or not.
func IsChannel(t types.Type) bool {
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// IsWord reports whether t is a number that is loaded and stored whole, even in a race.
func IsWord(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat) != 0
}

// HasReferences reports whether two copies of a value can reach the same changeable memory.
func HasReferences(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer || u.Kind() == types.Uintptr
	case *types.Array, *types.Struct:
		return slices.ContainsFunc(PartsOf(u), HasReferences)
	}
	return true
}

// HasMethod reports whether t has an exported method of that name.
func HasMethod(t types.Type, name string) bool {
	found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
	_, isMethod := found.(*types.Func)
	return isMethod
}

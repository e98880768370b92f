package program

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Go does not declare what a mutex guards. A field is taken to be guarded by a mutex of the same struct if some
// function locks that and mentions the field, itself or through the functions of its package that it calls.

// MutexFor returns the field of a struct that guards another, or nil.
func (p *Index) MutexFor(s *types.Struct, field *types.Var) *types.Var {
	pkg := p.ByTypes[field.Pkg()]
	if pkg == nil || isMutex(field.Type()) {
		return nil
	}
	var found *types.Var
	for candidate := range s.Fields() {
		if !isMutex(candidate.Type()) {
			continue
		}
		guarded := p.guarded.Get(pkg, func() mentions { return findGuarded(pkg) })
		if !guarded[candidate.Origin()][field.Origin()] {
			continue
		}
		// Of several, it is by custom the nearest above it.
		if found == nil || candidate.Pos() < field.Pos() {
			found = candidate
		}
	}
	return found
}

func isMutex(t types.Type) bool {
	return gotypes.IsNamed(gotypes.Pointee(t), "sync", "Mutex", "RWMutex")
}

// mentions has the fields and functions that occur in each function, or under each mutex.
type mentions map[types.Object]map[types.Object]bool

func findGuarded(pkg *packages.Package) mentions {
	inFunction := mentions{}
	locked := map[types.Object][]*types.Var{}
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				obj := pkg.TypesInfo.Defs[fn.Name]
				inFunction[obj], locked[obj] = scanFunction(pkg.TypesInfo, fn)
			}
		}
	}
	guarded := mentions{}
	for fn, mutexes := range locked {
		for _, mutex := range mutexes {
			if guarded[mutex] == nil {
				guarded[mutex] = map[types.Object]bool{}
			}
			inFunction.addAll(fn, guarded[mutex])
		}
	}
	return guarded
}

// addAll adds what a function mentions to a set, and what the functions among that do.
func (m mentions) addAll(fn types.Object, set map[types.Object]bool) {
	for obj := range m[fn] {
		if !set[obj] {
			set[obj] = true
			m.addAll(obj, set)
		}
	}
}

// scanFunction returns what a function mentions, and the fields that it locks.
func scanFunction(info *types.Info, fn *ast.FuncDecl) (mentioned map[types.Object]bool, locked []*types.Var) {
	mentioned = map[types.Object]bool{}
	for node := range ast.Preorder(fn) {
		if name, ok := node.(*ast.Ident); ok {
			switch obj := info.Uses[name].(type) {
			case *types.Func:
				mentioned[obj.Origin()] = true
			case *types.Var:
				mentioned[obj.Origin()] = true
			}
		}
		selector, ok := node.(*ast.SelectorExpr)
		if ok && slices.Contains([]string{"Lock", "RLock"}, selector.Sel.Name) {
			if field := lockedField(info, selector); field != nil && isMutex(field.Type()) {
				locked = append(locked, field.Origin())
			}
		}
	}
	return mentioned, locked
}

// lockedField returns the field whose method a selector is, written or embedded. It returns nil if it is no field's.
func lockedField(info *types.Info, method *ast.SelectorExpr) (field *types.Var) {
	selection := info.Selections[method]
	if selection == nil {
		return nil
	}
	if named, ok := ast.Unparen(method.X).(*ast.SelectorExpr); ok {
		field, _ = info.Uses[named.Sel].(*types.Var)
	}
	t := selection.Recv()
	path := selection.Index()
	for _, i := range path[:len(path)-1] {
		s, ok := gotypes.Pointee(t).Underlying().(*types.Struct)
		if !ok {
			return nil
		}
		field = s.Field(i)
		t = field.Type()
	}
	return field
}

package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// Code under contract calls the methods of what it is given. This file makes those calls for it.

// callHook calls a method on behalf of a contract. Its error may come out wrapped, and
// its panic may be recovered, as package fmt does.
func (f *frame) callHook(c *call, inner call) {
	result := f.callBack(c, inner)
	n := inner.sig.Results().Len()
	if n > 0 && gotypes.IsError(inner.sig.Results().At(n-1).Type()) {
		why := &heap.Reason{What: "in an error that is returned to code that is not followed", At: c.site}
		f.Keep(result.Part(resultPath(n-1, n)), why)
	}
	f.Keep(c.trace.Stranded, &heap.Reason{What: skippedWait, At: c.site})
}

// callIO calls the one method of io.Reader or io.Writer on target.
func (f *frame) callIO(c *call, name string, target, buffer heap.Value) {
	// A stream that a contract made holds the streams attached to it.
	wrappers := target.Filter(func(r heap.Ref) bool { return f.Is(r, heap.Cell) || f.Is(r, heap.Lasting) })
	target = target.Union(f.Load(wrappers))
	// A stream may also seem to wrap itself.
	outer := f.streams
	target = target.Filter(func(r heap.Ref) bool { return !outer.Has(r) })
	if len(target) == 0 {
		return
	}
	f.streams = outer.Union(target)
	defer func() { f.streams = outer }()
	iface := mapping.Lookup("io."+name, f.Imported)
	method := iface.Underlying().(*types.Interface).Method(0)
	args := []heap.Value{buffer}
	f.callHook(c, call{sig: method.Signature(), method: method, iface: iface, target: target, args: args})
}

// A hookWalk goes through a value as package reflect would, and calls the hooks that it meets.
type hookWalk struct {
	*frame
	outer *call
	names []string
	seen  map[typedRef]bool
}

type typedRef struct {
	heap.Ref
	typ int
}

// callHooks calls the named methods of everything that v, of type t, leads to.
func (f *frame) callHooks(c *call, v heap.Value, t types.Type, names []string) {
	w := hookWalk{f, c, names, map[typedRef]bool{}}
	w.copyOf(v, t)
	for _, r := range f.Reach(v) {
		if f.Is(r, heap.Box) {
			w.copyOf(f.Objects[r.Obj].Contents, f.Objects[r.Obj].Typ)
		} else if f.Lasts(r) {
			f.noteUnreadCode(c, byMethods)
		}
	}
}

func (w *hookWalk) copyOf(v heap.Value, t types.Type) {
	if !types.IsInterface(t) && (len(v) > 0 || gotypes.NameOf(t) != nil && w.Own(gotypes.NameOf(t).Pkg())) {
		w.at(w.Alloc(heap.Object{Origin: w.Origin(w.outer.site, -w.TypeID(t))}, v), t)
	}
}

// at visits the value of type t that addr points to.
func (w *hookWalk) at(addr heap.Value, t types.Type) {
	addr = addr.LocalPart().Filter(func(r heap.Ref) bool {
		key := typedRef{r, w.TypeID(t)}
		novel := !w.seen[key]
		w.seen[key] = true
		return novel
	})
	if len(addr) == 0 {
		return
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && !w.Standard(named.Obj().Pkg()) {
		for _, hook := range w.hooks(t, w.names) {
			args := append([]heap.Value{addr}, w.unknownArgs(hook.Signature)...)
			w.callHook(w.outer, call{sig: hook.Signature, static: hook, args: args})
		}
	}
	if len(w.BorrowedPart(addr)) == 0 && len(w.Load(addr)) == 0 {
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i := range u.NumFields() {
			w.at(addr.Offset(heap.Field(i)), u.Field(i).Type())
		}
	case *types.Array:
		w.at(addr, u.Elem())
	case *types.Map:
		w.at(w.Load(addr).Offset(heap.MapKey), u.Key())
		w.at(w.Load(addr).Offset(heap.MapValue), u.Elem())
	case *types.Pointer, *types.Slice:
		w.at(w.Load(addr), gotypes.ElemOf(t))
	}
}

// decode passes data to the hooks of every type outside the standard library.
func (f *frame) decode(c *call, data heap.Value) {
	if len(f.BorrowedPart(data)) == 0 {
		return
	}
	for _, pkg := range f.Packages {
		if f.Standard(pkg.Types) {
			continue
		}
		for _, t := range f.DeclarationsOf(pkg).Types {
			for _, hook := range f.hooks(t, contract.DecodeHooks) {
				if hook.Signature.Params().Len() == 1 {
					f.callHook(c, call{sig: hook.Signature, static: hook, args: []heap.Value{heap.Unknown, data}})
				}
			}
		}
	}
}

// hooks returns those of the named methods that *t has, and that are read.
func (p *Program) hooks(t types.Type, names []string) []*ssa.Function {
	var fns []*ssa.Function
	for _, name := range names {
		obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		method, ok := obj.(*types.Func)
		if !ok {
			continue
		}
		fn := p.SSA.FuncValue(method.Origin())
		if !gotypes.Open(t) {
			fn = p.MethodOf(types.NewPointer(t), method)
		}
		if fn != nil && p.treatmentOf(fn).contract == nil {
			fns = append(fns, fn)
		}
	}
	return fns
}

// mayBeUsers reports whether the interface value v, of type t, may hold a type from outside the standard library.
func (f *frame) mayBeUsers(v heap.Value, t types.Type) bool {
	method := t.Underlying().(*types.Interface).Method(0)
	return slices.ContainsFunc(v, func(r heap.Ref) bool {
		if f.Is(r, heap.Box) {
			name := gotypes.NameOf(f.Objects[r.Obj].Typ)
			return name == nil || !f.Standard(name.Pkg())
		}
		return len(f.UsersMethods(t, method)) > 0
	})
}

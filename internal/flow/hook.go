package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Code under contract calls the methods of what it is given. This file makes those calls for it.

// hookNames lists the methods, other than Read and Write, that come with a usage.
var hookNames = []struct {
	usage
	names []string
}{
	{encoded, []string{
		"String", "GoString", "Error", "Format", "LogValue", "IsZero", "AppendText", "AppendBinary",
		"MarshalJSON", "MarshalText", "MarshalBinary", "MarshalXML", "MarshalXMLAttr", "GobEncode",
	}},
	{filled, []string{"Scan", "UnmarshalJSON", "UnmarshalText", "UnmarshalBinary", "UnmarshalXML", "UnmarshalXMLAttr", "GobDecode"}},
	{reader, []string{"ReadByte", "ReadRune", "UnreadRune", "WriteTo"}},
	{writer, []string{"WriteByte", "Flush", "ReadFrom"}},
	{locked, []string{"Lock", "Unlock"}},
}

// decodeHooks are given the very bytes that are being decoded.
var decodeHooks = []string{"UnmarshalJSON", "UnmarshalText"}

// callHook calls a method on behalf of a contract. Its error may come out wrapped, and
// its panic may be recovered, as package fmt does.
func (f *frame) callHook(c *call, inner call) {
	result, n := f.callBack(c, inner), inner.sig.Results().Len()
	if n > 0 && isError(inner.sig.Results().At(n-1).Type()) {
		f.keep(result.part(resultPath(n-1, n)), &reason{what: "in an error that is returned to code that is not followed", at: c.site})
	}
	f.keep(c.trace.stranded, &reason{what: skippedWait, at: c.site})
}

// callIO calls the one method of io.Reader or io.Writer on target.
func (f *frame) callIO(c *call, name string, target, buffer value) {
	// A stream that a contract made holds the streams attached to it.
	target = target.union(f.load(target.filter(func(r ref) bool { return f.is(r, cell) || f.is(r, lasting) })))
	// A stream may also seem to wrap itself.
	outer := f.streams
	if target = target.filter(func(r ref) bool { return !outer.has(r) }); len(target) == 0 {
		return
	}
	f.streams = outer.union(target)
	defer func() { f.streams = outer }()
	iface := f.lookupType("io", name)
	method := iface.Underlying().(*types.Interface).Method(0)
	f.callHook(c, call{sig: method.Signature(), method: method, iface: iface, target: target, args: []value{buffer}})
}

// A hookWalk goes through a value as package reflect would, and calls the hooks that it meets.
type hookWalk struct {
	*frame
	outer *call
	names []string
	seen  map[typedRef]bool
}

type typedRef struct {
	ref
	typ int
}

// callHooks calls the named methods of everything that v, of type t, leads to.
func (f *frame) callHooks(c *call, v value, t types.Type, names []string) {
	w := hookWalk{f, c, names, map[typedRef]bool{}}
	w.copyOf(v, t)
	for _, r := range f.reach(v) {
		if f.is(r, box) {
			w.copyOf(f.objects[r.obj].contents, f.objects[r.obj].typ)
		} else if f.lasts(r) {
			f.unseen(c, byMethods)
		}
	}
}

func (w *hookWalk) copyOf(v value, t types.Type) {
	if !types.IsInterface(t) && (len(v) > 0 || nameOf(t) != nil && w.own(nameOf(t).Pkg())) {
		w.at(w.alloc(object{origin: origin{site: w.outer.site, role: -w.typeID(t)}}, v), t)
	}
}

// at visits the value of type t that addr points to.
func (w *hookWalk) at(addr value, t types.Type) {
	addr = addr.localPart().filter(func(r ref) bool {
		key := typedRef{r, w.typeID(t)}
		novel := !w.seen[key]
		w.seen[key] = true
		return novel
	})
	if len(addr) == 0 {
		return
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && !w.standard(named.Obj().Pkg()) {
		for _, hook := range w.hooks(t, w.names) {
			w.callHook(w.outer, call{sig: hook.Signature, static: hook, args: append([]value{addr}, w.unknownArgs(hook.Signature)...)})
		}
	}
	if len(w.borrowedPart(addr)) == 0 && len(w.load(addr)) == 0 {
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i := range u.NumFields() {
			w.at(addr.offset(field(i)), u.Field(i).Type())
		}
	case *types.Array:
		w.at(addr, u.Elem())
	case *types.Map:
		w.at(w.load(addr).offset(mapKey), u.Key())
		w.at(w.load(addr).offset(mapValue), u.Elem())
	case *types.Pointer, *types.Slice:
		w.at(w.load(addr), elemOf(t))
	}
}

// decode passes data to the hooks of every type outside the standard library.
func (f *frame) decode(c *call, data value) {
	if len(f.borrowedPart(data)) == 0 {
		return
	}
	for _, pkg := range f.packages {
		if f.standard(pkg.Types) {
			continue
		}
		for _, t := range f.declarationsOf(pkg).types {
			for _, hook := range f.hooks(t, decodeHooks) {
				if hook.Signature.Params().Len() == 1 {
					f.callHook(c, call{sig: hook.Signature, static: hook, args: []value{unknown, data}})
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
		fn := p.ssa.FuncValue(method.Origin())
		if !open(t) {
			fn = p.methodOf(types.NewPointer(t), method)
		}
		if fn != nil && p.treatmentOf(fn).contract == nil {
			fns = append(fns, fn)
		}
	}
	return fns
}

// mayBeUsers reports whether the interface value v, of type t, may hold a type from outside the standard library.
func (f *frame) mayBeUsers(v value, t types.Type) bool {
	method := t.Underlying().(*types.Interface).Method(0)
	return slices.ContainsFunc(v, func(r ref) bool {
		if f.is(r, box) {
			name := nameOf(f.objects[r.obj].typ)
			return name == nil || !f.standard(name.Pkg())
		}
		return len(f.usersMethods(t, method)) > 0
	})
}

// usersMethods returns the given method of each type outside the standard library that implements iface.
func (p *Program) usersMethods(iface types.Type, method *types.Func) (fns []*ssa.Function) {
	for _, pkg := range p.packages {
		if !p.standard(pkg.Types) {
			fns = append(fns, p.implementers(pkg, iface, method)...)
		}
	}
	return fns
}

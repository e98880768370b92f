package flow

import (
	"go/types"
	"slices"
)

// An argument is what Python passes for one parameter.
type argument struct {
	value    value
	objects  value // everything made for it, headers included
	elements value // the part of that which is freed after the call
}

// The dynamic types that stand behind an interface of the same package.
var matrixTypes = map[string][]string{
	matPath: {"Dense", "VecDense", "SymDense"},
	"image": append([]string{"Gray", "NRGBA", "RGBA"}, deepImages...),
}

var deepImages = []string{"Gray16", "NRGBA64", "RGBA64", "Alpha16"}

// Interfaces that take a tensor.
var matrixInterfaces = map[string][]string{
	matPath:      {"Matrix", "Vector", "Symmetric"},
	"image":      {"Image"},
	"image/draw": {"Image"},
}

// A class says how Python supplies a value of some type.
type class int

const (
	goValue class = iota // Go's own memory, or a copy
	elementSlice
	container // a slice, array or map of something else
	view
	tensorHandle
	matrixPointer
	matrixInterface
	function
)

func (p *Program) classOf(t types.Type) class {
	switch u := t.Underlying().(type) {
	case *types.Slice:
		if b, ok := u.Elem().Underlying().(*types.Basic); ok && numbersIn(b) != 0 {
			return elementSlice
		}
		return container
	case *types.Map, *types.Array:
		return container
	case *types.Signature:
		return function
	case *types.Struct:
		if u.NumFields() > 0 && u.Field(0).Pkg().Path() == dlpackPath && p.isView(t) {
			return view
		}
	case *types.Pointer:
		if p.like(u.Elem(), map[string][]string{dlpackPath: {"Tensor"}}) {
			return tensorHandle
		}
		if p.like(u.Elem(), matrixTypes) {
			return matrixPointer
		}
	case *types.Interface:
		if p.like(t, matrixInterfaces) {
			return matrixInterface
		}
	}
	return goValue
}

// isView recognises View, MutView and types defined as one, by the field that they start with.
func (p *Program) isView(t types.Type) bool {
	first := t.Underlying().(*types.Struct).Field(0).Origin()
	return slices.ContainsFunc([]string{"View", "MutView"}, func(name string) bool {
		return p.lookupType(dlpackPath, name).Underlying().(*types.Struct).Field(0) == first
	})
}

// like reports whether t is, or is defined as, one of the named types.
func (p *Program) like(t types.Type, names map[string][]string) bool {
	for path, list := range names {
		for _, name := range list {
			if known := p.lookupType(path, name); known != nil && types.Identical(t.Underlying(), known.Underlying()) {
				return true
			}
		}
	}
	return false
}

// lookupType returns a type by name, or nil if the program does not have it.
func (p *Program) lookupType(path, name string) types.Type {
	if pkg := p.ssa.ImportedPackage(path); pkg != nil && pkg.Type(name) != nil {
		return pkg.Type(name).Type()
	}
	return nil
}

// leafClass returns the class of what nested containers finally hold.
func (p *Program) leafClass(t types.Type) (class, types.Type) {
	for depth := 0; p.classOf(t) == container && depth < maxNesting; depth++ {
		t = elemOf(t)
	}
	return p.classOf(t), t
}

// maxNesting ends the descent into a type such as `type Tree []Tree`.
const maxNesting = 16

func (c class) isTensor() bool { return c != goValue && c != container && c != function }

// convertedClass is classOf, but a type that is only defined as a view, a matrix or an image is a Go value.
// So is an image of 16 bits.
func (p *Program) convertedClass(t types.Type) class {
	c := p.classOf(t)
	if !c.isTensor() || c == elementSlice {
		return c
	}
	if isNamed(elemOf(t), "image", deepImages...) {
		return goValue
	}
	if name := nameOf(t); name != nil && (name.Pkg().Path() == dlpackPath || matrixInterfaces[name.Pkg().Path()] != nil) {
		return c
	}
	return goValue
}

// crossesByValue reports whether Python gets the contents of a value of type t, not a handle on it.
func (p *Program) crossesByValue(t types.Type) bool {
	_, leaf := p.leafClass(t)
	return p.convertedClass(leaf).isTensor() || p.flat(leaf) || isString(leaf)
}

// fields returns what the fields of a struct that Python passes point to.
func (a *analysis) fields() value {
	if a.mode == freshness {
		return pointerTo(fixed)
	}
	return unknown
}

// newArgument makes the objects behind a parameter. id tells it from other parameters.
func (f *frame) newArgument(id any, t types.Type) argument {
	b := argumentBuilder{frame: f, id: id}
	v := b.build(t, 0)
	return argument{value: v, objects: b.made, elements: f.borrowedPart(b.made)}
}

type argumentBuilder struct {
	*frame
	id   any
	made value
}

func (b *argumentBuilder) object(o object, contents value) value {
	o.origin = origin{site: b.id, role: len(b.made)}
	v := b.alloc(o, contents)
	b.made = b.made.union(v)
	return v
}

func (b *argumentBuilder) build(t types.Type, depth int) value {
	switch b.classOf(t) {
	case elementSlice, view:
		return b.object(object{kind: foreign}, nil)
	case tensorHandle:
		elements, owning := b.object(object{kind: foreign}, nil), b.object(object{kind: retained}, nil)
		return b.object(object{kind: tensor}, elements.under(tensorElements).union(owning.under(tensorRetained)))
	case matrixPointer:
		return b.header(elemOf(t), b.object(object{kind: foreign}, nil)).union(b.lookalike(t))
	case matrixInterface:
		return b.dynamicValues(t).union(b.lookalike(t))
	case function:
		return b.object(object{kind: callable}, nil)
	case container:
		if depth == maxNesting {
			return unknown
		}
		entries := b.build(elemOf(t), depth+1)
		switch u := t.Underlying().(type) {
		case *types.Array:
			return entries
		case *types.Map:
			entries = entries.under(mapValue).union(b.build(u.Key(), depth+1).under(mapKey))
		}
		if !b.crossesByValue(t) && len(entries.localPart()) == 0 {
			return b.object(object{kind: lasting}, unknown)
		}
		return b.object(object{}, entries)
	}
	if _, ok := t.Underlying().(*types.Pointer); ok && depth == 0 {
		return b.alloc(object{kind: lasting, origin: origin{site: b.id}, syncs: b.synchronises(elemOf(t))}, b.fields())
	}
	if b.flat(t) || isString(t) {
		return nil
	}
	if _, ok := t.Underlying().(*types.Struct); ok && depth == 0 {
		return b.fields()
	}
	return unknown
}

// lookalike returns unknown for a type that is only shaped like a matrix or an
// image, since Python may pass a Go object for it.
func (p *Program) lookalike(t types.Type) value {
	if p.convertedClass(t) != goValue {
		return nil
	}
	return unknown
}

// header returns a pointer to a struct of type t whose slices lie over elements.
func (b *argumentBuilder) header(t types.Type, elements value) value {
	var slicesIn func(t types.Type) value
	slicesIn = func(t types.Type) value {
		var v value
		switch u := t.Underlying().(type) {
		case *types.Slice:
			return elements
		case *types.Struct:
			for i := range u.NumFields() {
				v = v.union(slicesIn(u.Field(i).Type()).under(field(i)))
			}
		}
		return v
	}
	return b.object(object{}, slicesIn(t))
}

// dynamicValues returns every form that a tensor can take behind the interface t.
func (b *argumentBuilder) dynamicValues(t types.Type) value {
	elements := b.object(object{kind: foreign}, nil)
	var all value
	offer := func(dynamic types.Type, contents func() value) value {
		if dynamic == nil || !b.satisfies(dynamic, t) {
			return nil
		}
		boxed := b.object(object{kind: box, typ: dynamic}, contents())
		all = all.union(boxed)
		return boxed
	}
	for _, path := range []string{matPath, "image"} {
		for _, name := range matrixTypes[path] {
			// Only an interface that *Dense does not satisfy gets a *SymDense.
			concrete := b.lookupType(path, name)
			if concrete == nil || name == "SymDense" && len(all) > 0 {
				continue
			}
			boxed := offer(types.NewPointer(concrete), func() value { return b.header(concrete, elements) })
			if name == "Dense" && boxed != nil {
				offer(b.lookupType(matPath, "Transpose"), func() value { return boxed.under(field(0)) })
			}
		}
	}
	return all
}

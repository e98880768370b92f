package flow

import (
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// An argument is what Python passes for one parameter.
type argument struct {
	value    heap.Value
	objects  heap.Value // everything made for it, headers included
	elements heap.Value // the part of that which is freed after the call
}

// These classify a type by what Python supplies for it, which package mapping knows.

// holdsAny reports whether a value of type t may be any of these kinds of memory.
func holdsAny(t types.Type, kinds mapping.Memory) bool { return mapping.MemoryOf(t)&kinds != 0 }

func isContainer(t types.Type) bool { return holdsAny(t, mapping.Items|mapping.ElementsCopy) }

func isFunction(t types.Type) bool { return holdsAny(t, mapping.Callable|mapping.Sequence) }

func isIterator(t types.Type) bool { return holdsAny(t, mapping.Sequence) }

// yieldOf returns the type of the func that an iterator of type t calls.
func yieldOf(t types.Type) types.Type { return t.Underlying().(*types.Signature).Params().At(0).Type() }

// isTensor reports whether a value of type t lies over a tensor's memory, and is never a Go object.
func isTensor(t types.Type) bool {
	return holdsAny(t, mapping.Tensors&^mapping.ElementsCopy) && !holdsAny(t, mapping.Objects|mapping.Items)
}

// leafOf returns what nested containers finally hold.
func leafOf(t types.Type) types.Type {
	for depth := 0; isContainer(t) && depth < maxNesting; depth++ {
		t = gotypes.ElemOf(t)
	}
	return t
}

// maxNesting ends the descent into a type such as `type Tree []Tree`.
const maxNesting = 16

// crossesByValue reports whether Python gets the contents of a value of type t, not a handle on it.
func (p *Program) crossesByValue(t types.Type) bool {
	leaf := t
	for depth := 0; isContainer(leaf) && mapping.Of(leaf) != mapping.Box && depth < maxNesting; depth++ {
		leaf = gotypes.ElemOf(leaf)
	}
	return isTensor(leaf) || p.Flat(leaf) || gotypes.IsString(leaf)
}

// staysInGo reports whether a result of type t is a view, or a list of structs, which stay in Go's memory.
func staysInGo(t types.Type) bool {
	return mapping.IsLive(t) || isContainer(t) && gotypes.IsStruct(leafOf(t))
}

// fields returns the memory of a package variable, or what the fields of a struct that Python passes point to.
func (a *analysis) fields() heap.Value {
	if a.mode == freshness {
		return heap.PointerTo(fixed)
	}
	return heap.Unknown
}

// newArgument makes the objects behind a parameter. id tells it from other parameters.
func (f *frame) newArgument(id any, t types.Type) argument {
	b := argumentBuilder{frame: f, id: id, boxes: map[int]heap.Value{}}
	v := b.build(t, 0)
	return argument{value: v, objects: b.made, elements: f.BorrowedPart(b.made)}
}

type argumentBuilder struct {
	*frame
	id    any
	made  heap.Value
	boxes map[int]heap.Value // by the TypeID of an interface
}

func (b *argumentBuilder) object(o heap.Object, contents heap.Value) heap.Value {
	o.Origin = b.Origin(b.id, len(b.made))
	v := b.Alloc(o, contents)
	b.made = b.made.Union(v)
	return v
}

func (b *argumentBuilder) build(t types.Type, depth int) heap.Value {
	switch m := mapping.MemoryOf(t); {
	case b.withArrow && mapping.IsArrowData(t):
		return b.arrowData(t)
	case m&(mapping.Elements|mapping.View) != 0:
		return b.object(heap.Object{Kind: heap.Foreign}, nil)
	case m&mapping.Handle != 0:
		elements := b.object(heap.Object{Kind: heap.Foreign}, nil)
		owning := b.object(heap.Object{Kind: heap.Retained}, nil)
		contents := elements.Under(heap.TensorElements).Union(owning.Under(heap.TensorRetained))
		return b.object(heap.Object{Kind: heap.Tensor}, contents)
	case m&mapping.Header != 0 && types.IsInterface(t):
		return b.dynamicValues(t)
	case m&mapping.Header != 0:
		return b.header(gotypes.ElemOf(t), b.object(heap.Object{Kind: heap.Foreign}, nil))
	case m&mapping.Channel != 0:
		return b.object(heap.Object{Kind: heap.Foreign}, heap.Unknown)
	case m&mapping.Callable != 0 && b.GivesFunc(t) && b.mode != freshness: // freshness is only about Python's callables
		return b.object(heap.Object{Kind: heap.Callable}, nil).Union(heap.Unknown)
	case isFunction(t):
		return b.object(heap.Object{Kind: heap.Callable}, nil)
	case b.withProxies && mapping.Of(t) == mapping.Interface:
		return b.proxy()
	case len(b.ConcreteTypes(t)) > 0:
		return b.plainValues(t)
	case isContainer(t):
		if depth == maxNesting {
			return heap.Unknown
		}
		entries := b.build(gotypes.ElemOf(t), depth+1)
		switch u := t.Underlying().(type) {
		case *types.Array:
			return entries
		case *types.Map:
			entries = entries.Under(heap.MapValue).Union(b.build(u.Key(), depth+1).Under(heap.MapKey))
		}
		if !b.crossesByValue(t) && len(entries.LocalPart()) == 0 {
			return b.object(heap.Object{Kind: heap.Lasting}, heap.Unknown)
		}
		return b.object(heap.Object{}, entries)
	}
	if _, ok := t.Underlying().(*types.Pointer); ok && depth == 0 {
		pointee := heap.Object{Kind: heap.Lasting, Origin: b.Origin(b.id, 0), Syncs: b.Synchronises(gotypes.ElemOf(t))}
		return b.Alloc(pointee, b.fields())
	}
	if b.Flat(t) || gotypes.IsString(t) {
		return nil
	}
	if _, ok := t.Underlying().(*types.Struct); ok && depth == 0 {
		return b.fields()
	}
	return heap.Unknown
}

// plainValues returns what Python may pass for the interface t: a Go object, or a plain value that has a class.
// Such a value may hold the interface again, so the boxes are made before their contents.
func (b *argumentBuilder) plainValues(t types.Type) heap.Value {
	if all, known := b.boxes[b.TypeID(t)]; known {
		return all
	}
	all := heap.Unknown
	var boxes []heap.ID
	for _, form := range b.ConcreteTypes(t) {
		box := b.object(heap.Object{Kind: heap.Box, Typ: form}, nil)
		all = all.Union(box)
		boxes = append(boxes, box[0].Obj)
	}
	b.boxes[b.TypeID(t)] = all
	for i, form := range b.ConcreteTypes(t) {
		b.Add(boxes[i], b.build(form, 1))
	}
	return all
}

// header returns a pointer to a struct of type t whose slices lie over elements.
func (b *argumentBuilder) header(t types.Type, elements heap.Value) heap.Value {
	var slicesIn func(t types.Type) heap.Value
	slicesIn = func(t types.Type) heap.Value {
		var v heap.Value
		switch u := t.Underlying().(type) {
		case *types.Slice:
			return elements
		case *types.Struct:
			for i := range u.NumFields() {
				v = v.Union(slicesIn(u.Field(i).Type()).Under(heap.Field(i)))
			}
		}
		return v
	}
	return b.object(heap.Object{}, slicesIn(t))
}

// dynamicValues returns every form that a tensor can take behind the interface t.
func (b *argumentBuilder) dynamicValues(t types.Type) heap.Value {
	elements := b.object(heap.Object{Kind: heap.Foreign}, nil)
	var all, previous heap.Value
	for _, name := range mapping.Of(t).Forms {
		form := mapping.Lookup(name, b.Imported)
		if form == nil || !b.Satisfies(form, t) {
			continue
		}
		contents := previous.Under(heap.Field(0))
		if pointer, ok := form.(*types.Pointer); ok {
			contents = b.header(pointer.Elem(), elements)
		}
		previous = b.object(heap.Object{Kind: heap.Box, Typ: form}, contents)
		all = all.Union(previous)
	}
	return all
}

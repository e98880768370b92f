package flow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Python holds a struct as a Go object, and copying one loses its identity. So here it is
// not enough that Go may still reach the memory, as it is in fresh.go: it must change it.
//
// Each value that is handed out is cut into pieces. A local piece is refilled if a write follows, in the
// frame that hands it out or in a caller. A shared one is if the call writes shared memory of its type.

// fixed is, in the freshness analysis, shared memory that is the same place every time: it is
// reached from the receiver, a parameter or a package variable by fields alone.
const fixed = outside - 1

// A piece is some memory inside a struct that a callable was given.
type piece struct {
	callee    objID  // outside, if it is a func in shared memory
	signature int    // the typeID of the callee's
	obj       objID  // outside, if it is shared
	edit      edit   // what a write to it would be, were it shared
	buffer    bool   // it is the contents of a slice or a map, not the fields of a struct
	pointers  string // the sorted names of the struct types whose pointers lead to it
	refilled  bool
}

// A lentPiece is a piece, and the instruction of the present function that hands it out.
type lentPiece struct {
	piece
	site      ssa.Instruction
	unordered bool // site may hand it out at any time
}

// unfixed returns v as it is after an index or a key has chosen among shared places.
func (f *frame) unfixed(v value) value {
	if f.mode != freshness {
		return v
	}
	return v.rewrite(func(r ref) ref {
		if f.lasts(r) {
			return ref{at: r.at, obj: outside}
		}
		return r
	})
}

// A cutter takes one handout apart.
type cutter struct {
	*frame
	bare   value // the memory that reaches Python as tensors
	pieces []piece
	seen   map[cut]bool
}

type cut struct {
	ref
	typ int
	way
}

// A way says what lies between a value that is handed out and a part of it.
type way struct {
	inside   bool // a struct, or something else that Python holds as a Go object
	matrix   bool
	pointers string
}

func (f *frame) cutUp(sig *types.Signature, args []value) *cutter {
	c := &cutter{frame: f, seen: map[cut]bool{}}
	for i, arg := range args {
		c.walk(arg, sig.Params().At(i).Type(), way{})
	}
	return c
}

func (c *cutter) walk(v value, t types.Type, w way) {
	v = v.filter(func(r ref) bool {
		key := cut{r, c.typeID(t), w}
		novel := !c.seen[key]
		c.seen[key] = true
		return novel
	})
	c.spend(1 + len(v))
	if len(v) == 0 || c.flat(t) || isError(t) || isNamed(t, "context", "Context") {
		return
	}
	class := c.convertedClass(t)
	switch {
	case class == tensorHandle && !w.inside:
		return // a handle has its own rules
	case class.isTensor() && !w.inside:
		c.bare = c.bare.union(c.reach(v))
		return
	case class == view || class == tensorHandle:
		c.add(c.reach(v), anyBuffer, true, w)
		return
	}
	w.matrix = w.matrix || class == matrixPointer || class == matrixInterface
	switch u := t.Underlying().(type) {
	case *types.Struct:
		w.inside = true
		for i := 0; i < u.NumFields() && !c.sealedType(t); i++ {
			c.walk(v.part(field(i)), u.Field(i).Type(), w)
		}
	case *types.Array:
		w.inside = true
		c.walk(v, u.Elem(), w)
	case *types.Slice:
		c.add(v, c.contentsEdit(t), true, w)
		c.walk(c.unfixed(c.load(v)), u.Elem(), w)
	case *types.Map:
		c.add(v, c.contentsEdit(t), true, w)
		c.walk(c.unfixed(c.load(v)).part(mapKey), u.Key(), w)
		c.walk(c.unfixed(c.load(v)).part(mapValue), u.Elem(), w)
	case *types.Pointer:
		for _, r := range v {
			c.follow(r, u.Elem(), w)
		}
	case *types.Interface:
		c.unbox(v, u, w)
	}
}

func (c *cutter) unbox(v value, t *types.Interface, w way) {
	w.inside = w.inside || !t.Empty()
	for _, r := range v {
		if c.is(r, box) {
			c.walk(c.objects[r.obj].contents, c.objects[r.obj].typ, w)
		}
	}
	if !w.inside {
		c.bare = c.bare.union(v.sharedPart().objects())
	}
	w.inside = true
	c.add(v.sharedPart(), anyBuffer, true, w)
}

// follow goes through the pointer r to a value of type t.
func (c *cutter) follow(r ref, t types.Type, w way) {
	if c.sealedType(t) {
		return
	}
	w.inside = true
	fields, isStruct := t.Underlying().(*types.Struct)
	name := nameOf(t)
	if isStruct && !w.matrix {
		samePlace := (r.obj < outside || c.is(r, lasting) && r.off != 0) && !isRecursive(t)
		if name == nil || !samePlace && !c.is(r, cell) {
			w.pointers = ""
		} else {
			w.pointers = withName(w.pointers, name.Pkg().Path()+"."+name.Name())
		}
	}
	c.add(value{r}, c.editOf(t), !isStruct || w.matrix, w)
	contents := c.load(value{r})
	for i := 0; isStruct && i < fields.NumFields(); i++ {
		if array, ok := fields.Field(i).Type().Underlying().(*types.Array); ok {
			c.add(value{r}, c.editOf(array), false, w) // it may be written through a slice
		}
	}
	if c.is(r, cell) && c.objects[r.obj].kept != nil {
		// A new struct that has joined a lasting collection is no more to be copied than the others.
		c.walk(contents.sharedPart(), t, way{inside: true, matrix: w.matrix})
		contents = contents.localPart()
	}
	c.walk(contents, t, w)
}

func withName(names, name string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(append(strings.Fields(names), name)))), " ")
}

func (c *cutter) add(v value, e edit, buffer bool, w way) {
	for _, r := range v {
		p := piece{obj: r.obj, edit: e, buffer: buffer, pointers: w.pointers}
		if c.lasts(r) {
			p.obj = outside
		}
		if w.inside && (buffer || w.pointers != "") && !slices.Contains(c.pieces, p) {
			c.pieces = append(c.pieces, p)
		}
	}
}

// sealedType reports whether t belongs to a package that is not read, as time.Time and os.File do.
func (p *Program) sealedType(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && p.byTypes[named.Obj().Pkg()] != nil && !p.followed(p.byTypes[named.Obj().Pkg()])
}

// isRecursive reports whether a struct can lead to another of its type, as the nodes of a tree do.
func isRecursive(t types.Type) bool {
	return leadsTo(t, func(part types.Type) bool {
		iface, ok := part.Underlying().(*types.Interface)
		return types.Identical(part, t) || ok && !iface.Empty() && types.Implements(types.NewPointer(t), iface)
	})
}

// settlePieces returns the pieces that this frame or its callees hand out, each either refilled
// or still within reach of the caller. visible is what that can reach.
func (f *frame) settlePieces(visible value) []piece {
	lent := slices.Clone(f.lent)
	for _, h := range f.handouts {
		for _, p := range f.cutUp(h.sig, h.args).pieces {
			p.callee, p.signature = h.callee, f.typeID(h.sig)
			lent = append(lent, lentPiece{p, h.site, h.unordered})
		}
	}
	var pieces []piece
	add := func(p piece) {
		if !slices.Contains(pieces, p) {
			pieces = append(pieces, p)
		}
	}
	for _, l := range lent {
		switch {
		case l.obj.shared():
			add(l.piece)
			continue
		case f.writtenAfter(l):
			add(piece{callee: l.callee, signature: l.signature, obj: outside, buffer: l.buffer, pointers: l.pointers, refilled: true})
			continue
		case visible.has(ref{obj: l.obj}):
			add(l.piece)
		}
		if f.objects[l.obj].kept != nil && l.buffer {
			add(piece{callee: l.callee, signature: l.signature, obj: outside, edit: l.edit, buffer: true})
		}
	}
	return pieces
}

func (f *frame) writtenAfter(l lentPiece) bool {
	writes := func(instr ssa.Instruction) bool { return f.writes[instr].has(ref{obj: l.obj}) }
	anyTime := func(instr ssa.Instruction) bool {
		return isDefer(instr) || slices.ContainsFunc(f.tasks, func(t *task) bool { return t.site == instr })
	}
	written := false
	for site := range f.writes {
		if writes(site) && (anyTime(site) || anyTime(l.site) || l.unordered && site == l.site) {
			return true
		}
		written = written || writes(site)
	}
	return written && f.usedAfter(l.site, pointerTo(l.obj), writes)
}

// reuseOf says whether a piece that has come as far as Python's call is refilled.
func (e *entry) reuseOf(p piece) Reuse {
	refilled := p.refilled || slices.Contains(e.edits, p.edit) || slices.Contains(e.edits, anyEdit)
	if !p.obj.shared() {
		// The function may have left a goroutine behind to fill what its iterator yields.
		refilled = len(e.tasks) > 0 && e.objects[p.obj].written != nil
	}
	if refilled {
		return Reuse{p.buffer, strings.Fields(p.pointers)}
	}
	// Code that was not read may have written any shared buffer.
	return Reuse{Buffers: p.buffer && p.obj.shared() && e.sharedNumbers == anyNumber}
}

// With returns what is refilled in either.
func (r Reuse) With(other Reuse) Reuse {
	return Reuse{r.Buffers || other.Buffers, slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Pointers, other.Pointers))))}
}

package flow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Python holds a struct as a Go object, and copying one loses its identity. So here it is
// not enough that Go may still reach the memory, as it is in fresh.go: it must change it.
//
// Each value that is handed out is cut into pieces. A local piece is refilled if a write follows, in the
// frame that hands it out or in a caller. A shared one is if the call writes shared memory of its type.

// fixed is, in the freshness analysis, shared memory that is the same place every time: it is
// reached from the receiver, a parameter or a package variable by fields alone.
const fixed = heap.Outside - 1

// A piece is some memory inside a struct that a callable was given.
type piece struct {
	callee    heap.ID // outside, if it is a func in shared memory
	signature int     // the typeID of the callee's
	obj       heap.ID // outside, if it is shared
	edit      edit    // what a write to it would be, were it shared
	buffer    bool    // it is the contents of a slice or a map, not the fields of a struct
	pointers  string  // the sorted names of the struct types whose pointers lead to it
	refilled  bool
}

// A lentPiece is a piece, and the instruction of the present function that hands it out.
type lentPiece struct {
	piece
	site      ssa.Instruction
	unordered bool // site may hand it out at any time
}

// unfixed returns v as it is after an index or a key has chosen among shared places.
func (f *frame) unfixed(v heap.Value) heap.Value {
	if f.mode != freshness {
		return v
	}
	return v.Rewrite(func(r heap.Ref) heap.Ref {
		if f.Lasts(r) {
			return heap.Ref{At: r.At, Obj: heap.Outside}
		}
		return r
	})
}

// A cutter takes one handout apart.
type cutter struct {
	*frame
	bare   heap.Value // the memory that reaches Python as tensors
	pieces []piece
	seen   map[cut]bool
}

type cut struct {
	heap.Ref
	typ int
	way
}

// A way says what lies between a value that is handed out and a part of it.
type way struct {
	inside   bool // a struct, or something else that Python holds as a Go object
	matrix   bool
	pointers string
}

func (f *frame) cutUp(sig *types.Signature, args []heap.Value) *cutter {
	c := &cutter{frame: f, seen: map[cut]bool{}}
	for i, arg := range args {
		c.walk(arg, sig.Params().At(i).Type(), way{})
	}
	return c
}

func (c *cutter) walk(v heap.Value, t types.Type, w way) {
	v = v.Filter(func(r heap.Ref) bool {
		key := cut{r, c.TypeID(t), w}
		novel := !c.seen[key]
		c.seen[key] = true
		return novel
	})
	c.spend(1 + len(v))
	if len(v) == 0 || c.Flat(t) || gotypes.IsError(t) || gotypes.IsNamed(t, "context", "Context") {
		return
	}
	if !w.inside && mapping.IsLive(t) {
		c.walk(v, t, way{inside: true}) // Python holds it as a Go object, unless it lies in an argument
	}
	switch {
	case holdsAny(t, mapping.Handle) && !w.inside:
		return // a handle has its own rules
	case isTensor(t) && !w.inside:
		c.bare = c.bare.Union(c.Reach(v))
		return
	case holdsAny(t, mapping.View|mapping.Handle):
		c.add(c.Reach(v), anyBuffer, true, w)
		return
	}
	w.matrix = w.matrix || isTensor(t) && holdsAny(t, mapping.Header)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		w.inside = true
		for i := 0; i < u.NumFields() && !c.SealedType(t); i++ {
			c.walk(v.Part(heap.Field(i)), u.Field(i).Type(), w)
		}
	case *types.Array:
		w.inside = true
		c.walk(v, u.Elem(), w)
	case *types.Slice:
		c.add(v, c.contentsEdit(t), true, w)
		c.walk(c.unfixed(c.Load(v)), u.Elem(), w)
	case *types.Map:
		c.add(v, c.contentsEdit(t), true, w)
		c.walk(c.unfixed(c.Load(v)).Part(heap.MapKey), u.Key(), w)
		c.walk(c.unfixed(c.Load(v)).Part(heap.MapValue), u.Elem(), w)
	case *types.Pointer:
		for _, r := range v {
			c.follow(r, u.Elem(), w)
		}
	case *types.Interface:
		c.unbox(v, u, w)
	}
}

func (c *cutter) unbox(v heap.Value, t *types.Interface, w way) {
	w.inside = w.inside || !t.Empty()
	for _, r := range v {
		if c.Is(r, heap.Box) {
			c.walk(c.Objects[r.Obj].Contents, c.Objects[r.Obj].Typ, w)
		}
	}
	if !w.inside {
		c.bare = c.bare.Union(v.SharedPart().Objects())
	}
	w.inside = true
	c.add(v.SharedPart(), anyBuffer, true, w)
}

// follow goes through the pointer r to a value of type t.
func (c *cutter) follow(r heap.Ref, t types.Type, w way) {
	if c.SealedType(t) {
		return
	}
	w.inside = true
	fields, isStruct := t.Underlying().(*types.Struct)
	name := gotypes.NameOf(t)
	if isStruct && !w.matrix {
		samePlace := (r.Obj < heap.Outside || c.Is(r, heap.Lasting) && r.Off != 0) && !isRecursive(t)
		if name == nil || !samePlace && !c.Is(r, heap.Cell) {
			w.pointers = ""
		} else {
			w.pointers = withName(w.pointers, name.Pkg().Path()+"."+name.Name())
		}
	}
	c.add(heap.Value{r}, c.editOf(t), !isStruct || w.matrix, w)
	contents := c.Load(heap.Value{r})
	for i := 0; isStruct && i < fields.NumFields(); i++ {
		if array, ok := fields.Field(i).Type().Underlying().(*types.Array); ok {
			c.add(heap.Value{r}, c.editOf(array), false, w) // it may be written through a slice
		}
	}
	if c.Is(r, heap.Cell) && c.Objects[r.Obj].Kept != nil {
		// A new struct that has joined a lasting collection is no more to be copied than the others.
		c.walk(contents.SharedPart(), t, way{inside: true, matrix: w.matrix})
		contents = contents.LocalPart()
	}
	c.walk(contents, t, w)
}

func withName(names, name string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(append(strings.Fields(names), name)))), " ")
}

func (c *cutter) add(v heap.Value, e edit, buffer bool, w way) {
	for _, r := range v {
		p := piece{obj: r.Obj, edit: e, buffer: buffer, pointers: w.pointers}
		if c.Lasts(r) {
			p.obj = heap.Outside
		}
		if w.inside && (buffer || w.pointers != "") && !slices.Contains(c.pieces, p) {
			c.pieces = append(c.pieces, p)
		}
	}
}

// isRecursive reports whether a struct can lead to another of its type, as the nodes of a tree do.
func isRecursive(t types.Type) bool {
	return gotypes.LeadsTo(t, func(part types.Type) bool {
		iface, ok := part.Underlying().(*types.Interface)
		return types.Identical(part, t) || ok && !iface.Empty() && types.Implements(types.NewPointer(t), iface)
	})
}

// forCallable leaves out the structs that only work as themselves. Go lends those to a callable to act on, as it
// does a transaction, and a copy would part what the callable does from what Go goes on with.
func (p *Program) forCallable(r facts.Reuse) facts.Reuse {
	r.Pointers = slices.DeleteFunc(slices.Clone(r.Pointers), func(name string) bool {
		dot := strings.LastIndexByte(name, '.')
		pkg := p.SSA.ImportedPackage(name[:dot])
		return pkg != nil && pkg.Type(name[dot+1:]) != nil && hasIdentity(pkg.Type(name[dot+1:]).Type())
	})
	return r
}

// hasIdentity reports whether t is a struct that hides a field, and either holds a lock or may be pointed back at.
func hasIdentity(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	isHidden := func(v *types.Var) bool { return !v.Exported() }
	hides := ok && slices.ContainsFunc(slices.Collect(fields.Fields()), isHidden)
	return hides && (holdsLock(t) || isRecursive(t))
}

func holdsLock(t types.Type) bool {
	isLock := gotypes.IsNamed(t, "sync", "Mutex") || gotypes.IsNamed(t, "sync", "RWMutex")
	return isLock || gotypes.IsStruct(t) && slices.ContainsFunc(gotypes.PartsOf(t), holdsLock)
}

// settlePieces returns the pieces that this frame or its callees hand out, each either refilled
// or still within reach of the caller. visible is what that can reach.
func (f *frame) settlePieces(visible heap.Value) []piece {
	lent := slices.Clone(f.lent)
	for _, h := range f.handouts {
		for _, p := range f.cutUp(h.sig, h.args).pieces {
			p.callee = h.callee
			p.signature = f.TypeID(h.sig)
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
		case l.obj.Shared():
			add(l.piece)
			continue
		case f.writtenAfter(l) && !f.isCollected(l):
			add(piece{
				callee: l.callee, signature: l.signature, obj: heap.Outside,
				buffer: l.buffer, pointers: l.pointers, refilled: true,
			})
			continue
		case visible.Has(heap.Ref{Obj: l.obj}):
			add(l.piece)
		}
		if f.Objects[l.obj].Kept != nil && l.buffer {
			add(piece{callee: l.callee, signature: l.signature, obj: heap.Outside, edit: l.edit, buffer: true})
		}
	}
	return pieces
}

// isCollected reports whether a struct joins a lasting collection, and is handed out only once. Go may go on changing
// it, but does not refill it.
func (f *frame) isCollected(l lentPiece) bool {
	own := heap.Ref{Obj: l.obj}
	if l.buffer || l.unordered || f.Objects[l.obj].Kept == nil || !f.Is(own, heap.Cell) {
		return false
	}
	// What is sometimes new and sometimes old comes from a free list.
	isRecycled := func(arg heap.Value) bool { return arg.Has(own) && len(arg.SharedPart()) > 0 }
	recycles := func(h handout) bool { return h.site == l.site && slices.ContainsFunc(h.args, isRecycled) }
	if slices.ContainsFunc(f.handouts, recycles) {
		return false
	}
	isHandout := func(instr ssa.Instruction) bool { return instr == l.site }
	return !f.usedAfter(l.site, heap.PointerTo(l.obj), isHandout)
}

func (f *frame) writtenAfter(l lentPiece) bool {
	writes := func(instr ssa.Instruction) bool { return f.writes[instr].Has(heap.Ref{Obj: l.obj}) }
	anyTime := func(instr ssa.Instruction) bool {
		return code.IsDefer(instr) || slices.ContainsFunc(f.tasks, func(t *task) bool { return t.site == instr })
	}
	written := false
	for site := range f.writes {
		if writes(site) && (anyTime(site) || anyTime(l.site) || l.unordered && site == l.site) {
			return true
		}
		written = written || writes(site)
	}
	return written && f.usedAfter(l.site, heap.PointerTo(l.obj), writes)
}

// reuseOf says whether a piece that has come as far as Python's call is refilled.
func (e *entry) reuseOf(p piece) facts.Reuse {
	refilled := p.refilled || slices.Contains(e.edits, p.edit) || slices.Contains(e.edits, anyEdit)
	if !p.obj.Shared() {
		// The function may have left a goroutine behind to fill what its iterator yields.
		refilled = len(e.tasks) > 0 && e.Objects[p.obj].Written != nil
	}
	if refilled {
		return facts.Reuse{Buffers: p.buffer, Pointers: strings.Fields(p.pointers)}
	}
	// Code that was not read may have written any shared buffer.
	return facts.Reuse{Buffers: p.buffer && p.obj.Shared() && e.sharedNumbers == anyNumber}
}

// A callee that fills new memory and then lets go of it refills nothing, even on another goroutine. So its writes
// to what it allocates count only if they are late: they may follow a store or a send that lets others find it.

// A publication is memory that an instruction makes reachable from outside the present function.
type publication struct {
	site      ssa.Instruction
	stored    heap.Value
	unordered bool
	shared    bool // it comes out again as shared memory, with no identity
}

func (f *frame) publish(addr, v heap.Value, site ssa.Instruction) {
	for _, r := range addr {
		if f.mode != freshness || len(v) == 0 || int(r.Obj) >= f.inputs {
			continue
		}
		if !r.Obj.Shared() {
			f.Objects[r.Obj].Received = f.Objects[r.Obj].Received.Union(v.LocalPart().Objects())
		}
		f.publications = append(f.publications, publication{site, v, f.unordered, f.Lasts(r)})
	}
}

func (f *frame) markLateWrites() {
	for _, p := range f.publications {
		found := f.Reach(p.stored).LocalPart()
		f.spend(len(found))
		for _, r := range found {
			o := &f.Objects[r.Obj]
			isKnown := o.Late && (!p.shared || slices.Contains(f.edits, anyEdit))
			if isKnown || o.Written == nil || !f.writtenAfter(lentPiece{piece{obj: r.Obj}, p.site, p.unordered}) {
				continue
			}
			o.Late = true
			if p.shared {
				f.edits = f.edits.with(anyEdit)
			}
		}
	}
}

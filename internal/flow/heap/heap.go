// Package heap is the memory of one function, as the analysis sees it. An Object stands for all that one instruction
// allocates. A Value is a set of Refs, each of which says that one field of the value may point into one object.
// Memory that was there before the call is shared: it has no contents, and leads only to itself.
package heap

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

type kind uint8

const (
	Cell     kind = iota // a Go variable, array, map or channel
	Lasting              // a Go struct that Python holds: like shared memory, but its fields have an identity
	Box                  // the immutable value inside an interface
	Closure              // a Go function with its captured variables
	Sequence             // an iterator that a contract returned, over its contents
	Callable             // a Python callable
	Foreign              // the elements of an argument
	Tensor               // a borrowed *dlpack.Tensor: see TensorElements
	Retained             // the elements of an argument, through a handle that owns them
	Columns              // all of an Arrow argument
	Batches              // the same for a reader, whose batches are freed one by one
)

// The two ways from a tensor object to its elements.
var TensorElements, TensorRetained = Field(0), Field(1)

// Borrowed reports whether objects of this kind are freed after the call.
func (k kind) Borrowed() bool {
	return k == Foreign || k == Tensor || k == Callable || k == Columns || k == Batches
}

// An Object stands for some pieces of memory, and records what happens to them.
type Object struct {
	Typ      types.Type    // of a box
	Fn       *ssa.Function // of a closure
	Origin   *Origin
	Contents Value
	Received Value // for freshness: what was stored in an input, whether or not it was there before

	Kept             *Reason // why it can be reached after the call
	Written          *Reason
	Exposure         facts.Exposure
	UsedByGoroutines bool // a goroutine uses it, and is waited for
	Raw              bool // code that may ignore the strides of a matrix or an image gets at it
	Late             bool // it may be written after it was published
	Stale            bool // a callable that was given memory which Go still uses

	Kind          kind
	Syncs         bool // it is a channel, or contains a WaitGroup
	MultiInstance bool // it syncs, and stands for several
}

// A Heap holds the objects that one function can reach. Facts are only ever
// added, and the order of statements plays no part.
type Heap struct {
	Objects []Object
	ids     map[placement]ID
	bySite  bool // whether callers are left out of origins
	Changed bool // whether a fact was added since the flag was last cleared

	seen   []bool // by object; all false between walks
	met    []Ref  // scratch memory for a walk, or a load
	loaded Value  // likewise
	arena
}

// Reset makes this the heap of another function, which is given some objects. With bySite, those also stand for
// what their sites allocate from now on. The values that the heap has made so far are overwritten.
func (h *Heap) Reset(given []Object, bySite bool) {
	h.ids = Emptied(h.ids)
	h.Objects = append(h.Objects[:0], given...)
	h.bySite = bySite
	h.used = 0
	for i := 0; bySite && i < len(given); i++ {
		h.ids[placement{origin: given[i].Origin}] = ID(i)
	}
}

// Emptied returns an empty map. It reuses m only if that is small, because clearing a map costs as much as the most
// that it has ever held.
func Emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 400 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// A placement is an origin as seen from one call in the present function.
type placement struct {
	call   ssa.Instruction
	origin *Origin
}

// Place returns the object that stands for o, which is made if it is new.
func (h *Heap) Place(call ssa.Instruction, o *Object) ID {
	if h.bySite {
		call = nil
	}
	at := placement{call, o.Origin}
	id, ok := h.ids[at]
	if ok {
		return id
	}
	if h.ids == nil {
		h.ids = map[placement]ID{}
	}
	id = ID(len(h.Objects))
	h.ids[at] = id
	placed := Object{Kind: o.Kind, Typ: o.Typ, Fn: o.Fn, Origin: o.Origin.under(call), Syncs: o.Syncs}
	h.Objects = append(h.Objects, placed)
	return id
}

// creatorOf returns the instruction of the present function that makes an object, or nil.
func (h *Heap) creatorOf(id ID) ssa.Instruction {
	for at, known := range h.ids {
		if known == id && at.call != nil {
			return at.call
		} else if known == id {
			instr, _ := at.origin.Site.(ssa.Instruction)
			return instr
		}
	}
	return nil
}

// Alloc returns a pointer to the object that stands for o, holding contents.
func (h *Heap) Alloc(o Object, contents Value) Value {
	id := h.Place(nil, &o)
	h.Add(id, contents)
	return PointerTo(id)
}

// Grow adds more to *v. more may be overwritten afterwards.
func (h *Heap) Grow(v *Value, more Value) {
	if all := h.Plus(*v, more); len(all) != len(*v) {
		*v, h.Changed = all, true
	}
}

// Add puts v among the contents of an object.
func (h *Heap) Add(id ID, v Value) { h.Grow(&h.Objects[id].Contents, v) }

// Load returns what may be found at addr. Shared memory leads only to itself.
func (h *Heap) Load(addr Value) Value {
	h.loaded = h.loaded[:0]
	for _, r := range addr {
		if r.Obj.Shared() {
			h.met = append(h.met[:0], Ref{Obj: r.Obj})
		} else {
			h.met = h.Objects[r.Obj].Contents.appendPart(h.met[:0], r.Off)
		}
		h.loaded = h.loaded.Absorb(Sorted(h.met))
	}
	return h.Copy(h.loaded)
}

// Put makes v reachable from addr. It does not count as a write.
func (h *Heap) Put(addr, v Value, site ssa.Instruction) {
	if len(v) == 0 {
		return
	}
	for _, r := range addr {
		if h.Lasts(r) || h.Is(r, Foreign) || h.IsArrow(r) {
			h.Keep(v, &Reason{At: site})
		} else if h.Objects[r.Obj].Kind == Cell {
			h.Add(r.Obj, v.Under(r.Off))
		}
	}
}

// Keep records that v outlives the call. SpreadKept does the same for what it reaches.
func (h *Heap) Keep(v Value, why *Reason) {
	for _, r := range v {
		if r.Obj.Shared() || h.Objects[r.Obj].Kept != nil {
			continue
		}
		o := &h.Objects[r.Obj]
		o.Kept, h.Changed = why, true
		if o.Kind == Cell {
			h.Add(r.Obj, Unknown) // anyone may now store anything in it
		}
	}
}

func (h *Heap) SpreadKept() {
	for i := range h.Objects {
		if o := &h.Objects[i]; o.Kept != nil {
			h.Keep(o.Contents, o.Kept)
		}
	}
}

// walk returns a ref to each local object that the values lead to, and at least one to each shared object. The next
// walk overwrites the result.
func (h *Heap) walk(values []Value) []Ref {
	if missing := len(h.Objects) - len(h.seen); missing > 0 {
		h.seen = append(h.seen, make([]bool, missing)...)
	}
	met, outside := h.met[:0], false
	visit := func(v Value) {
		for _, r := range v {
			switch {
			case r.Obj == Outside:
				outside = true
			case r.Obj.Shared():
				met = append(met, Ref{Obj: r.Obj})
			case !h.seen[r.Obj]:
				h.seen[r.Obj] = true
				met = append(met, Ref{Obj: r.Obj})
			}
		}
	}
	for _, v := range values {
		visit(v)
	}
	for i := 0; i < len(met); i++ {
		if id := met[i].Obj; !id.Shared() {
			visit(h.Objects[id].Contents)
		}
	}
	for _, r := range met {
		if !r.Obj.Shared() {
			h.seen[r.Obj] = false
		}
	}
	if outside {
		met = append(met, Ref{Obj: Outside})
	}
	h.met = met
	return met
}

// Reach returns a pointer to every object reachable from the values, shared ones included.
func (h *Heap) Reach(values ...Value) Value { return h.Copy(Sorted(h.walk(values))) }

// Leads reports whether the values lead to a wanted object.
func (h *Heap) Leads(values []Value, wanted func(Ref) bool) bool {
	return slices.ContainsFunc(h.walk(values), wanted)
}

// Visible returns a pointer to each object whose number is below first, and to every local object that those or the
// values lead to.
func (h *Heap) Visible(first int, values ...Value) Value {
	visible := h.take(len(h.Objects))[:first]
	for i := range visible {
		visible[i] = Ref{Obj: ID(i)}
	}
	for _, r := range h.walk(append(values, visible)) {
		if int(r.Obj) >= first {
			visible = append(visible, r)
		}
	}
	return Sorted(visible)
}

// Facts counts the facts that can be read through the values.
func (h *Heap) Facts(values ...Value) (n int) {
	for _, v := range values {
		n += len(v)
	}
	for _, r := range h.walk(values) {
		if !r.Obj.Shared() {
			o := &h.Objects[r.Obj]
			n += len(o.Contents) + Count(o.Kept != nil, o.MultiInstance)
		}
	}
	return n
}

// Is reports whether r points into a local object of kind k.
func (h *Heap) Is(r Ref, k kind) bool { return !r.Obj.Shared() && h.Objects[r.Obj].Kind == k }

// IsArrow reports whether r points into an Arrow argument.
func (h *Heap) IsArrow(r Ref) bool { return h.Is(r, Columns) || h.Is(r, Batches) }

// Lasts reports whether r points to Go memory that was there before the call.
func (h *Heap) Lasts(r Ref) bool { return r.Obj.Shared() || h.Is(r, Lasting) }

// BorrowedPart returns the objects that v points to directly and that are freed after the call.
func (h *Heap) BorrowedPart(v Value) Value {
	found := h.met[:0]
	for _, r := range v {
		if !r.Obj.Shared() && h.Objects[r.Obj].Kind.Borrowed() {
			found = append(found, Ref{Obj: r.Obj})
		}
	}
	h.met = found
	return h.Copy(Sorted(found))
}

// Inert reports whether a callee could neither keep nor change anything of ours through the values.
func (h *Heap) Inert(values ...Value) bool {
	return !h.Leads(values, func(r Ref) bool {
		return !r.Obj.Shared() && !h.Is(r, Box) && !h.Is(r, Lasting)
	})
}

// A Reason is the first cause found for keeping or writing an object.
type Reason struct {
	What string          // empty for a store into shared memory, which At describes
	At   ssa.Instruction // nil if Python called the culprit directly
	Via  ssa.Instruction // the user's call that led there, if At is in another package
}

// A wait proves something only if it is on the very WaitGroup or channel that is signalled, and one
// object may stand for several: the elements of an array, what a loop or a recursion makes, or
// what is made too many calls down to be told apart. Such an object is marked MultiInstance.

// MarkMultiInstance records that the objects behind v stand for several each, where that matters.
func (h *Heap) MarkMultiInstance(v Value) {
	for _, r := range v.LocalPart() {
		if o := &h.Objects[r.Obj]; o.Syncs && !o.MultiInstance {
			o.MultiInstance, h.Changed = true, true
		}
	}
}

// Single reports whether r points to the same WaitGroup or channel wherever it is found.
func (h *Heap) Single(r Ref) bool {
	return h.Objects[r.Obj].Syncs && !h.Objects[r.Obj].MultiInstance && r.Off.width() < stepBits*maxSteps
}

// Remade returns the instruction that makes an object again and again in fn, whose heap this is, or nil.
func (h *Heap) Remade(fn *ssa.Function, id ID) ssa.Instruction {
	if creator := h.creatorOf(id); fn != nil && creator != nil && code.Repeats(creator) {
		return creator
	}
	return nil
}

package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

type kind uint8

const (
	cell     kind = iota // a Go variable, array, map or channel
	lasting              // a Go struct that Python holds: like shared memory, but its fields have an identity
	box                  // the immutable value inside an interface
	closure              // a Go function with its captured variables
	sequence             // an iterator that a contract returned, over its contents
	callable             // a Python callable
	foreign              // the elements of an argument
	tensor               // a borrowed *dlpack.Tensor: see tensorElements
	retained             // the elements of an argument, through a handle that owns them
)

// The two ways from a tensor object to its elements.
var tensorElements, tensorRetained = field(0), field(1)

// borrowed reports whether objects of this kind are freed after the call.
func (k kind) borrowed() bool { return k == foreign || k == tensor || k == callable }

// An origin tells the objects of a heap apart. Everything that one instruction
// allocates under the same nearest callers is one object.
type origin struct {
	site    any // the instruction or function that made it
	role    int // which of that site's objects it is
	callers [2]ssa.Instruction
}

// An object stands for some pieces of memory, and records what happens to them.
type object struct {
	kind     kind
	typ      types.Type    // of a box
	fn       *ssa.Function // of a closure
	origin   origin
	contents value
	received value // for freshness: what was stored in an input, whether or not it was there before
	syncs    bool  // it is a channel, or contains a WaitGroup
	plural   bool  // it syncs, and stands for several

	kept       *reason // why it can be reached after the call
	written    *reason
	concurrent bool // a goroutine uses it, and is waited for
	late       bool // it may be written after it was published
	stale      bool // a callable that was given memory which Go still uses
}

// A heap holds the objects that one function can reach. Facts are only ever
// added, and the order of statements plays no part.
type heap struct {
	objects []object
	ids     map[placement]objID
	bySite  bool // whether callers are left out of origins
	changed bool // whether a fact was added since the flag was last cleared

	globals       value   // the package variables written
	notes         value   // for sharing: see note.go
	sharedNumbers numbers // the kinds of number written to shared memory
}

// A placement is an origin as seen from one call in the present function.
type placement struct {
	call   ssa.Instruction
	origin origin
}

// place returns the object that stands for o, which is made if it is new.
func (h *heap) place(call ssa.Instruction, o object) objID {
	if h.bySite {
		call = nil
	}
	at := placement{call, o.origin}
	id, ok := h.ids[at]
	if ok {
		return id
	}
	if free := slices.Index(o.origin.callers[:], nil); free >= 0 {
		o.origin.callers[free] = call
	}
	if h.ids == nil {
		h.ids = map[placement]objID{}
	}
	id = objID(len(h.objects))
	h.ids[at] = id
	h.objects = append(h.objects, object{kind: o.kind, typ: o.typ, fn: o.fn, origin: o.origin, syncs: o.syncs})
	return id
}

// mergeSites makes the objects present stand also for those that their sites allocate from now on.
func (h *heap) mergeSites() {
	h.bySite, h.ids = true, map[placement]objID{}
	for i, o := range h.objects {
		h.ids[placement{origin: o.origin}] = objID(i)
	}
}

// creatorOf returns the instruction of the present function that makes an object, or nil.
func (h *heap) creatorOf(id objID) ssa.Instruction {
	for at, known := range h.ids {
		if known == id && at.call != nil {
			return at.call
		} else if known == id {
			instr, _ := at.origin.site.(ssa.Instruction)
			return instr
		}
	}
	return nil
}

// alloc returns a pointer to the object that stands for o, holding contents.
func (h *heap) alloc(o object, contents value) value {
	id := h.place(nil, o)
	h.add(id, contents)
	return pointerTo(id)
}

// grow adds more to *v.
func (h *heap) grow(v *value, more value) {
	if all := v.union(more); len(all) != len(*v) {
		*v, h.changed = all, true
	}
}

func (h *heap) add(id objID, v value) { h.grow(&h.objects[id].contents, v) }

// load returns what may be found at addr. Shared memory leads only to itself.
func (h *heap) load(addr value) value {
	var v value
	for _, r := range addr {
		if r.obj.shared() {
			v = v.union(pointerTo(r.obj))
		} else {
			v = v.union(h.objects[r.obj].contents.part(r.off))
		}
	}
	return v
}

// put makes v reachable from addr. It does not count as a write.
func (h *heap) put(addr, v value, site ssa.Instruction) {
	if len(v) == 0 {
		return
	}
	for _, r := range addr {
		if h.lasts(r) || h.is(r, foreign) {
			h.keep(v, &reason{at: site})
		} else if h.objects[r.obj].kind == cell {
			h.add(r.obj, v.under(r.off))
		}
	}
}

// keep records that v outlives the call. spreadKept does the same for what it reaches.
func (h *heap) keep(v value, why *reason) {
	for _, r := range v {
		if r.obj.shared() || h.objects[r.obj].kept != nil {
			continue
		}
		o := &h.objects[r.obj]
		o.kept, h.changed = why, true
		if o.kind == cell {
			h.add(r.obj, unknown) // anyone may now store anything in it
		}
	}
}

func (h *heap) spreadKept() {
	for i := range h.objects {
		if o := &h.objects[i]; o.kept != nil {
			h.keep(o.contents, o.kept)
		}
	}
}

// reach returns a pointer to every object reachable from the values, shared ones included.
func (h *heap) reach(values ...value) value {
	var out []ref
	seen := make([]bool, len(h.objects))
	visit := func(v value) {
		for _, r := range v {
			if r.obj.shared() || !seen[r.obj] {
				out = append(out, ref{obj: r.obj})
			}
			if !r.obj.shared() {
				seen[r.obj] = true
			}
		}
	}
	for _, v := range values {
		visit(v)
	}
	for i := 0; i < len(out); i++ {
		if id := out[i].obj; !id.shared() {
			visit(h.objects[id].contents)
		}
	}
	return sorted(out)
}

func (h *heap) is(r ref, k kind) bool { return !r.obj.shared() && h.objects[r.obj].kind == k }

// lasts reports whether r points to Go memory that was there before the call.
func (h *heap) lasts(r ref) bool { return r.obj.shared() || h.is(r, lasting) }

// borrowedPart returns the objects that v points to directly and that are freed after the call.
func (h *heap) borrowedPart(v value) value {
	return v.filter(func(r ref) bool { return !r.obj.shared() && h.objects[r.obj].kind.borrowed() }).objects()
}

// inert reports whether a callee could neither keep nor change anything of ours through the values.
func (h *heap) inert(values ...value) bool {
	return !slices.ContainsFunc(h.reach(values...), func(r ref) bool {
		return !r.obj.shared() && !h.is(r, box) && !h.is(r, lasting)
	})
}

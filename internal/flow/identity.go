package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A wait proves something only if it is on the very WaitGroup or channel that is signalled, and one
// object may stand for several: the elements of an array, what a loop or a recursion makes, or
// what is made too many calls down to be told apart. Such an object is plural.

// synchronises reports whether a value of type t contains a WaitGroup.
func (p *Program) synchronises(t types.Type) bool {
	has, known := p.syncTypes[t]
	if known {
		return has
	}
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		has = isNamed(t, "sync", "WaitGroup") || slices.ContainsFunc(partsOf(t), p.synchronises)
	}
	p.syncTypes[t] = has
	return has
}

// pluralise records that the objects behind v stand for several each, where that matters.
func (h *heap) pluralise(v value) {
	for _, r := range v.localPart() {
		if o := &h.objects[r.obj]; o.syncs && !o.plural {
			o.plural, h.changed = true, true
		}
	}
}

// single reports whether r points to the same WaitGroup or channel wherever it is found.
func (h *heap) single(r ref) bool {
	return h.objects[r.obj].syncs && !h.objects[r.obj].plural && r.off.width() < stepBits*maxSteps
}

// remade returns the instruction that makes an object again and again in this function, or nil.
func (f *frame) remade(id objID) ssa.Instruction {
	if creator := f.creatorOf(id); f.fn != nil && creator != nil && repeats(creator) {
		return creator
	}
	return nil
}

func repeats(instr ssa.Instruction) bool { return slices.Contains(following(instr, nil), instr) }

// findPlurals marks what a loop makes while that of an earlier turn is still in use.
func (f *frame) findPlurals() {
	for i, o := range f.objects {
		if !o.syncs || o.plural {
			continue
		}
		if creator := f.remade(objID(i)); creator != nil && f.usedAfterNext(creator, pointerTo(objID(i))) {
			f.pluralise(pointerTo(objID(i)))
		}
	}
}

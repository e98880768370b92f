package flow

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A handout is a call of a Python callable. Python can have the memory of its
// arguments without a copy if Go has no further use for it.
type handout struct {
	site   ssa.Instruction
	callee objID
	sig    *types.Signature
	args   []value
}

// checkHandouts marks the callables that are given memory which is not fresh.
// visible is what the caller can reach.
func (f *frame) checkHandouts(visible value) {
	for _, t := range f.tasks {
		visible = visible.union(f.reach(t.values()...))
	}
	for _, h := range f.handouts {
		var given value
		for i, arg := range h.args {
			if f.sharesElements(h.sig.Params().At(i).Type()) {
				given = given.union(f.reach(arg))
			}
		}
		_, direct := h.site.(*ssa.Call)
		held := func(r ref) bool { return r.obj.shared() || f.objects[r.obj].kept != nil || visible.has(r) }
		if len(given) > 0 && (!direct || slices.ContainsFunc(given, held) || f.usedAfter(h.site, given)) {
			f.objects[h.callee].stale = true
		}
	}
}

// usedAfter reports whether a value that led to the given objects at site can
// be used again. One instruction allocates the same object in every turn of a
// loop, so it is values that are traced: each is clear once it is defined anew.
func (f *frame) usedAfter(site ssa.Instruction, given value) bool {
	old := map[ssa.Value]bool{}
	for v, refs := range f.values {
		if slices.ContainsFunc(f.reach(refs), given.has) {
			old[v] = true
		}
	}
	for _, b := range f.fn.Blocks {
		if slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool { return isDefer(instr) && usesAny(instr, old) }) {
			return true
		}
	}
	onEntry := map[*ssa.BasicBlock]map[ssa.Value]bool{}
	var walk func(b *ssa.BasicBlock, from int, old map[ssa.Value]bool) bool
	walk = func(b *ssa.BasicBlock, from int, old map[ssa.Value]bool) bool {
		for _, instr := range b.Instrs[from:] {
			if _, isPhi := instr.(*ssa.Phi); isPhi {
				continue
			}
			if name := builtinName(instr); name != "len" && name != "cap" && usesAny(instr, old) {
				return true
			}
			if v, ok := instr.(ssa.Value); ok {
				delete(old, v)
			}
		}
		return slices.ContainsFunc(b.Succs, func(next *ssa.BasicBlock) bool {
			entry, known := acrossEdge(b, next, old), onEntry[next]
			maps.Copy(entry, known)
			if known != nil && len(entry) == len(known) {
				return false
			}
			onEntry[next] = entry
			return walk(next, 0, maps.Clone(entry))
		})
	}
	return walk(site.Block(), slices.Index(site.Block().Instrs, site)+1, old)
}

// acrossEdge returns the set as it is after the phis of to have chosen their values from from.
func acrossEdge(from, to *ssa.BasicBlock, set map[ssa.Value]bool) map[ssa.Value]bool {
	out, i := maps.Clone(set), slices.Index(to.Preds, from)
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && set[phi.Edges[i]] {
			out[phi] = true
		} else if ok {
			delete(out, phi)
		}
	}
	return out
}

func usesAny(instr ssa.Instruction, set map[ssa.Value]bool) bool {
	return slices.ContainsFunc(instr.Operands(nil), func(v *ssa.Value) bool { return set[*v] })
}

package flow

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// One instruction allocates the same object in every turn of a loop. To tell the memory
// of this turn from that of an earlier one, it is values that are traced, not objects.

type valueSet map[ssa.Value]bool

// usedAfter reports whether, after site, an instruction of some kind can use the given objects as
// they were at site. Every value that leads to them is old at first, and is clear once it is defined anew.
func (f *frame) usedAfter(site ssa.Instruction, given heap.Value, kind func(ssa.Instruction) bool) bool {
	leading := f.leadingTo(given)
	return leading.used(site, 1, maps.Clone(leading), kind)
}

// usedAfterNext reports whether what creator made in one turn of a loop can be used once it has run again.
func (f *frame) usedAfterNext(creator ssa.Instruction, made heap.Value) bool {
	leading := f.leadingTo(made)
	survivors := valueSet{}
	leading.trace(creator, 1, maps.Clone(leading), func(instr ssa.Instruction, old valueSet) bool {
		if instr == creator {
			maps.Copy(survivors, old)
		}
		return instr != creator
	})
	return leading.used(creator, 0, survivors, code.IsUse)
}

func (f *frame) leadingTo(objects heap.Value) valueSet {
	leads := func(r heap.Ref) bool { return objects.Has(heap.Ref{Obj: r.Obj}) }
	for known := 0; known < len(objects); {
		known = len(objects)
		f.spend(len(f.Objects))
		var holders heap.Value
		for id, o := range f.Objects {
			if slices.ContainsFunc(o.Contents, leads) {
				holders = append(holders, heap.Ref{Obj: heap.ID(id)})
			}
		}
		objects = objects.Union(holders)
	}
	f.spend(len(f.values))
	leading := valueSet{}
	for v, refs := range f.values {
		if slices.ContainsFunc(refs, leads) {
			leading[v] = true
		}
	}
	return leading
}

// used reports whether an instruction of some kind uses an old value, deferred or on the paths that trace takes.
func (leading valueSet) used(site ssa.Instruction, skip int, old valueSet, kind func(ssa.Instruction) bool) bool {
	usesLeading := func(d *ssa.Defer) bool { return usesAny(d, leading) && kind(d) }
	found := code.DefersAcross(site.Parent()) || slices.ContainsFunc(code.DefersOf(site.Parent()), usesLeading)
	leading.trace(site, skip, old, func(instr ssa.Instruction, old valueSet) bool {
		found = found || usesAny(instr, old) && kind(instr)
		return !found
	})
	return found
}

// trace visits the instructions from skip places after site, each with the values that are old
// when it runs. A path ends where visit returns false.
func (leading valueSet) trace(
	site ssa.Instruction, skip int, old valueSet, visit func(ssa.Instruction, valueSet) bool,
) {
	onEntry := map[*ssa.BasicBlock]valueSet{}
	var walk func(b *ssa.BasicBlock, from int, old valueSet)
	walk = func(b *ssa.BasicBlock, from int, old valueSet) {
		for _, instr := range b.Instrs[from:] {
			if _, isPhi := instr.(*ssa.Phi); isPhi {
				continue
			}
			if !visit(instr, old) {
				return
			}
			leading.age(old, instr)
		}
		for _, next := range b.Succs {
			entry := across(old, b, next)
			known := onEntry[next]
			maps.Copy(entry, known)
			if known == nil || len(entry) > len(known) {
				onEntry[next] = entry
				walk(next, 0, maps.Clone(entry))
			}
		}
	}
	walk(site.Block(), slices.Index(site.Block().Instrs, site)+skip, old)
}

// age updates the old values for one instruction.
func (leading valueSet) age(old valueSet, instr ssa.Instruction) {
	usesOld := usesAny(instr, old)
	isClear := func(v *ssa.Value) bool { return leading[*v] && !old[*v] }
	stores := false // an old value in memory that a clear one leads to
	switch in := instr.(type) {
	case *ssa.Store:
		stores = usesOld && isClear(&in.Addr)
	case *ssa.MapUpdate:
		stores = usesOld && isClear(&in.Map)
	case *ssa.Send, *ssa.Select, ssa.CallInstruction:
		stores = usesOld && code.BuiltinName(in) != "append" && slices.ContainsFunc(in.Operands(nil), isClear)
	}
	if stores {
		maps.Copy(old, leading)
	}
	if v, ok := instr.(ssa.Value); ok && usesOld && leading[v] {
		old[v] = true
	} else if ok {
		delete(old, v)
	}
}

// across returns the set as it is after the phis of to have chosen their values from from.
func across(set valueSet, from, to *ssa.BasicBlock) valueSet {
	out := maps.Clone(set)
	i := slices.Index(to.Preds, from)
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && set[phi.Edges[i]] {
			out[phi] = true
		} else if ok {
			delete(out, phi)
		}
	}
	return out
}

func usesAny(instr ssa.Instruction, set valueSet) bool {
	return slices.ContainsFunc(instr.Operands(nil), func(v *ssa.Value) bool { return set[*v] })
}

// findMultiInstance marks what a loop makes while that of an earlier turn is still in use.
func (f *frame) findMultiInstance() {
	for i, o := range f.Objects {
		if !o.Syncs || o.MultiInstance {
			continue
		}
		creator := f.Remade(f.fn, heap.ID(i))
		if creator != nil && f.usedAfterNext(creator, heap.PointerTo(heap.ID(i))) {
			f.MarkMultiInstance(heap.PointerTo(heap.ID(i)))
		}
	}
}

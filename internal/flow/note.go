package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The sharing analysis notes what a call does to the memory that other threads can reach too: the objects that
// Python passes, and the module's package variables. Those are its roots. A note is a ref into a root, with a
// verb in place of its path, so a summary carries it to the caller like any other value.

// The verbs.
const (
	reads   path = 1 + iota // its address is taken, or it is loaded whole
	writes                  // a write was seen
	doubts                  // code that is not read may write it
	holds                   // a root is stored in it
	lends                   // it is stored in a root
	adopts                  // new memory is stored in it
	locks                   // a mutex, which nothing has unlocked yet
	unlocks                 // the other way round
	guards                  // both
	polls                   // it is looked at without waiting, as by an atomic load
	waits                   // for another goroutine, or wakes one
	adds                    // to a WaitGroup
	joins                   // waits for one
	mayLock                 // one of several callees locks or polls it
	mayWait                 // one of several callees waits
	spawns                  // a goroutine is started; the ref is to outside
)

// note records that the verb applies to the roots that v points into.
func (f *frame) note(verb path, v value) {
	if f.mode != sharing {
		return
	}
	for _, r := range v {
		blocks := verb == waits || verb == mayWait || verb == joins || verb == spawns
		switch {
		case f.isRoot(r):
			f.notes = f.notes.union(value{{verb, r.obj, r.off & stepMask}})
		case blocks && (r.obj == outside || verb == waits && f.objects[r.obj].kept != nil):
			f.notes = f.notes.union(value{{at: verb, obj: outside}})
		}
	}
}

func (h *heap) isRoot(r ref) bool { return r.obj < outside || h.is(r, lasting) }

// rootsOf returns the roots that v leads to, without looking inside them.
func (h *heap) rootsOf(v value) (found value) {
	seen := map[objID]bool{}
	for queue := slices.Clone(v); len(queue) > 0; queue = queue[1:] {
		switch r := queue[0]; {
		case h.isRoot(r):
			found = append(found, ref{obj: r.obj, off: r.off & stepMask})
		case r.obj != outside && !seen[r.obj]:
			seen[r.obj], queue = true, append(queue, h.objects[r.obj].contents...)
		}
	}
	return sorted(found)
}

// shares reports whether the sharing analysis has a root at stake in the values.
func (f *frame) shares(values ...value) bool {
	return f.mode == sharing && slices.ContainsFunc(values, func(v value) bool { return len(f.rootsOf(v)) > 0 })
}

func (f *frame) noteHeld(addr, v value) {
	if f.mode != sharing || !slices.ContainsFunc(addr, f.isRoot) {
		return
	}
	if stored := f.rootsOf(v); len(stored) > 0 {
		f.note(holds, addr)
		f.note(lends, stored)
	}
	if slices.ContainsFunc(v, func(r ref) bool { return !f.lasts(r) }) {
		f.note(adopts, addr)
	}
}

// noteVariables notes the package variables that the function names. A plan leaves out loads of numbers.
func (f *frame) noteVariables() {
	for _, b := range f.fn.Blocks {
		for _, instr := range b.Instrs {
			var buf [4]*ssa.Value
			for _, operand := range instr.Operands(buf[:0]) {
				if g, ok := (*operand).(*ssa.Global); ok {
					f.note(reads, f.get(g))
				}
			}
		}
	}
}

// notePolls notes that site looks at something which another thread may change. That is a wait if it ends a loop.
func (f *frame) notePolls(v value, site ssa.Instruction) {
	if f.mode != sharing {
		return
	}
	if f.note(polls, v); endsLoop(site) {
		f.note(waits, v.filter(func(r ref) bool { return r.obj != outside }))
	}
}

// endsLoop reports whether a loop may end because of the value of instr.
func endsLoop(instr ssa.Instruction) bool {
	switch in := instr.(type) {
	case *ssa.If:
		stays := func(b *ssa.BasicBlock) bool {
			return b == in.Block() || slices.Contains(following(b.Instrs[0], nil), instr)
		}
		return stays(in.Block().Succs[0]) != stays(in.Block().Succs[1])
	case ssa.Value:
		return slices.ContainsFunc(*in.Referrers(), func(use ssa.Instruction) bool {
			switch use.(type) {
			case *ssa.If, *ssa.UnOp, *ssa.BinOp, *ssa.Extract, *ssa.Convert, *ssa.ChangeType:
				return endsLoop(use)
			}
			return false
		})
	}
	return false
}

// includeNotes adds those of a callee.
func (f *frame) includeNotes(notes value, site ssa.Instruction) {
	f.notes = f.notes.union(notes)
	if polled := notes.filter(func(r ref) bool { return r.at == polls || r.at == guards }); len(polled) > 0 {
		f.notePolls(polled, site)
	}
}

// guarded returns the notes of a whole function. If it locks and unlocks a mutex inside a root, it is trusted
// to guard what it writes there.
func guarded(notes value) value {
	both := func(r ref) bool { return notes.has(ref{locks, r.obj, r.off}) && notes.has(ref{unlocks, r.obj, r.off}) }
	return notes.rewrite(func(r ref) ref {
		if both(r) && (r.at == locks || r.at == unlocks || r.at == writes || r.at == doubts) {
			r.at = guards
		}
		return r
	})
}

// perhaps evaluates calls of which only one is made. That one of them synchronises says nothing of the others.
func (f *frame) perhaps(evaluate func() value) value {
	certain := f.notes
	f.notes = nil
	result := evaluate()
	f.notes = certain.union(f.notes.rewrite(func(r ref) ref {
		switch r.at {
		case locks, unlocks, guards, polls:
			r.at = mayLock
		case waits, joins:
			r.at = mayWait
		}
		return r
	}))
	return result
}

// touchesOneWord reports whether fn does nothing but load or store one number.
func touchesOneWord(fn *ssa.Function) bool {
	if fn == nil || len(fn.Blocks) != 1 {
		return false
	}
	var touched []types.Type
	for _, instr := range fn.Blocks[0].Instrs {
		switch in := instr.(type) {
		case *ssa.Store:
			touched = append(touched, in.Val.Type())
		case *ssa.UnOp:
			if in.Op == token.MUL || in.Op == token.ARROW {
				touched = append(touched, in.Type())
			}
		case *ssa.FieldAddr, *ssa.Convert, *ssa.ChangeType, *ssa.BinOp, *ssa.Return:
		default:
			return false
		}
	}
	return len(touched) == 1 && isWord(touched[0])
}

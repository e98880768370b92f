package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// A callable's exception, or a goroutine's panic, aborts a function at a point where it calls Python or waits. That
// leaves an object half changed if there are writes on both sides of the point, and locked if the unlocking is not
// deferred. This file finds both, from the order of the notes that a function's instructions make.

// stepNoting is step for the sharing analysis. It also remembers which notes the instruction makes.
func (f *frame) stepNoting(instr ssa.Instruction) {
	calledBack := f.calledBack
	own := f.notesOf(func() { f.step(instr) }).Filter(func(r heap.Ref) bool {
		return r.At == writes || r.At == locks || r.At == unlocks || isAbortPoint(r)
	})
	if len(own) == 0 {
		return
	}
	if f.calledBack != calledBack && slices.ContainsFunc(own, isAbortPoint) { // the callback may run in a loop
		f.notes = f.notes.Absorb(replaceVerb(halfChanges, writtenObjects(own)))
	}
	if f.notesAt == nil {
		f.notesAt = map[ssa.Instruction]heap.Value{}
	}
	f.notesAt[instr] = f.Plus(f.notesAt[instr], own)
}

func isAbortPoint(r heap.Ref) bool { return r.At == pauses || r.At == waits || r.At == joins }

func isVariable(r heap.Ref) bool { return r.Obj < heap.Outside && r.Obj > firstPart }

func withVerb(verb heap.Path, notes heap.Value) heap.Value {
	return notes.Filter(func(r heap.Ref) bool { return r.At == verb })
}

func writtenObjects(notes heap.Value) heap.Value {
	return notes.Filter(func(r heap.Ref) bool { return r.At == writes && !isVariable(r) })
}

// replaceVerb returns notes with another verb.
func replaceVerb(verb heap.Path, notes heap.Value) heap.Value {
	return notes.Rewrite(func(r heap.Ref) heap.Ref {
		r.At = verb
		return r
	})
}

// abortNotes returns the notes that follow from the order of the frame's other notes. The frame must be at its fixed
// point.
func (f *frame) abortNotes() (found heap.Value) {
	var deferredWrites, deferredUnlocks heap.Value
	for instr, notes := range f.notesAt {
		if code.IsDefer(instr) {
			deferredWrites = deferredWrites.Union(writtenObjects(notes))
			deferredUnlocks = deferredUnlocks.Union(withVerb(unlocks, notes))
		}
	}
	for instr, notes := range f.notesAt {
		for _, lock := range withVerb(locks, notes) {
			unlock := heap.Ref{At: unlocks, Obj: lock.Obj, Off: lock.Off}
			if deferredUnlocks.Has(unlock) || !f.notes.Has(unlock) {
				continue
			}
			found = found.Union(replaceVerb(leavesLocked, heap.Value{lock}))
			if f.mayAbortBefore(instr, unlock) {
				found = found.Union(replaceVerb(halfChanges, heap.Value{lock}))
			}
		}
	}
	if len(deferredWrites) > 0 { // a deferred write is taken to be a rollback
		f.notes = f.notes.Filter(func(r heap.Ref) bool { return r.At != halfChanges })
		return found
	}
	return found.Union(replaceVerb(halfChanges, f.writtenAroundAborts()))
}

// mayAbortBefore reports whether the function may be aborted after start, and before an instruction that makes note.
func (f *frame) mayAbortBefore(start ssa.Instruction, note heap.Ref) bool {
	makesNote := func(instr ssa.Instruction) bool { return f.notesAt[instr].Has(note) }
	following := code.FollowingUntil([]ssa.Instruction{start}, makesNote)
	return slices.ContainsFunc(following, f.isAbortPoint)
}

func (f *frame) isAbortPoint(instr ssa.Instruction) bool {
	return !code.IsDefer(instr) && slices.ContainsFunc(f.notesAt[instr], isAbortPoint)
}

// writtenAroundAborts returns all that is written, if some of it may be written before an abort point and some after.
// The order inside a callee is not known here, so a call that both writes and may abort counts on one side only.
func (f *frame) writtenAroundAborts() (written heap.Value) {
	var writers, aborts, abortsAfterWrites []ssa.Instruction
	isWriter := func(instr ssa.Instruction) bool { return len(writtenObjects(f.notesAt[instr])) > 0 }
	for instr, notes := range f.notesAt {
		if isWriter(instr) {
			writers = append(writers, instr)
			written = written.Union(writtenObjects(notes))
		}
		if f.isAbortPoint(instr) {
			aborts = append(aborts, instr)
		}
	}
	if len(writers) == 0 || len(aborts) == 0 {
		return nil
	}
	for _, instr := range code.FollowingUntil(writers, nil) {
		if f.isAbortPoint(instr) && isWriter(instr) {
			return written
		} else if f.isAbortPoint(instr) {
			abortsAfterWrites = append(abortsAfterWrites, instr)
		}
	}
	writingAborts := slices.DeleteFunc(aborts, func(instr ssa.Instruction) bool { return !isWriter(instr) })
	if slices.ContainsFunc(code.FollowingUntil(append(abortsAfterWrites, writingAborts...), nil), isWriter) {
		return written
	}
	return nil
}

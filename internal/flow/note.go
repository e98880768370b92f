package flow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// The sharing analysis notes what a call does to the memory that other threads can reach too: the objects that
// Python passes, and the module's package variables. Those are its roots. A note is a ref into a root, with a
// verb in place of its path, so a summary carries it to the caller like any other value.

// The verbs. Each says what the call may do to the root that the note points into.
const (
	reads        heap.Path = 1 + iota // the root's address is taken, or it is loaded whole
	writes                            // the root is written
	changes                           // the root is written, perhaps under a mutex or through a thread-safe type
	maybeWrites                       // code that is not read may write the root
	storesRoot                        // another root is stored in the root
	storedInRoot                      // the root is stored in another
	storesNew                         // new memory is stored in the root
	locks                             // a mutex is locked, and nothing has unlocked it yet
	unlocks                           // a mutex is unlocked, and nothing has locked it yet
	guards                            // a mutex is both locked and unlocked
	polls                             // the root is looked at without waiting, as by an atomic load
	waits                             // the call waits for another goroutine, or wakes one
	adds                              // the call adds to a WaitGroup
	joins                             // the call waits for a WaitGroup
	mayLock                           // one of several possible callees locks or polls the root
	mayWait                           // one of several possible callees waits
	spawns                            // a goroutine is started; this note points to heap.Outside
	pauses                            // Python may be called; this too points to heap.Outside
	unread                            // a function of the bound modules was too large to analyse; so does this
	halfChanges                       // an aborted call leaves the root half changed: see abort.go
	leavesLocked                      // a panic may skip the unlocking of a mutex
)

// note records that the verb applies to the roots that v points into.
func (f *frame) note(verb heap.Path, v heap.Value) {
	if f.mode != sharing {
		return
	}
	for _, r := range v {
		blocks := verb == waits || verb == mayWait || verb == joins ||
			verb == spawns || verb == pauses || verb == unread
		switch {
		case f.isRoot(r):
			f.notes = f.notes.Absorb(heap.Value{{At: verb, Obj: r.Obj, Off: r.Off & heap.StepMask}})
		case blocks && (r.Obj == heap.Outside || verb == waits && f.Objects[r.Obj].Kept != nil):
			f.notes = f.notes.Absorb(heap.Value{{At: verb, Obj: heap.Outside}})
		}
	}
}

func (f *frame) isRoot(r heap.Ref) bool { return r.Obj < heap.Outside || f.Is(r, heap.Lasting) }

// rootsOf returns the roots that v leads to, without looking inside them.
func (f *frame) rootsOf(v heap.Value) (found heap.Value) {
	seen := make([]bool, len(f.Objects))
	var visit func(heap.Value)
	visit = func(v heap.Value) {
		for _, r := range v {
			if f.isRoot(r) {
				found = append(found, heap.Ref{Obj: r.Obj, Off: r.Off & heap.StepMask})
			} else if r.Obj != heap.Outside && !seen[r.Obj] {
				seen[r.Obj] = true
				visit(f.Objects[r.Obj].Contents)
			}
		}
	}
	visit(v)
	return heap.Sorted(found)
}

// shares reports whether the sharing analysis has a root at stake in the values.
func (f *frame) shares(values ...heap.Value) bool {
	return f.mode == sharing && f.Leads(values, f.isRoot)
}

func (f *frame) noteHeld(addr, v heap.Value) {
	if f.mode != sharing || !slices.ContainsFunc(addr, f.isRoot) {
		return
	}
	if stored := f.rootsOf(v); len(stored) > 0 {
		f.note(storesRoot, addr)
		f.note(storedInRoot, stored)
	}
	if slices.ContainsFunc(v, func(r heap.Ref) bool { return !f.Lasts(r) }) {
		f.note(storesNew, addr)
	}
}

// notePolls notes that site looks at something which another thread may change. That is a wait if it ends a loop.
func (f *frame) notePolls(v heap.Value, site ssa.Instruction) {
	if f.mode != sharing {
		return
	}
	f.note(polls, v)
	if code.EndsLoop(site) {
		f.note(waits, v.Filter(func(r heap.Ref) bool { return r.Obj != heap.Outside }))
	}
}

// includeNotes adds a copy of a callee's notes to the frame's.
func (f *frame) includeNotes(notes heap.Value, site ssa.Instruction) {
	f.notes = f.notes.Absorb(notes)
	if polled := notes.Filter(func(r heap.Ref) bool { return r.At == polls || r.At == guards }); len(polled) > 0 {
		f.notePolls(polled, site)
	}
}

// guarded returns the notes of a whole function. If it locks and unlocks a mutex inside a root, it is trusted
// to guard what it writes there.
func guarded(notes heap.Value) heap.Value {
	both := func(r heap.Ref) bool {
		return notes.Has(heap.Ref{At: locks, Obj: r.Obj, Off: r.Off}) &&
			notes.Has(heap.Ref{At: unlocks, Obj: r.Obj, Off: r.Off})
	}
	return notes.Rewrite(func(r heap.Ref) heap.Ref {
		if both(r) && (r.At == locks || r.At == unlocks || r.At == writes || r.At == maybeWrites) {
			r.At = guards
		}
		return r
	})
}

// notesApart returns the notes that an evaluation makes, and leaves the frame's own as they were. The next call
// overwrites the result.
func (f *frame) notesApart(evaluate func()) heap.Value {
	earlier := f.notes
	f.notes = nil
	if last := len(f.spareNotes) - 1; last >= 0 {
		f.notes = f.spareNotes[last][:0]
		f.spareNotes = f.spareNotes[:last]
	}
	evaluate()
	own := f.notes
	f.notes = earlier
	f.spareNotes = append(f.spareNotes, own)
	return own
}

// notesOf returns the notes that an evaluation makes, and adds them to the frame's. It shares notesApart's memory.
func (f *frame) notesOf(evaluate func()) heap.Value {
	own := f.notesApart(evaluate)
	f.notes = f.notes.Absorb(own)
	return own
}

// evalOneOf evaluates calls of which only one is made. That one of them synchronises says nothing of the others.
func (f *frame) evalOneOf(evaluate func() heap.Value) (result heap.Value) {
	own := f.notesApart(func() { result = evaluate() })
	f.notes = f.notes.Absorb(own.Rewrite(func(r heap.Ref) heap.Ref {
		switch r.At {
		case locks, unlocks, guards, polls:
			r.At = mayLock
		case waits, joins:
			r.At = mayWait
		}
		return r
	}))
	return result
}

// Contracts speak of the memory of arguments. This file adds what the sharing analysis must know besides.

// threadSafe lists the packages under contract whose types may be used concurrently.
var threadSafe = strings.Fields(`
	context crypto/rand crypto/tls html/template io log log/slog net net/http os os/exec regexp runtime sync
	sync/atomic text/template time unique weak`)

// stateful lists the trees under contract whose methods change their receivers.
var stateful = []string{"compress", "encoding", "hash"}

// syncVerbs says what a function does to its first argument, by package and by F, M or T.M.
var syncVerbs = map[string]map[string]heap.Path{
	"sync": {
		"Lock": locks, "RLock": locks, "TryLock": locks, "TryRLock": locks, "Unlock": unlocks, "RUnlock": unlocks,
		"Cond.Wait": waits, "Signal": waits, "Broadcast": waits, "Add": adds, "Go": adds, "Wait": joins, "Load": polls,
	},
	"sync/atomic": {"Load": polls, "LoadInt32": polls, "LoadInt64": polls, "LoadUint32": polls, "LoadUint64": polls},
	"context":     {"Err": polls},
	"io":          {"Read": waits, "Write": waits},
	"net": {
		"Accept": waits, "AcceptTCP": waits, "AcceptUnix": waits,
		"Read": waits, "ReadFrom": waits, "ReadFromUDP": waits,
	},
	"net/http":   {"Serve": waits, "ServeTLS": waits, "ListenAndServe": waits, "ListenAndServeTLS": waits},
	"crypto/tls": {"Read": waits},
	"os":         {"Wait": waits},
	"os/exec":    {"Wait": waits},
}

// noteContract notes a call of a function under contract, or of any stream of the standard library if isStream.
// It reports whether the first argument looks after itself, whatever the contract says is written.
func (f *frame) noteContract(
	c *call, k *contract.Contract, callee *types.Func, isStream bool, args []heap.Value,
) (safe bool) {
	if f.mode != sharing || len(args) == 0 {
		return false
	}
	for i, arg := range args {
		if k.UsageOf(i) != contract.Ignored {
			f.note(reads, f.rootsOf(arg))
		}
		if i > 0 && k.UsageOf(i)&(contract.Kept|contract.Escapes|contract.Attached) != 0 {
			f.noteHeld(args[0], arg)
		}
	}
	pkg := callee.Pkg().Path()
	tree, _, _ := strings.Cut(pkg, "/")
	isMethod := callee.Signature().Recv() != nil || pkg == "sync/atomic"
	verb, found := syncVerbs[pkg][contract.MemberName(callee)]
	if !found {
		verb = syncVerbs[pkg][callee.Name()]
	}
	switch {
	case isStream:
		f.note(mayWait, args[0])
		f.note(maybeWrites, args[0])
	case isMethod && slices.Contains(stateful, tree):
		f.note(writes, args[0])
	case verb == polls:
		f.notePolls(args[0], c.site)
	case verb != 0 && isMethod:
		f.note(verb, args[0])
	case verb != 0:
		f.note(verb, heap.Unknown)
	}
	return isMethod && !isStream && slices.Contains(threadSafe, pkg)
}

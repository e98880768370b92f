package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// A frame is the analysis of one function for one shape of arguments.
type frame struct {
	*heap.Heap
	*analysis
	fn     *ssa.Function // nil in the frame that stands for Python
	plan   []program.PlannedBlock
	inputs int // how many of the objects came from the caller
	values map[ssa.Value]heap.Value
	live   []bool // by block: whether it can run, given the dynamic types

	result    heap.Value
	thrown    heap.Value // what it may panic with
	unwinding heap.Value // what its caller may panic with, for recover

	streams   heap.Value // the readers and writers whose calls are being evaluated
	unordered bool       // whether the call being evaluated may be made at any time, and repeatedly
	running   *task      // the goroutine being evaluated, or nil

	notes         heap.Value                     // for sharing: see note.go; changed in place
	spareNotes    []heap.Value                   // memory for notesApart
	notesAt       map[ssa.Instruction]heap.Value // those of them whose order matters
	sharedNumbers numbers                        // the kinds of number written to shared memory

	edits  edits                          // to shared memory
	writes map[ssa.Instruction]heap.Value // for freshness: the local objects that each may write

	lastCalls                  map[ssa.Instruction]*lastCall // see repeat.go
	spent, spawned, calledBack int

	// These describe the latest pass over the function.
	traces       map[ssa.Instruction]*join.Trace
	tasks        []*task
	handouts     []handout
	publications []publication
	lent         []lentPiece // by callees
}

// runToFixedPoint repeats pass until it adds no facts.
func (f *frame) runToFixedPoint(pass func()) {
	clear(f.lastCalls) // a recursion has new summaries in each round
	f.Changed = true
	for f.Changed {
		f.Changed = false
		f.traces = nil
		f.tasks = nil
		f.handouts = nil
		f.publications = nil
		f.lent = nil
		pass()
		f.evalUnordered(f.runTasks)
		if len(f.thrown) > 0 && f.fn != nil && f.Catches(f.fn) && code.DefersAcross(f.fn) {
			f.escapeToUnknown(f.thrown, "recovered by a call that is deferred in a range over a func", nil)
		}
		f.SpreadKept()
		if !f.Changed {
			f.findMultiInstance()
		}
	}
}

// pass evaluates each live instruction once.
func (f *frame) pass() {
	for _, b := range f.plan {
		if !f.live[b.Block.Index] {
			continue
		}
		f.spend(len(b.Steps) + 1)
		for _, instr := range b.Steps {
			if f.mode == sharing {
				f.stepNoting(instr)
			} else {
				f.step(instr)
			}
			if f.withArrow {
				f.checkBatches(instr)
			} else if f.mode == precise || f.mode == coarse {
				f.noteRawUse(instr)
			}
		}
		for _, next := range f.successors(b.Block) {
			if !f.live[next.Index] {
				f.live[next.Index], f.Changed = true, true
			}
		}
	}
}

// successors leaves out a branch that a constant rules out, or on which an
// impossible type assertion has succeeded.
func (f *frame) successors(b *ssa.BasicBlock) []*ssa.BasicBlock {
	if c, ok := code.Condition(b).(*ssa.Const); ok && c.Value != nil {
		if constant.BoolVal(c.Value) {
			return b.Succs[:1]
		}
		return b.Succs[1:]
	}
	if ok, isOK := code.Condition(b).(*ssa.Extract); isOK && ok.Index == 1 {
		if assert, isAssert := ok.Tuple.(*ssa.TypeAssert); isAssert && len(f.matching(assert)) == 0 {
			return b.Succs[1:]
		}
	}
	return b.Succs
}

func (f *frame) get(v ssa.Value) heap.Value {
	switch v := v.(type) {
	case *ssa.Const, *ssa.Builtin:
		return nil
	case *ssa.Global:
		if f.mode == sharing {
			return f.pointerToGlobal(v)
		}
		return f.fields()
	case *ssa.Function:
		return f.Alloc(heap.Object{Kind: heap.Closure, Fn: v, Origin: f.Origin(v, 0)}, nil)
	}
	return f.values[v]
}

func (f *frame) set(v ssa.Value, more heap.Value) {
	if len(more) == 0 {
		return
	}
	if gotypes.IsString(v.Type()) {
		more = more.LocalPart() // nothing can be done to a string that Go owns
	}
	old := f.values[v]
	if all := f.Plus(old, more); len(all) != len(old) && !f.Flat(v.Type()) {
		f.values[v], f.Changed = all, true
	}
}

// matters reports whether v leads to memory that the present question is about.
func (f *frame) matters(v heap.Value) bool {
	if f.mode == freshness {
		return !f.Inert(v)
	}
	return len(f.BorrowedPart(f.Reach(v))) > 0
}

// newCell allocates memory for values of type elem. Memory that holds only
// numbers matters only to freshness, and to sharing if Python can hold it as an object.
func (f *frame) newCell(site ssa.Instruction, elem types.Type) heap.Value {
	if f.Flat(elem) && f.mode != freshness && !(f.mode == sharing && gotypes.IsStruct(elem)) {
		return nil
	}
	return f.Alloc(heap.Object{Origin: f.Origin(site, 0), Syncs: f.Synchronises(elem)}, nil)
}

func (f *frame) step(instr ssa.Instruction) {
	switch in := instr.(type) {
	case *ssa.Call:
		f.set(in, f.callIfChanged(in))
	case *ssa.Defer:
		f.callIfChanged(in)
	case *ssa.Go:
		f.spawn(task{call: f.callAt(in), origin: in})
	case *ssa.Store:
		addr := f.get(in.Addr)
		f.write(addr, numbersIn(in.Val.Type()), "assigned to", in)
		f.store(addr, f.get(in.Val), in)
	case *ssa.MapUpdate:
		m := f.get(in.Map)
		f.write(m, 0, "assigned to", in)
		f.store(m, f.get(in.Key).Under(heap.MapKey).Union(f.get(in.Value).Under(heap.MapValue)), in)
	case *ssa.Send:
		f.send(in, in.Chan, in.X)
	case *ssa.Panic:
		if v := f.get(in.X); f.matters(v) {
			f.Grow(&f.thrown, v)
		}
	case *ssa.Return:
		for i, result := range in.Results {
			f.Grow(&f.result, f.get(result).Under(resultPath(i, len(in.Results))))
		}
	case ssa.Value:
		f.set(in, f.compute(in))
	}
}

// store makes v reachable from addr, and tells the freshness and sharing analyses so.
func (f *frame) store(addr, v heap.Value, site ssa.Instruction) {
	f.Put(addr, v, site)
	f.publish(addr, v, site)
	f.noteHeld(addr, v)
}

// write records that the memory at addr is changed to hold numbers of these kinds, if any.
func (f *frame) write(addr heap.Value, n numbers, what string, site ssa.Instruction) {
	f.noteWrite(addr, n, site)
	f.note(writes, addr)
	f.note(changes, addr)
	for _, r := range addr {
		if f.Lasts(r) {
			f.sharedNumbers |= n
		}
		if !r.Obj.Shared() && f.Objects[r.Obj].Written == nil && !f.Is(r, heap.Box) && !f.Is(r, heap.Closure) {
			f.Objects[r.Obj].Written = &heap.Reason{What: what, At: site}
		}
	}
}

// resultPath returns where a call's value holds the i-th of n results.
func resultPath(i, n int) heap.Path {
	if n == 1 {
		return 0
	}
	return heap.Field(i)
}

func (f *frame) send(site ssa.Instruction, channel, v ssa.Value) {
	f.store(f.get(channel), f.get(v), site)
	f.note(waits, f.get(channel))
	f.traceAt(site).Signal(join.Send, f.get(channel))
}

// compute evaluates an instruction that yields a value and is not a call.
func (f *frame) compute(v ssa.Value) heap.Value {
	switch in := v.(type) {
	case *ssa.Alloc:
		return f.newCell(in, gotypes.ElemOf(in.Type()))
	case *ssa.MakeSlice:
		return f.newCell(in, gotypes.ElemOf(in.Type()))
	case *ssa.MakeMap:
		return f.Alloc(heap.Object{Origin: f.Origin(in, 0)}, nil)
	case *ssa.MakeChan:
		return f.Alloc(heap.Object{Origin: f.Origin(in, 0), Syncs: true}, nil)
	case *ssa.MakeInterface:
		if _, isParam := types.Unalias(in.X.Type()).(*types.TypeParam); isParam {
			f.Keep(f.get(in.X), &heap.Reason{What: "converted to an interface in generic code", At: in})
			return heap.Unknown
		}
		return f.Alloc(heap.Object{Kind: heap.Box, Typ: in.X.Type(), Origin: f.Origin(in, 0)}, f.get(in.X))
	case *ssa.MakeClosure:
		var captured heap.Value
		for i, binding := range in.Bindings {
			captured = captured.Union(f.get(binding).Under(heap.Field(i)))
		}
		return f.Alloc(heap.Object{Kind: heap.Closure, Fn: in.Fn.(*ssa.Function), Origin: f.Origin(in, 0)}, captured)
	case *ssa.FieldAddr:
		addr := f.get(in.X).Offset(heap.Field(in.Field))
		f.note(reads, addr)
		return addr
	case *ssa.IndexAddr:
		if f.Synchronises(gotypes.ElemOf(in.Type())) {
			f.MarkMultiInstance(f.get(in.X))
		}
		return f.unfixed(f.get(in.X))
	case *ssa.Index:
		return f.unfixed(f.get(in.X))
	case *ssa.Field:
		return f.get(in.X).Part(heap.Field(in.Field))
	case *ssa.Extract:
		return f.get(in.Tuple).Part(heap.Field(in.Index))
	case *ssa.Slice:
		if n, ok := code.ConstInt(in.Max); ok && n == 0 {
			return nil // x[:0:0] gives no way to the elements
		}
		return f.get(in.X)
	case *ssa.Lookup:
		return commaOK(f.unfixed(f.Load(f.get(in.X))).Part(heap.MapValue), in.CommaOk)
	case *ssa.Next:
		entries := f.unfixed(f.Load(f.get(in.Iter)))
		return entries.Part(heap.MapKey).Under(heap.Field(1)).Union(entries.Part(heap.MapValue).Under(heap.Field(2)))
	case *ssa.TypeAssert:
		return commaOK(f.assert(in), in.CommaOk)
	case *ssa.Select:
		return f.selectCase(in)
	case *ssa.Convert:
		return f.convert(in)
	case *ssa.UnOp:
		return f.unary(in)
	case *ssa.BinOp:
		if gotypes.IsString(in.Type()) && (code.IsText(in.X) || code.IsText(in.Y)) {
			return nil // concatenation copies, unless one side is empty
		}
		if code.IsDistance(in) {
			return nil
		}
	}
	// Phis, changes of type and arithmetic on addresses lead where their operands do.
	var all heap.Value
	var buf [4]*ssa.Value
	for _, operand := range v.(ssa.Instruction).Operands(buf[:0]) {
		if *operand != nil {
			all = f.Plus(all, f.get(*operand))
		}
	}
	return all
}

func commaOK(v heap.Value, tuple bool) heap.Value {
	if tuple {
		return v.Under(heap.Field(0))
	}
	return v
}

func (f *frame) unary(in *ssa.UnOp) heap.Value {
	x := f.get(in.X)
	switch in.Op {
	case token.MUL:
		f.note(reads, x)
		if r := program.ReplacedParameter(in.X); r.Initial != nil && !code.Precedes(r.Later, in) {
			return f.Load(x).Union(f.get(r.Initial.Val))
		}
		return f.Load(x)
	case token.ARROW:
		f.traceAt(in).Wait(join.Receive, x)
		f.note(waits, x)
		return commaOK(f.unfixed(f.Load(x)), in.CommaOk)
	}
	return x
}

// selectCase evaluates a select. None of its receives is sure to happen: package join looks at the cases.
func (f *frame) selectCase(in *ssa.Select) heap.Value {
	var tuple heap.Value
	next := 2 // after the index of the case and its ok
	for _, state := range in.States {
		if state.Dir == types.SendOnly {
			f.send(in, state.Chan, state.Send)
			continue
		}
		f.notePolls(f.get(state.Chan), in)
		if in.Blocking {
			f.note(waits, f.get(state.Chan))
		}
		tuple = tuple.Union(f.unfixed(f.Load(f.get(state.Chan))).Under(heap.Field(next)))
		next++
	}
	return tuple
}

func (f *frame) convert(in *ssa.Convert) heap.Value {
	x := f.get(in.X)
	if f.Flat(in.Type()) && !gotypes.Open(in.X.Type()) {
		f.escapeToUnknown(x.LocalPart(), "its address is turned into a number", in)
		return nil
	}
	areConcrete := !gotypes.Open(in.Type()) && !gotypes.Open(in.X.Type())
	if areConcrete && gotypes.IsString(in.Type()) != gotypes.IsString(in.X.Type()) {
		if gotypes.IsString(in.Type()) {
			return nil
		}
		return f.newCell(in, gotypes.ElemOf(in.Type()))
	}
	ptr, isPointer := in.Type().Underlying().(*types.Pointer)
	if isPointer && f.Flat(ptr.Elem()) && slices.ContainsFunc(x, f.Lasts) {
		f.sharedNumbers = anyNumber // it may be written as numbers of another kind
	}
	if isPointer && !f.Flat(ptr.Elem()) {
		// An unsafe cast may find any pointer of the object in any field.
		for _, r := range x {
			if f.Is(r, heap.Cell) {
				f.Add(r.Obj, f.Objects[r.Obj].Contents.WithoutLayout())
			}
		}
	}
	return x
}

// matching returns the dynamic values for which an assertion may succeed.
func (f *frame) matching(in *ssa.TypeAssert) heap.Value {
	return f.get(in.X).Filter(func(r heap.Ref) bool {
		return r.Obj.Shared() || f.IsArrow(r) || f.Is(r, heap.Box) && f.Satisfies(f.Objects[r.Obj].Typ, in.AssertedType)
	})
}

func (f *frame) assert(in *ssa.TypeAssert) heap.Value {
	v := f.matching(in)
	if _, isParam := types.Unalias(in.AssertedType).(*types.TypeParam); isParam {
		return v.Union(f.Load(v)) // it may or may not be an interface
	}
	if types.IsInterface(in.AssertedType) {
		return v
	}
	return f.Load(v).Union(v.Filter(f.IsArrow))
}

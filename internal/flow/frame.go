package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A frame is the analysis of one function for one shape of arguments.
type frame struct {
	heap
	*analysis
	fn     *ssa.Function // nil in the frame that stands for Python
	inputs int           // how many of the objects came from the caller
	values map[ssa.Value]value
	live   []bool // by block: whether it can run, given the dynamic types

	result    value
	thrown    value // what it may panic with
	unwinding value // what its caller may panic with, for recover

	streams    value // those that callIO is in the middle of
	disordered bool  // whether it is in the middle of disorder
	running    *task // the one that runTasks is in the middle of

	edits  edits                     // to shared memory
	writes map[ssa.Instruction]value // for freshness: the local objects that each may write

	// These describe the latest pass over the function.
	traces       map[ssa.Instruction]*trace
	tasks        []*task
	handouts     []handout
	publications []publication
	lent         []lentPiece // by callees
}

// settle repeats pass until it adds no facts.
func (f *frame) settle(pass func()) {
	for f.changed = true; f.changed; {
		f.changed = false
		f.traces, f.tasks, f.handouts, f.publications, f.lent = nil, nil, nil, nil, nil
		pass()
		f.disorder(f.runTasks)
		if len(f.thrown) > 0 && f.fn != nil && f.catches(f.fn) && defersAcross(f.fn) {
			f.surrender(f.thrown, "recovered by a call that is deferred in a range over a func", nil)
		}
		f.spreadKept()
		if !f.changed {
			f.findPlurals()
		}
	}
}

// pass evaluates each live instruction once.
func (f *frame) pass() {
	for _, b := range f.planFor(f.fn) {
		if !f.live[b.block.Index] {
			continue
		}
		f.spend(len(b.steps) + 1)
		for _, instr := range b.steps {
			f.step(instr)
		}
		for _, next := range f.successors(b.block) {
			if !f.live[next.Index] {
				f.live[next.Index], f.changed = true, true
			}
		}
	}
}

// successors leaves out a branch that a constant rules out, or on which an
// impossible type assertion has succeeded.
func (f *frame) successors(b *ssa.BasicBlock) []*ssa.BasicBlock {
	if c, ok := condition(b).(*ssa.Const); ok && c.Value != nil {
		if constant.BoolVal(c.Value) {
			return b.Succs[:1]
		}
		return b.Succs[1:]
	}
	if ok, isOK := condition(b).(*ssa.Extract); isOK && ok.Index == 1 {
		if assert, isAssert := ok.Tuple.(*ssa.TypeAssert); isAssert && len(f.matching(assert)) == 0 {
			return b.Succs[1:]
		}
	}
	return b.Succs
}

// condition returns the value that b branches on, or nil.
func condition(b *ssa.BasicBlock) ssa.Value {
	if branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If); ok {
		return branch.Cond
	}
	return nil
}

func (f *frame) get(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const, *ssa.Builtin:
		return nil
	case *ssa.Global:
		if f.mode == freshness {
			return pointerTo(fixed)
		}
		return pointerTo(f.globalID(v))
	case *ssa.Function:
		return f.alloc(object{kind: closure, fn: v, origin: origin{site: v}}, nil)
	}
	return f.values[v]
}

func (f *frame) set(v ssa.Value, more value) {
	if len(more) == 0 || f.flat(v.Type()) {
		return
	}
	if isString(v.Type()) {
		more = more.localPart() // nothing can be done to a string that Go owns
	}
	old := f.values[v]
	if all := old.union(more); len(all) != len(old) {
		f.values[v], f.changed = all, true
	}
}

// matters reports whether v leads to memory that the present question is about.
func (f *frame) matters(v value) bool {
	if f.mode == freshness {
		return !f.inert(v)
	}
	return len(f.borrowedPart(f.reach(v))) > 0
}

// newCell allocates memory for values of type elem. Memory that holds only
// numbers matters only to freshness, and to sharing if Python can hold it as an object.
func (f *frame) newCell(site ssa.Instruction, elem types.Type) value {
	if f.flat(elem) && f.mode != freshness && !(f.mode == sharing && isStruct(elem)) {
		return nil
	}
	return f.alloc(object{origin: origin{site: site}, syncs: f.synchronises(elem)}, nil)
}

func (f *frame) step(instr ssa.Instruction) {
	switch in := instr.(type) {
	case *ssa.Call:
		f.set(in, f.dispatch(f.callAt(in)))
	case *ssa.Defer:
		f.dispatch(f.callAt(in))
	case *ssa.Go:
		f.spawn(task{call: f.callAt(in), origin: in})
	case *ssa.Store:
		addr := f.get(in.Addr)
		f.write(addr, numbersIn(in.Val.Type()), "assigned to", in)
		f.store(addr, f.get(in.Val), in)
	case *ssa.MapUpdate:
		m := f.get(in.Map)
		f.write(m, 0, "assigned to", in)
		f.store(m, f.get(in.Key).under(mapKey).union(f.get(in.Value).under(mapValue)), in)
	case *ssa.Send:
		f.send(in, in.Chan, in.X)
	case *ssa.Panic:
		if v := f.get(in.X); f.matters(v) {
			f.grow(&f.thrown, v)
		}
	case *ssa.Return:
		for i, result := range in.Results {
			f.grow(&f.result, f.get(result).under(resultPath(i, len(in.Results))))
		}
	case ssa.Value:
		f.set(in, f.compute(in))
	}
}

// store is put, with what the other modes note of it.
func (f *frame) store(addr, v value, site ssa.Instruction) {
	f.put(addr, v, site)
	f.publish(addr, v, site)
	f.noteHeld(addr, v)
}

// write records that the memory at addr is changed to hold numbers of these kinds, if any.
func (f *frame) write(addr value, n numbers, what string, site ssa.Instruction) {
	f.noteWrite(addr, n, site)
	f.note(writes, addr)
	for _, r := range addr {
		if f.lasts(r) {
			f.sharedNumbers |= n
		}
		if r.obj.shared() {
			f.globals = f.globals.union(pointerTo(r.obj).globalPart())
		} else if o := &f.objects[r.obj]; o.written == nil && o.kind != box && o.kind != closure {
			o.written = &reason{what: what, at: site}
		}
	}
}

// resultPath returns where a call's value holds the i-th of n results.
func resultPath(i, n int) path {
	if n == 1 {
		return 0
	}
	return field(i)
}

func (f *frame) send(site ssa.Instruction, channel, v ssa.Value) {
	f.store(f.get(channel), f.get(v), site)
	f.note(waits, f.get(channel))
	f.traceAt(site).signal(send, f.get(channel))
}

// compute evaluates an instruction that yields a value and is not a call.
func (f *frame) compute(v ssa.Value) value {
	switch in := v.(type) {
	case *ssa.Alloc:
		return f.newCell(in, elemOf(in.Type()))
	case *ssa.MakeSlice:
		return f.newCell(in, elemOf(in.Type()))
	case *ssa.MakeMap:
		return f.alloc(object{origin: origin{site: in}}, nil)
	case *ssa.MakeChan:
		return f.alloc(object{origin: origin{site: in}, syncs: true}, nil)
	case *ssa.MakeInterface:
		if _, isParam := types.Unalias(in.X.Type()).(*types.TypeParam); isParam {
			f.keep(f.get(in.X), &reason{what: "converted to an interface in generic code", at: in})
			return unknown
		}
		return f.alloc(object{kind: box, typ: in.X.Type(), origin: origin{site: in}}, f.get(in.X))
	case *ssa.MakeClosure:
		var captured value
		for i, binding := range in.Bindings {
			captured = captured.union(f.get(binding).under(field(i)))
		}
		return f.alloc(object{kind: closure, fn: in.Fn.(*ssa.Function), origin: origin{site: in}}, captured)
	case *ssa.FieldAddr:
		addr := f.get(in.X).offset(field(in.Field))
		f.note(reads, addr)
		return addr
	case *ssa.IndexAddr:
		if f.synchronises(elemOf(in.Type())) {
			f.pluralise(f.get(in.X))
		}
		return f.unfixed(f.get(in.X))
	case *ssa.Index:
		return f.unfixed(f.get(in.X))
	case *ssa.Field:
		return f.get(in.X).part(field(in.Field))
	case *ssa.Extract:
		return f.get(in.Tuple).part(field(in.Index))
	case *ssa.Slice:
		if n, ok := constInt(in.Max); ok && n == 0 {
			return nil // x[:0:0] gives no way to the elements
		}
		return f.get(in.X)
	case *ssa.Lookup:
		return commaOK(f.unfixed(f.load(f.get(in.X))).part(mapValue), in.CommaOk)
	case *ssa.Next:
		entries := f.unfixed(f.load(f.get(in.Iter)))
		return entries.part(mapKey).under(field(1)).union(entries.part(mapValue).under(field(2)))
	case *ssa.TypeAssert:
		return commaOK(f.assert(in), in.CommaOk)
	case *ssa.Select:
		return f.selectCase(in)
	case *ssa.Convert:
		return f.convert(in)
	case *ssa.UnOp:
		return f.unary(in)
	case *ssa.BinOp:
		if isString(in.Type()) && (isText(in.X) || isText(in.Y)) {
			return nil // concatenation copies, unless one side is empty
		}
		if isDistance(in) {
			return nil
		}
	}
	// Phis, changes of type and arithmetic on addresses lead where their operands do.
	var all value
	var buf [4]*ssa.Value
	for _, operand := range v.(ssa.Instruction).Operands(buf[:0]) {
		if *operand != nil {
			all = all.union(f.get(*operand))
		}
	}
	return all
}

// isDistance reports whether op measures an address, as p-q, p%8 and p&7 do, rather than moves it.
func isDistance(op *ssa.BinOp) bool {
	switch op.Op {
	case token.SUB:
		from, ok := op.Y.(*ssa.Convert)
		return ok && types.Identical(from.X.Type().Underlying(), types.Typ[types.UnsafePointer])
	case token.AND:
		mask, ok := constInt(op.Y)
		return ok && mask < 1<<16
	}
	return op.Op == token.REM
}

func commaOK(v value, tuple bool) value {
	if tuple {
		return v.under(field(0))
	}
	return v
}

func (f *frame) unary(in *ssa.UnOp) value {
	x := f.get(in.X)
	switch in.Op {
	case token.MUL:
		f.note(reads, x)
		if r := replacedParameter(in.X); r.initial != nil && !precedes(r.later, in) {
			return f.load(x).union(f.get(r.initial.Val))
		}
		return f.load(x)
	case token.ARROW:
		f.traceAt(in).wait(receive, x)
		f.note(waits, x)
		return commaOK(f.unfixed(f.load(x)), in.CommaOk)
	}
	return x
}

// selectCase evaluates a select. None of its receives is sure to happen: see findCaseWaits.
func (f *frame) selectCase(in *ssa.Select) value {
	var tuple value
	next := 2 // after the index of the case and its ok
	for _, state := range in.States {
		if state.Dir == types.SendOnly {
			f.send(in, state.Chan, state.Send)
			continue
		}
		if f.notePolls(f.get(state.Chan), in); in.Blocking {
			f.note(waits, f.get(state.Chan))
		}
		tuple = tuple.union(f.unfixed(f.load(f.get(state.Chan))).under(field(next)))
		next++
	}
	return tuple
}

func (f *frame) convert(in *ssa.Convert) value {
	x := f.get(in.X)
	if f.flat(in.Type()) && !open(in.X.Type()) {
		f.surrender(x.localPart(), "its address is turned into a number", in)
		return nil
	}
	if !open(in.Type()) && !open(in.X.Type()) && isString(in.Type()) != isString(in.X.Type()) {
		if isString(in.Type()) {
			return nil
		}
		return f.newCell(in, elemOf(in.Type()))
	}
	ptr, isPointer := in.Type().Underlying().(*types.Pointer)
	if isPointer && f.flat(ptr.Elem()) && slices.ContainsFunc(x, f.lasts) {
		f.sharedNumbers = anyNumber // it may be written as numbers of another kind
	}
	if isPointer && !f.flat(ptr.Elem()) {
		// An unsafe cast may find any pointer of the object in any field.
		for _, r := range x {
			if f.is(r, cell) {
				f.add(r.obj, f.objects[r.obj].contents.smeared())
			}
		}
	}
	return x
}

// matching returns the dynamic values for which an assertion may succeed.
func (f *frame) matching(in *ssa.TypeAssert) value {
	return f.get(in.X).filter(func(r ref) bool {
		return r.obj.shared() || f.is(r, box) && f.satisfies(f.objects[r.obj].typ, in.AssertedType)
	})
}

func (f *frame) assert(in *ssa.TypeAssert) value {
	v := f.matching(in)
	if _, isParam := types.Unalias(in.AssertedType).(*types.TypeParam); isParam {
		return v.union(f.load(v)) // it may or may not be an interface
	}
	if types.IsInterface(in.AssertedType) {
		return v
	}
	return f.load(v)
}

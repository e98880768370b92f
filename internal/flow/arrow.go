package flow

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// An Arrow argument lies over Python's memory, which stays for the call and then for as long as one of arrow-go's
// buffers refers to it. A string or a slice that has been cut from a buffer keeps nothing alive. So the argument must
// be copied if the user's code may keep any part of it, or may use a part of one batch after it has asked for the next.
//
// That is a question of its own, for which arrow-go is not followed: whatever it returns may be any part of the Arrow
// data that it was given. One object stands for all of an argument. A reader points to its start, and everything else
// to partPath in it.

var partPath = heap.Field(0)

const outlastsBatch = "used after the reader has moved on"

func takesArrow(t types.Type) bool { return mapping.IsArrowData(leafOf(t)) }

func (b *argumentBuilder) arrowData(t types.Type) heap.Value {
	o := heap.Object{Kind: heap.Columns}
	if mapping.IsArrowReader(t) {
		o.Kind = heap.Batches
	}
	whole := b.object(o, nil)
	part := whole.Offset(partPath)
	b.Add(whole[0].Obj, part.Under(partPath))
	if o.Kind == heap.Batches {
		return whole
	}
	return part
}

// analyseArrow adds the verdicts on a call's Arrow parameters.
func (p *Program) analyseArrow(c call, s *Summary) {
	for _, m := range []mode{precise, coarse} {
		judge := func(a *analysis) {
			a.withArrow = true
			a.enter(c).addArrow(s)
		}
		if p.attempt(m, judge) == nil {
			return
		}
	}
	assumeArrowKept(c.sig, s)
}

// assumeArrowKept has every Arrow argument copied, for a function that could not be analysed.
func assumeArrowKept(sig *types.Signature, s *Summary) {
	for i := range s.Params {
		if takesArrow(sig.Params().At(i).Type()) {
			s.Params[i].KeepsArrow = errBudget.Error()
		}
	}
}

// addArrow says why each Arrow parameter needs a copy, if it does.
func (e *entry) addArrow(s *Summary) {
	for i, arg := range e.params {
		for _, r := range arg.objects.Filter(e.IsArrow) {
			s.Params[i].KeepsArrow = cmp.Or(s.Params[i].KeepsArrow, e.describe(e.Objects[r.Obj].Kept))
			s.Params[i].UsedByGoroutines = s.Params[i].UsedByGoroutines || e.Objects[r.Obj].UsedByGoroutines
			for j := range e.sig.Results().Len() {
				if s.Params[i].KeepsArrow == "" && e.hidesInResult(j, r) {
					s.Params[i].KeepsArrow = "held by a result"
				}
			}
		}
	}
}

// hidesInResult reports whether result i may hold a part of the data where the run time cannot see it.
func (e *entry) hidesInResult(i int, data heap.Ref) bool {
	reached := e.Reach(e.resultAt(i))
	t := e.sig.Results().At(i).Type()
	if !reached.Has(data) || e.crossesByValue(t) {
		return false
	}
	return !mapping.IsArrowType(leafOf(t)) || slices.ContainsFunc(reached, e.isUsersHolder)
}

// isUsersHolder reports whether r is code of the user's, or a value with such methods, that leads to Arrow data.
func (f *frame) isUsersHolder(r heap.Ref) bool {
	isUsers := f.Is(r, heap.Closure) || f.Is(r, heap.Box) && !mapping.IsArrowType(f.Objects[r.Obj].Typ)
	return isUsers && f.Leads([]heap.Value{{r}}, f.IsArrow)
}

// callArrow stands in for a function of arrow-go's. args include the receiver.
func (f *frame) callArrow(c *call, callee *types.Func, args []heap.Value) heap.Value {
	reached := f.Reach(args...)
	data := reached.Filter(f.IsArrow)
	if len(data) == 0 {
		return f.unknownResults(c.sig)
	}
	c.trace.Use(data)
	isCode := func(r heap.Ref) bool { return f.Is(r, heap.Closure) || f.Is(r, heap.Callable) || f.isUsersHolder(r) }
	if slices.ContainsFunc(reached, isCode) || gotypes.AnyOf(c.sig.Params(), isFunction) {
		return f.assumeWorst(c, args, "passed to "+callee.Name()+", which may pass it on")
	}
	var result heap.Value
	results := c.sig.Results()
	for i := range results.Len() {
		t := results.At(i).Type()
		if f.Flat(t) {
			continue
		}
		v := heap.Unknown
		if !gotypes.IsError(t) && !mapping.DescribesArrowData(t) && callee.Name() != "ColumnName" {
			v = data.Offset(partPath)
			f.keepBareMemory(c, callee, t)
		}
		if gotypes.HasMethod(t, "Next") {
			v = v.Union(data)
		}
		result = result.Union(v.Under(resultPath(i, results.Len())))
	}
	return result
}

// keepBareMemory deals with a call that makes a result of type t from a string or a slice, as memory.NewBufferBytes
// does.
func (f *frame) keepBareMemory(c *call, callee *types.Func, t types.Type) {
	params := c.sig.Params()
	for i := range params.Len() {
		if f.crossesByValue(params.At(i).Type()) && !f.crossesByValue(t) {
			arg := c.args[len(c.args)-params.Len()+i]
			why := &heap.Reason{What: "passed to " + callee.Name() + " without its buffer", At: c.site}
			f.Keep(f.Reach(arg).Filter(f.IsArrow), why)
		}
	}
}

// checkBatches keeps the batches of a reader if an instruction lets a part of one outlast it.
func (f *frame) checkBatches(instr ssa.Instruction) {
	var stored []*ssa.Value
	switch in := instr.(type) {
	case *ssa.Store, *ssa.MapUpdate, *ssa.Send, *ssa.Select, *ssa.Go:
		stored = in.Operands(nil)
	case *ssa.Defer:
		// Releasing a batch reads none of it.
		if !in.Call.IsInvoke() || in.Call.Method.Name() != "Release" {
			stored = in.Operands(nil)
		}
	case *ssa.Call:
		if name := code.BuiltinName(in); name == "append" || name == "copy" {
			if !f.Flat(gotypes.ElemOf(in.Call.Args[0].Type())) {
				stored = in.Operands(nil)
			}
		} else if f.mayAdvance(in) {
			f.keepLiveBatches(in)
		}
	}
	for _, v := range stored {
		if *v != nil {
			f.Keep(f.batchesIn(f.get(*v), false), &heap.Reason{What: "stored, and perhaps " + outlastsBatch, At: instr})
		}
	}
}

// mayAdvance reports whether a call may ask a reader for its next batch.
func (f *frame) mayAdvance(site *ssa.Call) bool {
	onlyAsks := []string{"RecordBatch", "Record", "Schema", "Err", "Retain", "Release"}
	if site.Call.IsInvoke() && len(site.Call.Args) == 0 && slices.Contains(onlyAsks, site.Call.Method.Name()) {
		return false
	}
	leadsToReader := func(v *ssa.Value) bool { return len(f.batchesIn(f.get(*v), true)) > 0 }
	return slices.ContainsFunc(site.Operands(nil), leadsToReader)
}

func (f *frame) keepLiveBatches(site *ssa.Call) {
	f.spend(len(f.values))
	for v, refs := range f.values {
		if parts := f.batchesIn(refs, false); len(parts) > 0 && code.IsLiveAcross(v, site) {
			f.Keep(parts, &heap.Reason{What: outlastsBatch, At: site})
		}
	}
}

// batchesIn returns the readers that v leads to, or else the parts of their batches.
func (f *frame) batchesIn(v heap.Value, readers bool) heap.Value {
	all := v
	for _, r := range f.Reach(v).LocalPart() {
		if !f.IsArrow(r) {
			all = all.Union(f.Objects[r.Obj].Contents)
		}
	}
	return all.Filter(func(r heap.Ref) bool { return f.Is(r, heap.Batches) && (r.Off == 0) == readers })
}

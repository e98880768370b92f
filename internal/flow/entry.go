package flow

import (
	"go/types"
	"maps"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An entry is the frame that stands for Python: it makes the arguments, calls
// one function, runs the iterators that come back, and waits for no goroutine.
type entry struct {
	*frame
	sig    *types.Signature
	params []argument
	yields map[int]argument // by index of result
}

const outlived = "used by a goroutine that may outlive the call"

func (a *analysis) enter(c call) *entry {
	e := &entry{frame: a.outerFrame(), sig: c.sig, yields: map[int]argument{}}
	if c.static != nil && c.static.Signature.Recv() != nil {
		syncs := a.Synchronises(gotypes.ElemOf(c.static.Signature.Recv().Type()))
		receiver := heap.Object{Kind: heap.Lasting, Origin: a.Origin("receiver", 0), Syncs: syncs}
		c.args = []heap.Value{e.Alloc(receiver, a.fields())}
	}
	for i := range c.sig.Params().Len() {
		e.params = append(e.params, e.newArgument(i, c.sig.Params().At(i).Type()))
		c.args = append(c.args, e.params[i].value)
	}
	e.run(c)
	for _, t := range e.tasks {
		e.Keep(t.Events.Used, &heap.Reason{What: outlived, At: t.origin})
		for _, r := range t.Events.Used.LocalPart() {
			e.Objects[r.Obj].UsedByGoroutines = true
		}
	}
	for id, o := range e.Objects {
		if o.Exposure == facts.ByReference {
			e.exposeIfImplemented(heap.PointerTo(heap.ID(id)), facts.ByReference) // what was stored in it afterwards
		}
	}
	return e
}

func (e *entry) resultAt(i int) heap.Value {
	return e.result.Part(resultPath(i, e.sig.Results().Len()))
}

// run makes the call, and runs the iterators that it returns.
func (e *entry) run(c call) {
	if c.static == nil && c.method == nil { // it calls its first argument
		c.sig = c.sig.Params().At(0).Type().Underlying().(*types.Signature)
		c.target = c.args[0].SharedPart().Union(heap.Unknown)
		c.args = c.args[1:]
	}
	e.runToFixedPoint(func() {
		e.Grow(&e.result, e.dispatch(c))
		for i := range c.sig.Results().Len() {
			if t := c.sig.Results().At(i).Type(); isIterator(t) {
				e.yields[i] = e.newArgument(-1-i, yieldOf(t))
				e.iterate(i, t, e.yields[i].value)
			}
		}
	})
}

// iterate runs the iterator that is result i, and of type t.
func (e *entry) iterate(i int, t types.Type, yield heap.Value) {
	sig := t.Underlying().(*types.Signature)
	e.dispatch(call{sig: sig, target: e.resultAt(i).LocalPart(), args: []heap.Value{yield}})
}

// addWrittenBySequence tells the writes of the returned iterators from those of the call itself. It forgets all writes
// and runs only the iterators again, so it must come after all other verdicts.
func (e *entry) addWrittenBySequence(params []Param) {
	if len(e.yields) == 0 || !slices.ContainsFunc(params, func(p Param) bool { return p.Written != "" }) {
		return
	}
	for _, arg := range e.params {
		for _, r := range arg.objects {
			e.Objects[r.Obj].Written = nil
		}
	}
	e.runToFixedPoint(func() {
		for _, i := range slices.Sorted(maps.Keys(e.yields)) {
			e.iterate(i, e.sig.Results().At(i).Type(), nil) // what Python writes to an item is no write of theirs
		}
	})
	for i, arg := range e.params {
		params[i].WrittenBySequence = slices.ContainsFunc(arg.objects, func(r heap.Ref) bool {
			return e.Objects[r.Obj].Written != nil && !e.Is(r, heap.Callable)
		})
	}
}

func (e *entry) verdicts() []Param {
	all := make([]Param, len(e.params))
	for i := range all {
		all[i] = e.param(i)
	}
	return all
}

func (e *entry) param(i int) Param {
	var p Param
	arg := e.params[i]
	for _, r := range arg.objects {
		o := &e.Objects[r.Obj]
		if p.Kept == "" && o.Kind.Borrowed() {
			p.Kept = e.describe(o.Kept)
		}
		p.ContainerKept = p.ContainerKept || o.Kept != nil && o.Kind != heap.Callable
		p.UsedByGoroutines = p.UsedByGoroutines || o.UsedByGoroutines
		p.Raw = p.Raw || o.Raw
		if o.Kind != heap.Box {
			p.Exposure = max(p.Exposure, o.Exposure)
		}
		if p.Written == "" && o.Kind != heap.Callable {
			p.Written = e.describe(o.Written)
		}
	}
	if p.Written == "" && e.writtenOnceShared(arg, e.sig.Params().At(i).Type()) {
		p.Written = "stored, and perhaps written from there"
	}
	for j := range e.sig.Results().Len() {
		reached := e.Reach(e.resultAt(j))
		t := e.sig.Results().At(j).Type()
		if slices.ContainsFunc(reached, arg.elements.Has) {
			p.Results = append(p.Results, j)
		}
		if !e.crossesByValue(t) || staysInGo(t) {
			p.ContainerKept = p.ContainerKept || slices.ContainsFunc(reached.Objects(), arg.objects.Has)
		}
	}
	return p
}

// writtenOnceShared reports whether an argument of type t is put in shared memory, where it loses
// its identity, and the call makes a write there that could be to it.
func (e *entry) writtenOnceShared(arg argument, t types.Type) bool {
	shared := arg.objects.Filter(func(r heap.Ref) bool {
		why := e.Objects[r.Obj].Kept
		return why != nil && why.What != outlived && !e.Is(r, heap.Callable)
	})
	if len(shared) == 0 {
		return false
	}
	if e.sharedNumbers&elementNumbers(t)&^byMethods != 0 {
		return true
	}
	if e.sharedNumbers&byMethods != 0 && slices.ContainsFunc(e.Objects, func(o heap.Object) bool {
		return o.Kind == heap.Box && o.Kept != nil && e.SSA.MethodSets.MethodSet(o.Typ).Len() > 0 &&
			slices.ContainsFunc(e.Reach(o.Contents), shared.Has)
	}) {
		return true
	}
	if len(e.BorrowedPart(shared)) == len(shared) {
		return false // none of its lists and maps is shared
	}
	for depth := 0; isContainer(t) && depth < maxNesting; depth, t = depth+1, gotypes.ElemOf(t) {
		if e.sharedNumbers == anyNumber || slices.Contains(e.edits, e.contentsEdit(t)) {
			return true
		}
	}
	return false
}

// elementNumbers returns the kinds of number in the elements of a parameter of type t.
func elementNumbers(t types.Type) numbers {
	switch leaf := leafOf(t); {
	case holdsAny(leaf, mapping.Elements):
		return numbersIn(gotypes.ElemOf(leaf))
	case holdsAny(leaf, mapping.Tensors) || isContainer(leaf) || isFunction(leaf):
		return anyNumber
	default:
		return numbersIn(leaf)
	}
}

package flow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// A call is a callee with its arguments. The callee is static, a builtin, a
// method of the interface value in target, or else the func value in target.
type call struct {
	site    ssa.Instruction // nil for a call from Python
	trace   *join.Trace     // where its goroutine-related events go
	sig     *types.Signature
	static  *ssa.Function
	builtin *ssa.Builtin
	method  *types.Func
	iface   types.Type // the static type of target, with method
	target  heap.Value
	args    []heap.Value
}

func (f *frame) callAt(site ssa.CallInstruction) call {
	common := site.Common()
	c := call{site: site, sig: common.Signature(), args: make([]heap.Value, len(common.Args))}
	for i, arg := range common.Args {
		c.args[i] = f.get(arg)
	}
	switch callee := common.Value.(type) {
	case *ssa.Function:
		c.static = callee
	case *ssa.Builtin:
		c.builtin = callee
	default:
		c.target = f.get(callee)
		c.method = common.Method
		c.iface = callee.Type()
	}
	return c
}

// dispatch applies the effects of every function that c may call, and returns its results.
func (f *frame) dispatch(c call) heap.Value {
	if c.trace == nil {
		c.trace = new(join.Trace)
		defer f.record(c.site, c.trace)
	}
	switch {
	case c.builtin != nil:
		return f.builtin(&c)
	case c.static != nil:
		return f.callFunction(&c, f.treatmentOf(c.static), c.args, nil)
	}
	if _, isParam := types.Unalias(c.iface).(*types.TypeParam); isParam && c.method != nil {
		return f.unresolved(&c, append([]heap.Value{c.target}, c.args...))
	}
	var result heap.Value
	var ways []*join.Trace
	either := func(callee func(*call) heap.Value) {
		way := c
		way.trace = new(join.Trace)
		result = f.Plus(result, callee(&way))
		ways = append(ways, way.trace)
	}
	for _, r := range c.target.LocalPart() {
		if c.method != nil {
			either(func(c *call) heap.Value { return f.callMethodOf(c, r) })
		} else {
			either(func(c *call) heap.Value { return f.callObject(c, r.Obj) })
		}
	}
	shared := c.target.SharedPart().WithoutLayout()
	if len(shared) > 0 && c.method != nil {
		either(func(c *call) heap.Value { return f.evalOneOf(func() heap.Value { return f.callAnyMethod(c, shared) }) })
	} else if len(shared) > 0 {
		either(func(c *call) heap.Value { return f.evalOneOf(func() heap.Value { return f.callAnyFunc(c) }) })
	}
	c.trace.IncludeOneOf(ways, len(shared) > 0)
	return result
}

func (f *frame) callMethodOf(c *call, r heap.Ref) heap.Value {
	if f.IsArrow(r) {
		return f.callArrow(c, c.method, append([]heap.Value{{r}}, c.args...))
	}
	if !f.Is(r, heap.Box) {
		return nil
	}
	o := f.Objects[r.Obj]
	if o.Typ == proxyType {
		c.trace.Use(o.Contents)
		return nil // the value also holds shared memory, and the call on that does the rest
	}
	args := append([]heap.Value{o.Contents}, c.args...)
	if gotypes.Open(o.Typ) {
		return f.unresolved(c, args)
	}
	if fn := f.MethodOf(o.Typ, c.method); fn != nil {
		return f.callFunction(c, f.treatmentOf(fn), args, nil)
	}
	return nil
}

func (f *frame) callObject(c *call, id heap.ID) heap.Value {
	switch o := f.Objects[id]; o.Kind {
	case heap.Closure:
		// Two closures meet in one value where fields or elements are merged.
		if o.Fn.Signature.Params().Len() == len(c.args) {
			return f.callFunction(c, f.treatmentOf(o.Fn), c.args, o.Contents)
		}
	case heap.Callable:
		c.trace.Use(heap.PointerTo(id))
		f.handouts = append(f.handouts, handout{c.site, id, c.sig, c.args, f.unordered})
		f.callFuncArgs(c, heap.Unknown)
		return f.callPython(c)
	case heap.Sequence:
		c.trace.Use(f.BorrowedPart(f.Reach(o.Contents)))
		f.note(pauses, heap.Unknown)
		f.callFuncArgs(c, o.Contents)
	case heap.Columns, heap.Batches: // an iterator that arrow-go has made of it
		return f.unresolved(c, append([]heap.Value{heap.PointerTo(id)}, c.args...))
	}
	return nil
}

// callFuncArgs calls each func among the arguments of c, as an iterator over elements would.
func (f *frame) callFuncArgs(c *call, elements heap.Value) {
	for i, arg := range c.args {
		sig, ok := c.sig.Params().At(i).Type().Underlying().(*types.Signature)
		if !ok {
			continue
		}
		yielded := f.unknownArgs(sig)
		for j := range yielded {
			if yielded[j] != nil {
				yielded[j] = elements
			}
		}
		f.callBack(c, call{sig: sig, target: arg, args: yielded})
	}
}

// callBack makes a call on behalf of c's callee, which may also leave it out or repeat it.
func (f *frame) callBack(c *call, inner call) heap.Value {
	var t join.Trace
	inner.site, inner.trace = c.site, &t
	tasks := len(f.tasks)
	f.depth++
	f.calledBack++
	f.spend(1)
	var result heap.Value
	f.evalUnordered(func() { result = f.dispatch(inner) })
	f.depth--
	c.trace.IncludeCallback(t)
	for _, started := range f.tasks[tasks:] {
		started.Many = true
	}
	return result
}

// evalUnordered evaluates calls that may be made at any time, and any number of times.
func (f *frame) evalUnordered(evaluate func()) {
	outer := f.unordered
	f.unordered = true
	evaluate()
	f.unordered = outer
}

// callPython calls a Python callable. It gets copies of tensors, and its
// changes are copied back; any other Go value it gets as a handle, and may hold on to.
func (f *frame) callPython(c *call) heap.Value {
	f.note(pauses, heap.Unknown)
	for i, arg := range c.args {
		t := c.sig.Params().At(i).Type()
		c.trace.Use(f.BorrowedPart(f.Reach(arg)))
		switch {
		case gotypes.IsString(t) || gotypes.IsNamed(t, mapping.DLPack, "View"):
		case f.mode == freshness || f.mode == sharing: // what Python does with it is seen at run time
		case f.crossesByValue(t):
			f.mayWriteReachable(arg, "passed to a Python callable", c.site)
		default:
			f.escapeToUnknown(arg, "passed to a Python callable inside a Go object", c.site)
		}
	}
	return f.unknownResults(c.sig)
}

// callFunction applies the effects of one function. args include the receiver.
func (f *frame) callFunction(c *call, how *treatment, args []heap.Value, captured heap.Value) heap.Value {
	all := append(append(make([]heap.Value, 0, 8), args...), captured)
	fn, declared := how.fn, how.declared
	if how.resets && len(args) > 0 && (f.mode == precise || f.mode == coarse) {
		f.markRaw(args[0])
	}
	switch {
	case f.withArrow && declared != nil && mapping.InArrow(declared.Pkg()):
		return f.callArrow(c, declared, all)
	case how.contract != nil:
		return f.applyContract(c, how.contract, fn, args)
	case how.standard && how.flatResults && !slices.ContainsFunc(all, func(v heap.Value) bool { return len(v) > 0 }):
		return nil // not worth building its package
	case f.mode == sharing && !how.own && !f.mayReachOwnVariables(all):
		return f.assumeWorst(c, all, "passed to another module")
	}
	switch how.body() {
	case program.InAssembly:
		return f.applyContract(c, &contract.Assembly, fn, args)
	case program.Missing:
		return f.unresolved(c, args)
	}
	inputs := append(make([]heap.Value, 0, 8), args...)
	for i := range fn.FreeVars {
		inputs = append(inputs, captured.Part(heap.Field(i)))
	}
	var unwinding heap.Value
	if _, deferred := c.site.(*ssa.Defer); deferred {
		unwinding = f.thrown
	} else if f.fn != nil && f.fn.Synthetic != "" {
		unwinding = f.unwinding // recover sees through a wrapper
	}
	in := f.project(how, append(inputs, unwinding))
	if s := f.summarise(in); s != nil {
		return f.apply(c, s, in)
	}
	// What was not read may wait for other threads, and read any variable of its module.
	f.note(mayWait, heap.Unknown)
	if how.own {
		f.note(unread, heap.Unknown)
	}
	name, _, _ := strings.Cut(fn.Name(), "[") // an instance spells its type arguments as its first caller did
	return f.assumeWorst(c, all, "passed to "+name+", which is "+errBudget.Error())
}

// mayReachOwnVariables reports whether code of another module could reach our package variables through the values,
// directly or by calling back.
func (f *frame) mayReachOwnVariables(values []heap.Value) bool {
	return f.Leads(values, func(r heap.Ref) bool {
		if r.Obj.Shared() {
			return r.Obj != heap.Outside
		}
		o := &f.Objects[r.Obj]
		if o.Kind == heap.Box {
			name := gotypes.NameOf(o.Typ)
			return name != nil && f.Own(name.Pkg())
		}
		return o.Kind == heap.Closure || o.Kind == heap.Lasting
	})
}

// unresolved assumes the worst of a call.
func (f *frame) unresolved(c *call, args []heap.Value) heap.Value {
	return f.assumeWorst(c, args, "passed to a call that cannot be resolved")
}

// noteUnreadCode records that c runs code which is not read. That may write n to shared memory, or end the goroutine.
func (f *frame) noteUnreadCode(c *call, n numbers) {
	f.sharedNumbers |= n
	c.trace.Exits = c.trace.Exits || f.Goexit()
}

func (f *frame) assumeWorst(c *call, args []heap.Value, why string) heap.Value {
	f.noteUnreadCode(c, 0)
	for _, arg := range args {
		c.trace.Use(f.BorrowedPart(f.Reach(arg)))
		f.escapeToUnknown(arg, why, c.site)
	}
	return f.unknownResults(c.sig)
}

// escapeToUnknown gives v to code that may keep and write it.
func (f *frame) escapeToUnknown(v heap.Value, what string, site ssa.Instruction) {
	f.Keep(v, &heap.Reason{What: what, At: site})
	f.mayWriteReachable(v, what, site)
}

// mayWriteReachable gives all that v leads to, to code that may write it. Package variables are left out, because an
// error about them should rest on a write that was seen.
func (f *frame) mayWriteReachable(v heap.Value, what string, site ssa.Instruction) {
	f.mayWrite(f.Reach(v), what, site)
}

// mayWrite gives the memory at addr, but not what that leads to, to code that may write it.
func (f *frame) mayWrite(addr heap.Value, what string, site ssa.Instruction) {
	counted := addr.Filter(func(r heap.Ref) bool { return !r.Obj.Shared() && !(f.mode == freshness && f.Lasts(r)) })
	f.write(counted, anyNumber, what, site)
	f.note(maybeWrites, addr)
	if slices.ContainsFunc(addr, f.Lasts) {
		f.sharedNumbers = anyNumber
	}
}

func (p *Program) unknownResults(sig *types.Signature) heap.Value {
	if p.Flat(sig.Results()) {
		return nil
	}
	return heap.Unknown
}

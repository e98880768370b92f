package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A call is a callee with its arguments. The callee is static, a builtin, a
// method of the interface value in target, or else the func value in target.
type call struct {
	site    ssa.Instruction // nil for a call from Python
	trace   *trace          // where its goroutine-related events go
	sig     *types.Signature
	static  *ssa.Function
	builtin *ssa.Builtin
	method  *types.Func
	iface   types.Type // the static type of target, with method
	target  value
	args    []value
}

func (f *frame) callAt(site ssa.CallInstruction) call {
	common := site.Common()
	c := call{site: site, sig: common.Signature(), args: make([]value, len(common.Args))}
	for i, arg := range common.Args {
		c.args[i] = f.get(arg)
	}
	switch callee := common.Value.(type) {
	case *ssa.Function:
		c.static = callee
	case *ssa.Builtin:
		c.builtin = callee
	default:
		c.target, c.method, c.iface = f.get(callee), common.Method, callee.Type()
	}
	return c
}

// dispatch applies the effects of every function that c may call, and returns its results.
func (f *frame) dispatch(c call) value {
	if c.trace == nil {
		c.trace = new(trace)
		defer f.record(c.site, c.trace)
	}
	switch {
	case c.builtin != nil:
		return f.builtin(&c)
	case c.static != nil:
		return f.callFunction(&c, c.static, c.args, nil)
	}
	if _, isParam := types.Unalias(c.iface).(*types.TypeParam); isParam && c.method != nil {
		return f.unresolved(&c, append([]value{c.target}, c.args...))
	}
	var result value
	var ways []*trace
	either := func(callee func(*call) value) {
		way := c
		way.trace = new(trace)
		result, ways = result.union(callee(&way)), append(ways, way.trace)
	}
	for _, r := range c.target.localPart() {
		if c.method != nil {
			either(func(c *call) value { return f.callMethodOf(c, r) })
		} else {
			either(func(c *call) value { return f.callObject(c, r.obj) })
		}
	}
	shared := c.target.sharedPart().smeared()
	if len(shared) > 0 && c.method != nil {
		either(func(c *call) value { return f.perhaps(func() value { return f.callAnyMethod(c, shared) }) })
	} else if len(shared) > 0 {
		either(func(c *call) value { return f.perhaps(func() value { return f.callAnyFunc(c) }) })
	}
	c.trace.includeOneOf(ways, len(shared) > 0)
	return result
}

func (f *frame) callMethodOf(c *call, r ref) value {
	if !f.is(r, box) {
		return nil
	}
	o := f.objects[r.obj]
	args := append([]value{o.contents}, c.args...)
	if open(o.typ) {
		return f.unresolved(c, args)
	}
	if fn := f.methodOf(o.typ, c.method); fn != nil {
		return f.callFunction(c, fn, args, nil)
	}
	return nil
}

func (f *frame) callObject(c *call, id objID) value {
	switch o := f.objects[id]; o.kind {
	case closure:
		// Two closures meet in one value where fields or elements are merged.
		if o.fn.Signature.Params().Len() == len(c.args) {
			return f.callFunction(c, o.fn, c.args, o.contents)
		}
	case callable:
		c.trace.use(pointerTo(id))
		f.handouts = append(f.handouts, handout{c.site, id, c.sig, c.args, f.disordered})
		return f.callPython(c)
	case sequence:
		c.trace.use(f.borrowedPart(f.reach(o.contents)))
		f.callFuncArgs(c, o.contents)
	}
	return nil
}

// callFuncArgs calls each func among the arguments of c, as an iterator over elements would.
func (f *frame) callFuncArgs(c *call, elements value) {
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
func (f *frame) callBack(c *call, inner call) value {
	var t trace
	inner.site, inner.trace = c.site, &t
	tasks := len(f.tasks)
	f.nesting++
	f.spend(1)
	var result value
	f.disorder(func() { result = f.dispatch(inner) })
	f.nesting--
	c.trace.include(trace{used: t.used, stranded: t.stranded, exits: t.exits})
	for _, s := range t.signals {
		s.early, s.many = true, true
		c.trace.signals = append(c.trace.signals, s)
	}
	for _, started := range f.tasks[tasks:] {
		started.many = true
	}
	return result
}

// disorder evaluates calls that may be made at any time, and any number of times.
func (f *frame) disorder(evaluate func()) {
	outer := f.disordered
	f.disordered = true
	evaluate()
	f.disordered = outer
}

// callPython calls a Python callable. It gets copies of tensors, and its
// changes are copied back; any other Go value it gets as a handle, and may hold on to.
func (f *frame) callPython(c *call) value {
	for i, arg := range c.args {
		t := c.sig.Params().At(i).Type()
		c.trace.use(f.borrowedPart(f.reach(arg)))
		switch {
		case isString(t) || isNamed(t, dlpackPath, "View"):
		case f.mode == freshness || f.mode == sharing: // what Python does with it is seen at run time
		case f.crossesByValue(t):
			f.expose(arg, "passed to a Python callable", c.site)
		default:
			f.surrender(arg, "passed to a Python callable inside a Go object", c.site)
		}
	}
	return f.unknownResults(c.sig)
}

// callFunction applies the effects of one function. args include the receiver.
func (f *frame) callFunction(c *call, fn *ssa.Function, args []value, captured value) value {
	all := append(slices.Clip(args), captured)
	switch how := f.treatmentOf(fn); {
	case how.contract != nil:
		return f.honour(c, how.contract, fn, args)
	case how.standard && how.flatResults && !slices.ContainsFunc(all, func(v value) bool { return len(v) > 0 }):
		return nil // not worth building its package
	case (f.mode == variables || f.mode == sharing) && !how.own && !f.leadsHome(all):
		return f.giveUp(c, all, "passed to another module")
	case f.abandoned[fn]:
		return f.giveUp(c, all, "passed to "+fn.Name()+", which is "+errBudget.Error())
	}
	switch f.bodyOf(fn) {
	case inAssembly:
		return f.honour(c, &assembly, fn, args)
	case missing:
		return f.unresolved(c, args)
	}
	inputs := slices.Clone(args)
	for i := range fn.FreeVars {
		inputs = append(inputs, captured.part(field(i)))
	}
	var unwinding value
	if _, deferred := c.site.(*ssa.Defer); deferred {
		unwinding = f.thrown
	} else if f.fn != nil && f.fn.Synthetic != "" {
		unwinding = f.unwinding // recover sees through a wrapper
	}
	in := f.project(fn, append(inputs, unwinding))
	return f.apply(c, f.summarise(fn, in), in)
}

// leadsHome reports whether code of another module could reach our package
// variables through the values, directly or by calling back.
func (f *frame) leadsHome(values []value) bool {
	return slices.ContainsFunc(f.reach(values...), func(r ref) bool {
		if r.obj.shared() {
			return r.obj != outside
		}
		o := &f.objects[r.obj]
		return o.kind == closure || o.kind == lasting && f.mode == sharing || o.kind == box && nameOf(o.typ) != nil && f.own(nameOf(o.typ).Pkg())
	})
}

// unresolved assumes the worst of a call.
func (f *frame) unresolved(c *call, args []value) value {
	return f.giveUp(c, args, "passed to a call that cannot be resolved")
}

// unseen records that c runs code which is not read. That may write n to shared memory, or end the goroutine.
func (f *frame) unseen(c *call, n numbers) {
	f.sharedNumbers |= n
	c.trace.exits = c.trace.exits || f.goexit()
}

func (f *frame) giveUp(c *call, args []value, why string) value {
	f.unseen(c, 0)
	for _, arg := range args {
		c.trace.use(f.borrowedPart(f.reach(arg)))
		f.surrender(arg, why, c.site)
	}
	return f.unknownResults(c.sig)
}

// surrender gives v to code that may keep and write it.
func (f *frame) surrender(v value, what string, site ssa.Instruction) {
	f.keep(v, &reason{what: what, at: site})
	f.expose(v, what, site)
}

// expose gives v to code that may write it. Package variables are left out: a
// warning about them should rest on a write that was seen.
func (f *frame) expose(v value, what string, site ssa.Instruction) {
	f.mayWrite(f.reach(v), what, site)
}

// mayWrite is expose for only the memory that addr points to.
func (f *frame) mayWrite(addr value, what string, site ssa.Instruction) {
	f.write(addr.filter(func(r ref) bool { return !r.obj.shared() && !(f.mode == freshness && f.lasts(r)) }), anyNumber, what, site)
	f.note(doubts, addr)
	if slices.ContainsFunc(addr, f.lasts) {
		f.sharedNumbers = anyNumber
	}
}

func (p *Program) unknownResults(sig *types.Signature) value {
	if p.flat(sig.Results()) {
		return nil
	}
	return unknown
}

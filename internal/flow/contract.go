package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A contract stands in for code that is not followed. It lists what becomes of
// each argument, receiver first; the last entry covers any further arguments.
type contract struct {
	args  []usage
	fresh bool   // results are newly allocated, where otherwise they are unknown
	why   string // replaces the function's name in reasons
}

// A usage is a set of things that a function does with an argument.
type usage uint32

const ignored usage = 0

const (
	read        usage = 1 << iota
	written           // anything reachable from it is changed
	exposed           // the same, but only for all we know
	shuffled          // only what it points to directly is changed
	filled            // as written, and new pointers are stored in it
	aliased           // results may point to the same memory
	owned             // as aliased, but a borrowed tensor becomes an owning handle
	opened            // results come out of it, so belong to the same package variable
	wrapped           // errors among these variadic arguments stay inside the result
	drawn             // it is a pool: results come from its New, or are what was put in
	attached          // it is stored in the receiver
	kept              // it outlives the call
	surrendered       // it may be kept and written
	called            // it is a func, and is called before returning
	calledOnce        // the same, but its writes to package variables are initialisation
	encoded           // methods such as String and MarshalJSON are called, at any depth
	decoded           // it is passed to methods such as UnmarshalJSON
	writer            // its Write method is called
	forwarded         // it may itself be passed to that Write method
	reader            // its Read method is called
	locked            // the Lock and Unlock methods inside it are called
	plain             // its methods get the other arguments, so the contract holds only if its type is a standard one
	counted           // it is a WaitGroup, and this is Add
	finished          // it is a WaitGroup, and this is Done
	awaited           // it is a WaitGroup, and this is Wait
	started           // it is a func, run in a goroutine of the WaitGroup that comes first
)

func (k *contract) usageOf(i int) usage { return k.args[min(i, len(k.args)-1)] }

// honour applies a contract in place of fn or, if that is nil, of c's interface method.
func (f *frame) honour(c *call, k *contract, fn *ssa.Function, args []value) value {
	callee := c.method
	if fn != nil {
		callee = fn.Object().(*types.Func)
	}
	sig := callee.Signature()
	if fn != nil {
		sig = fn.Signature
	}
	vars := inputsOf(sig)
	for i, arg := range args {
		if k.usageOf(i)&plain != 0 && f.mayBeUsers(arg, vars[i].Type()) {
			k = &unfollowed
		}
	}
	if c.trace.exits = c.trace.exits || endsGoroutine(callee); k == &unfollowed && len(f.reach(args...)) > 0 {
		f.unseen(c, 0)
	}
	safe := f.noteContract(c, k, callee, fn == nil, args)
	var aliases, extra value
	aliasing := false
	for i, arg := range args {
		use := k.usageOf(i)
		aliasing = aliasing || use&(aliased|owned) != 0
		if use == ignored || len(arg) == 0 {
			continue
		}
		t := vars[i].Type()
		if use&(counted|finished|awaited|started) == 0 {
			c.trace.use(f.borrowedPart(f.reach(arg)))
		}
		if use&(written|exposed|shuffled|filled|kept|surrendered) != 0 && !(safe && i == 0) {
			f.affect(c, use, arg, t, k.describe(callee))
		}
		if use&attached != 0 {
			f.put(args[0], arg.smeared(), c.site)
		}
		f.callOn(c, k, use, args, i, t)
		switch {
		case use&owned != 0:
			aliases = aliases.union(f.throughTensors(arg, tensorRetained))
		case use&exposed != 0:
			aliases = aliases.union(f.throughTensors(f.reach(arg), tensorElements))
		case use&aliased != 0:
			aliases = aliases.union(f.throughTensors(arg, tensorElements))
		case use&opened != 0:
			extra = extra.union(f.inside(arg))
		case use&wrapped != 0:
			extra = extra.union(f.wrapErrors(c, f.load(arg)))
		case use&drawn != 0:
			extra = extra.union(f.draw(c, arg, t))
		}
	}
	var result value
	for i := range sig.Results().Len() {
		v := f.resultOf(c, k, i, sig.Results().At(i).Type(), aliasing, aliases).union(extra.smeared())
		result = result.union(v.under(resultPath(i, sig.Results().Len())))
	}
	return result
}

// inside returns the package variables, or parts of roots, that hold the contents of what addr points to.
func (f *frame) inside(addr value) value {
	if f.mode == sharing {
		return f.load(addr).globalPart().smeared()
	}
	return addr.globalPart()
}

// errorsAmong returns the interface values in v that hold an error.
func (f *frame) errorsAmong(v value) value {
	return v.filter(func(r ref) bool { return f.is(r, box) && f.satisfies(f.objects[r.obj].typ, errorType) })
}

// wrapErrors returns what fmt.Errorf may make of the errors among args.
func (f *frame) wrapErrors(c *call, args value) (wrappers value) {
	inner := f.errorsAmong(args)
	if len(inner) == 0 {
		return nil
	}
	for i, name := range []string{"wrapError", "wrapErrors"} {
		t := types.NewPointer(f.lookupType("fmt", name))
		wrappers = wrappers.union(f.alloc(object{kind: box, typ: t, origin: origin{site: c.site, role: 2 + i}}, inner))
	}
	return wrappers
}

// draw returns what may come out of pool, of type t, apart from shared memory.
func (f *frame) draw(c *call, pool value, t types.Type) value {
	maker, index, _ := types.LookupFieldOrMethod(t, true, nil, "New")
	made := f.callBack(c, call{sig: maker.Type().(*types.Signature), target: f.load(pool.offset(field(index[0])))})
	return made.union(f.fields())
}

func (k *contract) describe(callee *types.Func) string {
	if k.why != "" {
		return "passed to " + shortName(callee) + ", " + k.why
	}
	return "passed to " + shortName(callee)
}

// affect applies the usages that keep or change an argument of type t.
func (f *frame) affect(c *call, use usage, arg value, t types.Type, what string) {
	if use&(kept|surrendered) != 0 {
		f.keep(arg, &reason{what: what, at: c.site})
	}
	// A pointer to numbers may point into a struct, but is no way to its other fields.
	direct := elemOf(t) != t && f.flat(elemOf(t))
	switch {
	case isString(t) || use&(written|exposed|shuffled|filled|surrendered) == 0:
	case direct && use&(exposed|surrendered) != 0:
		f.mayWrite(arg, what, c.site)
		f.noteWrite(arg, numbersIn(elemOf(t)), c.site)
	case use&(exposed|surrendered) != 0:
		f.expose(arg, what, c.site)
	case direct || use&shuffled != 0 && !types.IsInterface(t):
		f.write(arg, numbersIn(elemOf(t)), what, c.site)
	case use&shuffled != 0:
		f.write(f.load(arg), anyNumber, what, c.site)
	default:
		f.write(f.reach(arg), anyNumber, what, c.site)
	}
	if use&filled != 0 {
		f.put(f.reach(arg).localPart(), unknown, c.site)
	}
}

// callOn applies the usages that run other code on args[i], of type t.
func (f *frame) callOn(c *call, k *contract, use usage, args []value, i int, t types.Type) {
	arg := args[i]
	if sig, ok := t.Underlying().(*types.Signature); ok {
		inner := call{site: c.site, sig: sig, target: arg, args: f.unknownArgs(sig)}
		switch globals, notes := f.globals, f.notes; {
		case use&started != 0:
			f.spawn(task{call: inner, origin: c.site, group: args[0]})
		case use&calledOnce != 0:
			f.callBack(c, inner)
			f.globals, f.notes = globals, notes
		case use&(called|kept|surrendered) != 0:
			for j := range inner.args {
				inner.args[j] = inner.args[j].union(f.inside(args[0]))
			}
			f.keep(f.callBack(c, inner), &reason{what: "returned to code that is not followed", at: c.site})
		}
	}
	switch {
	case use&counted != 0:
		c.trace.signal(adding, arg)
	case use&finished != 0:
		c.trace.signal(done, arg)
	case use&awaited != 0:
		c.trace.wait(groupWait, arg)
	case use&reader != 0:
		f.callIO(c, "Reader", arg, unknown)
	case use&writer != 0:
		buffer := unknown
		for j, other := range args {
			if k.usageOf(j)&forwarded != 0 {
				buffer = buffer.union(f.borrowedPart(f.reach(other)))
			}
		}
		f.callIO(c, "Writer", arg, buffer)
	case use&decoded != 0:
		f.decode(c, arg)
	}
	for _, hooks := range hookNames {
		if use&hooks.usage != 0 {
			f.callHooks(c, arg, t, hooks.names)
		}
	}
}

// throughTensors replaces each borrowed tensor in v by its elements, taken by the given way.
func (f *frame) throughTensors(v value, way path) value {
	var out value
	for _, r := range v {
		if f.is(r, tensor) {
			out = out.union(f.objects[r.obj].contents.part(way))
		} else {
			out = out.union(value{{obj: r.obj, off: r.off}})
		}
	}
	return out
}

// resultOf returns the i-th result, of type t, of a call under contract.
func (f *frame) resultOf(c *call, k *contract, i int, t types.Type, aliasing bool, aliases value) value {
	made := origin{site: c.site, role: 1 + i}
	switch {
	case f.flat(t):
		return nil
	case isError(t):
		return f.errorsAmong(aliases).union(unknown)
	case isString(t):
		return aliases
	case types.IsInterface(t):
		return aliases.union(unknown)
	case !aliasing && !k.fresh:
		return unknown
	}
	if _, isFunc := t.Underlying().(*types.Signature); isFunc {
		return f.alloc(object{kind: sequence, origin: made}, aliases)
	}
	if elem := elemOf(t); elem != t && !f.flat(elem) {
		// The nesting is not known, so the new memory holds the aliases, and itself, in every place.
		outer := f.alloc(object{origin: made}, aliases)
		f.put(outer, outer, c.site)
		return outer.union(aliases)
	}
	if f.mode == freshness {
		return aliases.union(f.alloc(object{origin: made}, nil))
	}
	return aliases
}

package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// mayChange has the usages by which an argument may be written.
const mayChange = contract.Written | contract.Exposed | contract.Shuffled | contract.Filled | contract.Escapes

// applyContract applies a contract in place of fn or, if that is nil, of c's interface method.
func (f *frame) applyContract(c *call, k *contract.Contract, fn *ssa.Function, args []heap.Value) heap.Value {
	callee := c.method
	if fn != nil {
		callee = fn.Object().(*types.Func)
	}
	sig := callee.Signature()
	if fn != nil {
		sig = fn.Signature
	}
	vars := gotypes.InputsOf(sig)
	for i, arg := range args {
		if k.UsageOf(i)&contract.Plain != 0 && f.mayBeUsers(arg, vars[i].Type()) {
			k = &contract.Unfollowed
		}
	}
	c.trace.Exits = c.trace.Exits || program.EndsGoroutine(callee)
	if k == &contract.Unfollowed && len(f.Reach(args...)) > 0 {
		f.noteUnreadCode(c, 0)
	}
	safe := f.noteContract(c, k, callee, fn == nil, args)
	var aliases, extra heap.Value
	aliasing := false
	for i, arg := range args {
		use := k.UsageOf(i)
		aliasing = aliasing || use&(contract.Aliased|contract.Owned) != 0
		if use == contract.Ignored || len(arg) == 0 {
			continue
		}
		t := vars[i].Type()
		if use&(contract.Counted|contract.Finished|contract.Awaited|contract.Started) == 0 {
			c.trace.Use(f.BorrowedPart(f.Reach(arg)))
		}
		if use&(mayChange|contract.Kept) != 0 && !(safe && i == 0) {
			f.affect(c, use, arg, t, k.Describe(callee))
		} else if use&(contract.Written|contract.Shuffled|contract.Filled) != 0 {
			f.note(changes, arg)
		}
		if use&contract.Attached != 0 {
			f.Put(args[0], arg.WithoutLayout(), c.site)
		}
		f.callOn(c, k, use, args, i, t)
		switch {
		case use&contract.Owned != 0:
			aliases = aliases.Union(f.throughTensors(arg, heap.TensorRetained))
		case use&contract.Exposed != 0:
			aliases = aliases.Union(f.throughTensors(f.Reach(arg), heap.TensorElements))
		case use&contract.Aliased != 0:
			aliases = aliases.Union(f.throughTensors(arg, heap.TensorElements))
		case use&contract.Opened != 0:
			extra = extra.Union(f.inside(arg))
		case use&contract.Wrapped != 0:
			extra = extra.Union(f.wrapErrors(c, f.Load(arg)))
		case use&contract.Drawn != 0:
			extra = extra.Union(f.draw(c, arg, t))
		}
	}
	var result heap.Value
	for i := range sig.Results().Len() {
		v := f.resultOf(c, k, i, sig.Results().At(i).Type(), aliasing, aliases).Union(extra.WithoutLayout())
		result = result.Union(v.Under(resultPath(i, sig.Results().Len())))
	}
	return result
}

// inside returns the package variables, or parts of roots, that hold the contents of what addr points to.
func (f *frame) inside(addr heap.Value) heap.Value {
	if f.mode == sharing {
		return f.Load(addr).GlobalPart().WithoutLayout()
	}
	return addr.GlobalPart()
}

// errorsAmong returns the interface values in v that hold an error.
func (f *frame) errorsAmong(v heap.Value) heap.Value {
	return v.Filter(func(r heap.Ref) bool {
		return f.Is(r, heap.Box) && f.Satisfies(f.Objects[r.Obj].Typ, gotypes.ErrorType)
	})
}

// wrapErrors returns what fmt.Errorf may make of the errors among args.
func (f *frame) wrapErrors(c *call, args heap.Value) (wrappers heap.Value) {
	inner := f.errorsAmong(args)
	if len(inner) == 0 {
		return nil
	}
	for i, name := range []string{"wrapError", "wrapErrors"} {
		t := mapping.Lookup("*fmt."+name, f.Imported)
		wrappers = wrappers.Union(f.Alloc(heap.Object{Kind: heap.Box, Typ: t, Origin: f.Origin(c.site, 2+i)}, inner))
	}
	return wrappers
}

// draw returns what may come out of pool, of type t, apart from shared memory.
func (f *frame) draw(c *call, pool heap.Value, t types.Type) heap.Value {
	maker, index, _ := types.LookupFieldOrMethod(t, true, nil, "New")
	made := f.callBack(c, call{sig: maker.Type().(*types.Signature), target: f.Load(pool.Offset(heap.Field(index[0])))})
	return made.Union(f.fields())
}

// affect applies the usages that keep or change an argument of type t.
func (f *frame) affect(c *call, use contract.Usage, arg heap.Value, t types.Type, what string) {
	if use&(contract.Kept|contract.Escapes) != 0 {
		f.Keep(arg, &heap.Reason{What: what, At: c.site})
	}
	// A pointer to numbers may point into a struct, but is no way to its other fields.
	direct := gotypes.ElemOf(t) != t && f.Flat(gotypes.ElemOf(t))
	switch {
	case gotypes.IsString(t) || use&mayChange == 0:
	case direct && use&(contract.Exposed|contract.Escapes) != 0:
		f.mayWrite(arg, what, c.site)
		f.noteWrite(arg, numbersIn(gotypes.ElemOf(t)), c.site)
	case use&(contract.Exposed|contract.Escapes) != 0:
		f.mayWriteReachable(arg, what, c.site)
	case direct || use&contract.Shuffled != 0 && !types.IsInterface(t):
		f.write(arg, numbersIn(gotypes.ElemOf(t)), what, c.site)
	case use&contract.Shuffled != 0:
		f.write(f.Load(arg), anyNumber, what, c.site)
	default:
		f.write(f.Reach(arg), anyNumber, what, c.site)
	}
	if use&contract.Filled != 0 {
		f.Put(f.Reach(arg).LocalPart(), heap.Unknown, c.site)
	}
}

// callOn applies the usages that run other code on args[i], of type t.
func (f *frame) callOn(c *call, k *contract.Contract, use contract.Usage, args []heap.Value, i int, t types.Type) {
	arg := args[i]
	if sig, ok := t.Underlying().(*types.Signature); ok {
		inner := call{site: c.site, sig: sig, target: arg, args: f.unknownArgs(sig)}
		switch {
		case use&contract.Started != 0:
			f.spawn(task{call: inner, origin: c.site, Goroutine: join.Goroutine{Group: args[0]}})
		case use&contract.CalledOnce != 0:
			notes := slices.Clone(f.notes)
			f.callBack(c, inner)
			f.notes = notes.Absorb(f.notes.Filter(func(r heap.Ref) bool { return r.At == changes && isVariable(r) }))
		case use&(contract.Called|contract.Kept|contract.Escapes) != 0:
			for j := range inner.args {
				inner.args[j] = inner.args[j].Union(f.inside(args[0]))
			}
			f.Keep(f.callBack(c, inner), &heap.Reason{What: "returned to code that is not followed", At: c.site})
		}
	}
	switch {
	case use&contract.Counted != 0:
		c.trace.Signal(join.Adding, arg)
	case use&contract.Finished != 0:
		c.trace.Signal(join.Done, arg)
	case use&contract.Awaited != 0:
		c.trace.Wait(join.GroupWait, arg)
	case use&contract.Reader != 0:
		f.callIO(c, "Reader", arg, heap.Unknown)
	case use&contract.Writer != 0:
		buffer := heap.Unknown
		for j, other := range args {
			if k.UsageOf(j)&contract.Forwarded != 0 {
				buffer = buffer.Union(f.BorrowedPart(f.Reach(other)))
			}
		}
		f.callIO(c, "Writer", arg, buffer)
	case use&contract.Decoded != 0:
		f.decode(c, arg)
	}
	for _, hooks := range contract.HookNames {
		if use&hooks.Use != 0 {
			f.callHooks(c, arg, t, hooks.Names)
		}
	}
}

// throughTensors replaces each borrowed tensor in v by its elements, taken by the given way.
func (f *frame) throughTensors(v heap.Value, way heap.Path) heap.Value {
	var out heap.Value
	for _, r := range v {
		if f.Is(r, heap.Tensor) {
			out = out.Union(f.Objects[r.Obj].Contents.Part(way))
		} else {
			out = out.Union(heap.Value{{Obj: r.Obj, Off: r.Off}})
		}
	}
	return out
}

// resultOf returns the i-th result, of type t, of a call under contract.
func (f *frame) resultOf(
	c *call, k *contract.Contract, i int, t types.Type, aliasing bool, aliases heap.Value,
) heap.Value {
	made := f.Origin(c.site, 1+i)
	switch {
	case f.Flat(t):
		return nil
	case gotypes.IsError(t):
		return f.errorsAmong(aliases).Union(heap.Unknown)
	case gotypes.IsString(t):
		return aliases
	case types.IsInterface(t):
		return aliases.Union(heap.Unknown)
	case !aliasing && !k.Fresh:
		return heap.Unknown
	}
	if _, isFunc := t.Underlying().(*types.Signature); isFunc {
		return f.Alloc(heap.Object{Kind: heap.Sequence, Origin: made}, aliases)
	}
	if elem := gotypes.ElemOf(t); elem != t && !f.Flat(elem) {
		// The nesting is not known, so the new memory holds the aliases, and itself, in every place.
		outer := f.Alloc(heap.Object{Origin: made}, aliases)
		f.Put(outer, outer, c.site)
		return outer.Union(aliases)
	}
	if f.mode == freshness {
		return aliases.Union(f.Alloc(heap.Object{Origin: made}, nil))
	}
	return aliases
}

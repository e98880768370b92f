package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An interface or func value from shared memory could be anything of its type that the program can make.
// This file calls each of those candidates, where anything is at stake.

// callAnyMethod calls a method of an interface value that is in shared memory.
func (f *frame) callAnyMethod(c *call, recv heap.Value) heap.Value {
	args := append([]heap.Value{recv}, c.args...)
	inert := f.Inert(c.args...)
	if f.mode == sharing {
		inert = !f.shares(args...) || gotypes.IsError(c.iface)
		if c.method.Exported() && !gotypes.IsError(c.iface) && !gotypes.IsNamed(c.iface, "context", "Context") {
			f.note(pauses, heap.Unknown)
		}
	}
	documented := contract.ForInterface(c.method)
	if inert && !gotypes.IsNamed(c.iface, "context", "Context") && !gotypes.IsError(c.iface) {
		f.skipCallees(c)
		f.noteUnreadCode(c, 0)
	} else if documented != nil {
		f.noteUnreadCode(c, byMethods)
	}
	if documented == nil && !inert && (f.mode == precise || f.mode == coarse) {
		for i, arg := range c.args {
			switch t := c.sig.Params().At(i).Type(); {
			case gotypes.IsString(t):
			case f.crossesByValue(t):
				f.exposeIfImplemented(arg, facts.AsCopy)
			default:
				f.exposeIfImplemented(arg, facts.ByReference)
			}
		}
	}
	// With nothing of ours to keep, only shared memory is at stake.
	matters := func(pkg *packages.Package) bool {
		return !inert || f.Own(pkg.Types) || len(recv.GlobalPart()) > 0 && pkg.Types == c.method.Pkg()
	}
	result := f.unknownResults(c.sig)
	padded := append(slices.Clip(args), nil) // for a callee with one more parameter
	callAll := func(iface types.Type, method *types.Func) {
		for _, pkg := range f.Declaring(method.Name()) {
			if !matters(pkg) || documented != nil && f.Standard(pkg.Types) {
				continue
			}
			for _, fn := range f.Implementers(pkg, iface, method) {
				result = result.Union(f.callFunction(c, fn, padded[:1+fn.Signature.Params().Len()], nil))
			}
		}
	}
	callAll(c.iface, c.method)
	inStandard := func(pkg *packages.Package) bool {
		return f.Standard(pkg.Types) && len(f.Implementers(pkg, c.iface, c.method)) > 0
	}
	if documented != nil && (inert || slices.ContainsFunc(f.Declaring(c.method.Name()), inStandard)) {
		result = result.Union(f.applyContract(c, documented, nil, args))
		for _, name := range contract.Relays[c.method.Name()] {
			if stream := mapping.Lookup("io."+name, f.Imported); stream != nil {
				callAll(stream, stream.Underlying().(*types.Interface).Method(0))
			}
		}
	}
	return result
}

// exposeIfImplemented is callPython for a method that Python may implement. Most programs implement none, so this is
// no part of the verdict, and counts at run time.
func (f *frame) exposeIfImplemented(v heap.Value, how facts.Exposure) {
	for _, r := range f.Reach(v).LocalPart() {
		f.Objects[r.Obj].Exposure = max(f.Objects[r.Obj].Exposure, how)
	}
}

// skipCallees stands in for the callees of c, which are not worth reading since they could keep nothing of ours.
func (f *frame) skipCallees(c *call) {
	f.sharedNumbers = anyNumber
	f.mayWrite(f.Reach(c.args...), "passed to a func or an interface that may change it", c.site)
}

// callAnyFunc calls a func value that is in shared memory.
func (f *frame) callAnyFunc(c *call) heap.Value {
	result := f.unknownResults(c.sig)
	if f.mode == freshness && f.AcceptsCallable(c.sig) {
		f.handouts = append(f.handouts, handout{c.site, heap.Outside, c.sig, c.args, f.unordered})
	}
	if f.mode == sharing {
		return f.shareAnyFunc(c)
	}
	if f.Inert(c.args...) {
		f.skipCallees(c)
		// Only a func of the user's can end its goroutine.
		isUsers := func(v program.FuncValue) bool { return !f.Standard(v.Pkg.Types) }
		c.trace.Exits = c.trace.Exits || f.Goexit() && slices.ContainsFunc(f.FuncValues(c.sig), isUsers)
		for i, arg := range c.args {
			if t := c.sig.Params().At(i).Type(); gotypes.ElemOf(t) != t && slices.ContainsFunc(arg, f.Lasts) {
				f.edits = f.edits.with(anyBuffer, f.contentsEdit(t))
			}
		}
		return result
	}
	candidates := f.FuncValues(c.sig)
	python := f.AcceptsCallable(c.sig)
	if python {
		f.callPython(c)
	} else if len(candidates) == 0 {
		return f.unresolved(c, c.args)
	}
	for _, candidate := range candidates {
		result = result.Union(f.callCandidate(c, candidate, heap.Unknown))
	}
	// The funcs that come from packages which are not followed are no candidates. Their iterators only call back.
	for i := 0; i < len(c.args) && f.SealedMakes(c.sig); i++ {
		if _, isFunc := c.sig.Params().At(i).Type().Underlying().(*types.Signature); !isFunc {
			f.Keep(c.args[i], &heap.Reason{What: "passed to a func that may be the standard library's", At: c.site})
		}
	}
	f.callFuncArgs(c, heap.Unknown)
	return result
}

// shareAnyFunc calls the candidates that may touch a root. What a func has captured is part of the root that holds it.
func (f *frame) shareAnyFunc(c *call) heap.Value {
	result := f.unknownResults(c.sig)
	atStake := f.shares(c.args...)
	f.note(pauses, heap.Unknown)
	for _, candidate := range f.FuncValues(c.sig) {
		if pkg := candidate.Pkg.Types; f.Own(pkg) || atStake || f.shares(c.target) && !f.Standard(pkg) {
			result = result.Union(f.callCandidate(c, candidate, c.target.SharedPart().WithoutLayout()))
		}
	}
	// A candidate matches only by signature, which is too little evidence for the notes that can make a call fail.
	f.notes = f.notes.Filter(func(r heap.Ref) bool { return r.At != changes && r.At != halfChanges })
	f.callFuncArgs(c, c.target.SharedPart().WithoutLayout())
	return result
}

func (f *frame) callCandidate(c *call, v program.FuncValue, captured heap.Value) heap.Value {
	if v.Literal != nil {
		if fn := f.LiteralFunction(v); fn != nil {
			return f.callFunction(c, fn, c.args, captured)
		}
		return nil // in code that go/ssa found unreachable
	}
	args := c.args
	if v.Bound {
		args = append([]heap.Value{captured}, args...)
	}
	recv := v.Named.Signature().Recv()
	if recv != nil && types.IsInterface(recv.Type()) && v.Bound {
		return f.callBack(c, call{sig: c.sig, method: v.Named, iface: recv.Type(), target: captured, args: c.args})
	}
	// T.M may go through embedded fields or a pointer, and so shift its receiver.
	if fn := f.SSA.FuncValue(v.Named.Origin()); fn != nil && (recv == nil || v.Bound) {
		return f.callFunction(c, fn, args, nil)
	}
	return f.unresolved(c, args)
}

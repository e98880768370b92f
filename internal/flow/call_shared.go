package flow

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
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
	matters := func(in implementers) bool {
		return !inert || in.own || len(recv.GlobalPart()) > 0 && in.pkg == c.method.Pkg()
	}
	result := f.unknownResults(c.sig)
	padded := append(slices.Clip(args), nil) // for a callee with one more parameter
	callAll := func(iface types.Type, method *types.Func) {
		for _, in := range f.implementersOf(iface, method) {
			if !matters(in) || documented != nil && in.standard {
				continue
			}
			for _, how := range in.methods() {
				result = f.Plus(result, f.callFunction(c, how, padded[:1+how.fn.Signature.Params().Len()], nil))
			}
		}
	}
	callAll(c.iface, c.method)
	inStandard := func(in implementers) bool { return in.standard && len(in.methods()) > 0 }
	if documented != nil && (inert || slices.ContainsFunc(f.implementersOf(c.iface, c.method), inStandard)) {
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
	candidates := f.funcCandidatesFor(c.sig)
	if f.mode == freshness && candidates.python {
		f.handouts = append(f.handouts, handout{c.site, heap.Outside, c.sig, c.args, f.unordered})
	}
	if f.mode == sharing {
		return f.shareAnyFunc(c, candidates.inGo)
	}
	if f.Inert(c.args...) {
		f.skipCallees(c)
		// Only a func of the user's can end its goroutine.
		c.trace.Exits = c.trace.Exits || f.Goexit() && candidates.anyUsers
		for i, arg := range c.args {
			if t := c.sig.Params().At(i).Type(); gotypes.ElemOf(t) != t && slices.ContainsFunc(arg, f.Lasts) {
				f.edits = f.edits.with(anyBuffer, f.contentsEdit(t))
			}
		}
		return result
	}
	if candidates.python {
		f.callPython(c)
	} else if len(candidates.inGo) == 0 {
		return f.unresolved(c, c.args)
	}
	for _, candidate := range candidates.inGo {
		result = f.Plus(result, f.callCandidate(c, candidate, heap.Unknown))
	}
	// The funcs that come from packages which are not followed are no candidates. Their iterators only call back.
	for i := 0; i < len(c.args) && candidates.sealed; i++ {
		if _, isFunc := c.sig.Params().At(i).Type().Underlying().(*types.Signature); !isFunc {
			f.Keep(c.args[i], &heap.Reason{What: "passed to a func that may be the standard library's", At: c.site})
		}
	}
	f.callFuncArgs(c, heap.Unknown)
	return result
}

// shareAnyFunc calls the candidates that may touch a root. What a func has captured is part of the root that holds it.
func (f *frame) shareAnyFunc(c *call, candidates []funcCandidate) heap.Value {
	result := f.unknownResults(c.sig)
	atStake := f.shares(c.args...)
	f.note(pauses, heap.Unknown)
	captured := c.target.SharedPart().WithoutLayout()
	for _, candidate := range candidates {
		if candidate.own || atStake || !candidate.standard && f.shares(c.target) {
			result = f.Plus(result, f.callCandidate(c, candidate, captured))
		}
	}
	// A candidate matches only by signature, which is too little evidence for the notes that can make a call fail.
	f.notes = f.notes.Filter(func(r heap.Ref) bool { return r.At != changes && r.At != halfChanges })
	f.callFuncArgs(c, captured)
	return result
}

func (f *frame) callCandidate(c *call, v funcCandidate, captured heap.Value) heap.Value {
	if v.Literal != nil {
		if how := v.callee(); how != nil {
			return f.callFunction(c, how, c.args, captured)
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
	if how := v.callee(); how != nil && (recv == nil || v.Bound) {
		return f.callFunction(c, how, args, nil)
	}
	return f.unresolved(c, args)
}

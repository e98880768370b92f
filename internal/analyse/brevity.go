package analyse

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/brevity"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// This file decides which calls keep the GIL, and which sequences run ahead. Package brevity has read the function's
// own code. What is left is the conversions around that.

// askBrevity notes the verdict on each instance, unless the signature rules out whatever that could prove.
func (a *analyser) askBrevity(fn *Function, obj *types.Func) {
	if !fn.convertsQuickly() && !fn.givesOneSequence() {
		return
	}
	for _, in := range fn.Instances {
		var verdict brevity.Verdict
		switch {
		case fn.Class == nil:
			verdict = a.program.BrevityOfFunction(obj, in.typeArgs)
		case in.Target == "": // it calls a func
		case fn.Class.HasHandles():
			verdict = a.program.BrevityOfMethod(methodsOn(fn.Class.of), in.Target)
		default:
			verdict = a.program.BrevityOfMethod(in.Params[0].of, in.Target)
		}
		fn.brevity = append(fn.brevity, verdict)
	}
}

// planBrevity sets the facts that hold for every instance.
func (fn *Function) planBrevity() {
	if fn.Action == Get || fn.Action == Set {
		fn.brevity = []brevity.Verdict{brevity.OfAssignment()}
	}
	if fn.brevity == nil {
		return
	}
	if fn.givesOneSequence() {
		fn.planSequence()
	} else if fn.convertsQuickly() && (fn.Action == Call || fn.everyType(isScalarOrPointer)) {
		fn.planShortCalls()
	}
}

func (fn *Function) planShortCalls() {
	fn.ShortUpTo = fn.brevity[0].ShortUpTo
	for _, verdict := range fn.brevity {
		fn.ShortUpTo = min(fn.ShortUpTo, verdict.ShortUpTo)
	}
	if fn.ShortUpTo == 0 {
		return
	}
	for _, p := range fn.Params {
		countsIt := func(verdict brevity.Verdict) bool { return slices.Contains(verdict.Counts, p.Index) }
		p.IsCount = slices.ContainsFunc(fn.brevity, countsIt)
	}
	isTakenUnread := func(t *Type) bool { return isScalarOrPointer(t) || isFlatArray(t) }
	fn.ConvertsNoObjects = !slices.ContainsFunc(fn.Instances, func(in *Instance) bool {
		return !allAre(in.Params, isTakenUnread) || !allAre(in.Results, isScalar)
	})
}

func (fn *Function) planSequence() {
	// Python could change any other argument between two steps.
	isOwn := func(p *Param) bool {
		t := fn.typeOf(p)
		isCopied := t.Memory == mapping.Elements && p.Kept || t.Mapping == mapping.List && isScalar(t.Elem)
		return isScalar(t) || isCopied && !p.Written && !t.IsLive()
	}
	fn.RunsAhead = !slices.ContainsFunc(fn.Params, func(p *Param) bool { return !isOwn(p) })
	for i, verdict := range fn.brevity {
		in := fn.Instances[i]
		sequence := in.Results[0]
		ofScalars := sequence.Mapping == mapping.Seq && isScalar(sequence.Elem) ||
			sequence.Mapping == mapping.SeqOfPairs && isScalar(sequence.Key) && isScalar(sequence.Elem)
		fn.RunsAhead = fn.RunsAhead && verdict.RunsAhead && ofScalars && !in.IsInterruptible()
	}
}

func (fn *Function) givesOneSequence() bool {
	results := fn.Instances[0].Results
	return len(results) == 1 && results[0].Memory == mapping.Sequence
}

// convertsQuickly reports whether the conversions run none of the user's code, and wait for nothing.
func (fn *Function) convertsQuickly() bool {
	var isQuick func(t *Type) bool
	isQuick = func(t *Type) bool {
		if t.Mapping == mapping.List || t.Mapping == mapping.Optional || t.Mapping == mapping.Records {
			return !t.IsLive() && isQuick(t.Elem)
		}
		return isScalarOrPointer(t) || isFlatArray(t) || t.Mapping == mapping.Struct && isOrdinary(t)
	}
	return !fn.Instances[0].Variadic && fn.everyType(isQuick)
}

func (fn *Function) everyType(holds func(*Type) bool) bool {
	return !slices.ContainsFunc(fn.Instances, func(in *Instance) bool {
		return !allAre(in.Params, holds) || !allAre(in.Results, holds)
	})
}

// isOrdinary rules out the types that need reflection, a library's codec, or their own Error method to be converted.
func isOrdinary(t *Type) bool {
	return !t.StandIn && (t.Class == nil || !t.Class.IsError && len(t.Class.Extras) == 0)
}

func isScalar(t *Type) bool { return (t.IsNumber() || t.Mapping == mapping.String) && isOrdinary(t) }

func isScalarOrPointer(t *Type) bool {
	return isScalar(t) || t.Mapping == mapping.Pointer && isOrdinary(t)
}

func isFlatArray(t *Type) bool {
	kinds := []*mapping.Mapping{mapping.Slice, mapping.Bytes, mapping.ReadView, mapping.MutView}
	return slices.Contains(kinds, t.Mapping) && !t.IsLive() && isOrdinary(t)
}

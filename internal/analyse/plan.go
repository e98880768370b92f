package analyse

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file decides how a call is carried out: how C reads each argument, which shortcuts are safe, and what the
// generated code must do around the call. It builds on what the flow analysis and the directives have said of each
// function. Memory safety depends on these rules, so package emit makes none of its own and only prints the outcome.

// callsPython has the kinds of argument through which Go may run Python code.
const callsPython = mapping.Callable | mapping.Reference | mapping.Sequence | mapping.Channel

// plan completes the facts of a function. Every class must be bound by now, since some facts depend on which are.
func (fn *Function) plan() {
	fn.Variadic = fn.Instances[0].Variadic
	fn.IsAccessor = fn.Action == Get || fn.Action == GetHeld || fn.Action == Set
	fn.IsDirectAccess = fn.IsAccessor
	fn.IsOperator = fn.Operator != nil
	// Reflection goes through the call, which goroutines cannot share.
	fn.Parallel = fn.Parallel && !slices.ContainsFunc(fn.Instances, (*Instance).hasStandIn)
	fn.planColumns()
	fn.planBrevity()
	for _, p := range fn.Params {
		t := fn.typeOf(p)
		p.Implementable = t.Contains(mapping.Interface) && !fn.IsReceiver(p)
		// A container may be passed as a view of Go's own, which the analysis did not reckon with.
		p.StoresOtherArgs = p.Written && t.Has(mapping.Items) && fn.Action == Call
	}
	// The mode of one parameter depends on the facts above of all the others.
	for _, p := range fn.Params {
		p.Mode = fn.modeOf(p)
		p.Transient = p.Mode == facts.Vector && fn.isTransient(p)
		p.PackedClass = fn.packedClass(p)
	}
}

// typeOf returns the type of a parameter in the first instance. The others differ only in their element types.
func (fn *Function) typeOf(p *Param) *Type { return fn.Instances[0].Params[p.Index] }

// IsReceiver reports whether p is the self of a method.
func (fn *Function) IsReceiver(p *Param) bool { return fn.Class != nil && p.Index == 0 }

// TakesRest reports whether p is a variadic parameter.
func (fn *Function) TakesRest(p *Param) bool {
	return fn.Variadic && p.Index == len(fn.Instances[0].Params)-1
}

// modeOf returns how C must read the argument for a parameter.
func (fn *Function) modeOf(p *Param) facts.Mode {
	t := fn.typeOf(p)
	mode := ModeFor(t)
	switch {
	case fn.Elementwise && t.IsNumber():
		return facts.Numbers
	case t.Memory&callsPython != 0, fn.TakesRest(p) && t.Elem.Memory&callsPython != 0:
		return facts.Python
	case mode == facts.Structs && fn.TakesRest(p):
		return facts.Plain // each argument is one struct, not a table of them
	case mode == facts.Lend && (p.SequenceMayBorrow || fn.mayRunPython()):
		return facts.Own // Python code could otherwise free the tensor while Go still uses it
	case t.Memory == mapping.Elements && !t.IsLive() && fn.mayPack(p):
		return facts.Vector
	}
	return mode
}

// mayRunPython reports whether an argument lets Go run Python code during the call.
func (fn *Function) mayRunPython() bool {
	return anyHas(fn.Instances[0].Params, callsPython) ||
		slices.ContainsFunc(fn.Params, func(p *Param) bool { return p.Implementable })
}

// mayPack reports whether C may copy the items of a list into one block. Nothing would carry changes back to the list,
// and the block shows neither a shape to check nor a dtype to choose an instance by.
func (fn *Function) mayPack(p *Param) bool {
	return !fn.TakesRest(p) && !p.Written && p.Exposure == 0 && p.Shape == nil && fn.InferredFrom == nil
}

// isTransient reports whether nothing can refer to an argument once the call has returned. A packed list then stays
// in C's frame, where a stale reference would corrupt memory. So this asks for more than the analysis's word: the
// signature itself must offer no result, error or other argument through which the memory could get out.
func (fn *Function) isTransient(p *Param) bool {
	in := fn.Instances[0]
	if fn.Action != Call || p.Kept || p.Copy || fn.GoroutinesUseArgs || in.Fails {
		return false
	}
	isNumberOrNumbers := func(t *Type) bool { return t.IsNumber() || t.Memory == mapping.Elements }
	return allAre(in.Params, isNumberOrNumbers) && allAre(in.Results, (*Type).IsNumber)
}

// packedClass returns the number of the class whose structs C may pack for a parameter, or 0.
func (fn *Function) packedClass(p *Param) int {
	item := fn.typeOf(p).Elem
	if p.Mode != facts.Structs || !fn.mayPack(p) || item.Class == nil || item.StandIn {
		return 0
	}
	return item.Class.Number
}

// ModeFor returns how C must read one value, or a tuple of values, of the given types. That is the most that any
// part of them needs.
func ModeFor(types ...*Type) facts.Mode {
	holdsLive := slices.ContainsFunc(types, func(t *Type) bool { return t.Any((*Type).IsLive) })
	switch {
	case anyHas(types, mapping.Handle) && !holdsLive:
		return facts.Own
	case len(types) == 1 && types[0].Mapping == mapping.Records && types[0].Elem.Mapping == mapping.Struct:
		return facts.Structs
	case !anyHas(types, mapping.Tensors):
		return facts.Plain
	case holdsLive:
		return facts.Views
	}
	return facts.Lend
}

// MayBeView reports whether Python may have a value of this type as a view of Go's container, and put items in it.
func (t *Type) MayBeView() bool { return t.IsContainer() && t.Memory&mapping.Items != 0 }

// ItemMode returns how C must read an item that Python puts in such a view.
func (t *Type) ItemMode() facts.Mode {
	if t.Key.Has(mapping.Tensors) || t.Elem.Has(mapping.Tensors) {
		return facts.Views
	}
	return facts.Plain
}

// ParamsMode returns how C must read back the containers that Go passed to a Python callable, which may change them.
func (sig *Signature) ParamsMode() facts.Mode {
	var containers []*Type
	for _, t := range sig.Params {
		if t.Has(mapping.Items) {
			containers = append(containers, t)
		}
	}
	return ModeFor(containers...)
}

// ResultsMode returns how C must read what a Python callable returns.
func (sig *Signature) ResultsMode() facts.Mode { return ModeFor(sig.Results...) }

// IsContext reports whether it is a context, which the call supplies and Python does not see.
func (t *Type) IsContext() bool { return t.Mapping == mapping.Context }

// IsInterruptible reports whether it takes a context, through which a signal can cancel the call.
func (sig *Signature) IsInterruptible() bool {
	return slices.ContainsFunc(sig.Params, (*Type).IsContext)
}

// Broadcasts reports whether an instance takes tensors for its numbers. The instance for strings does not.
func (fn *Function) Broadcasts(in *Instance) bool { return fn.Elementwise && fn.IsOfNumbers(in) }

// IsLooped reports whether a tensor or a column may stand for the parameter that has some index in an instance.
func (fn *Function) IsLooped(in *Instance, index int) bool {
	takesColumn := func(p *Param) bool { return p.Index == index && p.TakesColumn }
	return fn.Broadcasts(in) && in.Params[index].IsNumber() ||
		in.TakesColumns && slices.ContainsFunc(fn.Params, takesColumn)
}

// IsConstrained reports whether directives name shapes or devices, which each call must then check.
func (fn *Function) IsConstrained() bool {
	constrained := func(p *Param) bool { return p.Shape != nil || p.Device != "" }
	return fn.Results != nil || slices.ContainsFunc(fn.Params, constrained)
}

// NeedsReflection reports whether an instance has a type that generated code cannot write, so that only reflection
// can reach its target.
func (fn *Function) NeedsReflection(in *Instance) bool {
	return fn.Action != Helper && in.hasStandIn()
}

func (sig *Signature) hasStandIn() bool {
	return slices.ContainsFunc(slices.Concat(sig.Params, sig.Results), func(t *Type) bool { return t.StandIn })
}

// MustClose reports whether the call owns a result of type t, and so must close it when the call ends.
// What an accessor returns still belongs to Go.
func (fn *Function) MustClose(t *Type) bool {
	return !fn.IsAccessor && t.Memory&(mapping.Handle|mapping.Reference) != 0
}

// CanCallDirectly reports whether Go may call the function itself when Python passes it as a callable. That skips
// the call path, so the function must need nothing from it: no lock, no copy and no check.
func (fn *Function) CanCallDirectly() bool {
	if fn.Class != nil || fn.Action != Call || fn.InferredFrom != nil || fn.Results != nil {
		return false
	}
	if len(fn.Variables) > 0 || fn.Settings.Reads != nil || fn.GoroutinesUseArgs {
		return false
	}
	if slices.ContainsFunc(fn.Params, func(p *Param) bool { return p.Kept || p.Copy || p.Shape != nil }) {
		return false
	}
	isPlain := func(t *Type) bool {
		return !t.StandIn && t.Memory&^(mapping.Value|mapping.Elements|mapping.ElementsCopy) == 0
	}
	isPlainCopy := func(t *Type) bool { return isPlain(t) && t.Memory != mapping.Elements }
	return allAre(fn.Instances[0].Params, isPlain) && allAre(fn.Instances[0].Results, isPlainCopy)
}

// NeedsArrow reports whether the generated code needs the codec for arrow-go.
func (e *Extension) NeedsArrow() bool {
	return slices.ContainsFunc(e.Classes, func(class *Class) bool { return len(class.Extras) > 0 })
}

// HasOperators reports whether JAX may call any function, through XLA.
func (e *Extension) HasOperators() bool {
	return slices.ContainsFunc(e.AllFunctions(), func(fn *Function) bool { return fn.Operator != nil })
}

// MayGiveViews reports whether Python may get a view of one of Go's containers. That takes a class or a variable.
func (e *Extension) MayGiveViews() bool {
	return len(e.Classes) > 0 || slices.ContainsFunc(e.AllFunctions(), func(fn *Function) bool { return fn.IsAccessor })
}

// HasProxies reports whether Python can implement any of the module's interfaces.
func (e *Extension) HasProxies() bool {
	return slices.ContainsFunc(e.Classes, func(class *Class) bool { return len(class.Proxy) > 0 })
}

// MayUnpickle reports whether a pickle may hold one of the module's structs. One that cannot be pickled now counts
// too, since an earlier version of the package may have stored it.
func (e *Extension) MayUnpickle() bool {
	return slices.ContainsFunc(e.Classes, func(class *Class) bool { return class.Constructor != nil })
}

// NeedsTimeZones reports whether times cross. A datetime names its zone, and not every system has a database of those.
func (e *Extension) NeedsTimeZones() bool { return e.Used[mapping.Time] }

// anyHas reports whether one of the types, or a type inside one, has any of that memory.
func anyHas(types []*Type, memory mapping.Memory) bool {
	return slices.ContainsFunc(types, func(t *Type) bool { return t.Has(memory) })
}

func allAre(types []*Type, holds func(*Type) bool) bool {
	return !slices.ContainsFunc(types, func(t *Type) bool { return !holds(t) })
}

package analyse

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// maxParams is the most that the call path binds.
const maxParams = 127

func parameterName(v *types.Var, i int) string {
	name := strings.TrimLeft(v.Name(), "_")
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) {
		return fmt.Sprintf("arg%d", i)
	}
	return name
}

// describe completes a named function from its declaration and from what its instances do.
func (a *analyser) describe(fn *Function, obj *types.Func, summaries []flow.Summary) {
	fn.Doc = a.comments.doc(obj)
	fn.FreshYields = true
	fn.evidence = &evidence{declaration{obj, fn.Class}.name(), obj, summaries}
	for _, s := range summaries {
		fn.FreshYields = fn.FreshYields && s.FreshYields
		fn.Reuse = fn.Reuse.With(s.Yields)
	}
	byGoName, why := a.describeParams(fn, obj, summaries)
	for i, t := range fn.Instances[0].Results {
		fn.GivesNil = append(fn.GivesNil, t.IsNilable() && a.program.MayReturnNil(obj, i))
	}

	var inputs []types.Type
	if fn.Class != nil {
		inputs = append(inputs, fn.Class.of)
	}
	for v := range obj.Signature().Params().Variables() {
		inputs = append(inputs, v.Type())
	}
	for _, s := range summaries {
		fn.share(inputs, s.Sharing)
	}
	fn.Closes = fn.Class != nil && obj.Name() == "Close"
	a.lockForMethod(fn, summaries[0].Sharing)

	a.askBrevity(fn, obj)
	fn.Elementwise = fn.IsOfNumbers(fn.Instances[0])
	a.applyDirectives(declaration{obj, fn.Class}, fn, byGoName)
	a.describeOperator(fn, obj)
	for _, p := range fn.Params {
		a.reportCopy(fn, p, why[p])
	}
}

// describeParams returns the parameters by their Go names, and why each is kept.
func (a *analyser) describeParams(
	fn *Function, obj *types.Func, summaries []flow.Summary,
) (byGoName map[string]*Param, why map[*Param]string) {
	names := namespace{}
	byGoName = map[string]*Param{}
	why = map[*Param]string{}
	sig := fn.Instances[0].Signature
	declared := obj.Signature().Params()
	for index, t := range sig.Params {
		p := newParam("self", index)
		i := index - (len(sig.Params) - declared.Len()) // negative for the receiver
		takesRest := sig.Variadic && i == declared.Len()-1
		if t.Has(mapping.Hidden) {
			continue
		}
		if i >= 0 {
			p.Name = snake(parameterName(declared.At(i), i))
			p.goName = declared.At(i).Name()
			byGoName[p.goName] = p
			p.Nilable = t.Memory != mapping.Reference && !takesRest && a.program.ExpectsNil(obj, i)
			p.Polled = t.Has(mapping.Channel) && a.program.MayPoll(obj, i)
		}
		p.Name = names.reserve(p.Name)
		fn.Params = append(fn.Params, p)
		// These two must hold for every instance, so they start as true and each verdict may clear them.
		p.FreshArgs = true
		p.SequenceMayBorrow = t.Memory == mapping.Elements && !takesRest
		for _, s := range summaries {
			if found, analysed := fn.verdictOn(p, s); analysed {
				why[p] = cmp.Or(why[p], whyKept(found, sig))
				fn.addVerdict(p, found)
			}
		}
		p.Kept = why[p] != ""
		p.KeepsArrow = p.whyArrow != ""
		// Nothing is known of the callables in a container.
		p.Reuse.Buffers = p.Reuse.Buffers || t.Elem.Has(mapping.Callable)
	}
	for i := len(fn.Params) - 1; i >= 0 && fn.Params[i].Nilable; i-- {
		fn.Params[i].Optional = true
	}
	if dst := byGoName["dst"]; dst != nil && isOutput(fn, obj, dst) {
		dst.Output = true
	}
	return byGoName, why
}

// addVerdict merges what the analysis found for one instance into the facts of a parameter, which cover them all.
func (fn *Function) addVerdict(p *Param, found flow.Param) {
	t := fn.typeOf(p)
	p.Written = p.Written || found.Written != ""
	p.Exposure = max(p.Exposure, found.Exposure)
	p.ContainerKept = p.ContainerKept || found.ContainerKept && t.Any((*Type).IsContainer)
	p.WrittenBySequence = p.WrittenBySequence || found.WrittenBySequence
	p.SequenceMayBorrow = p.SequenceMayBorrow && found.WrittenBySequence &&
		isOnlyKeptBySequences(found, fn.Instances[0].Signature)
	p.ProxyNotKept = found.ProxyNotKept && len(fn.Instances) == 1
	p.whyArrow = cmp.Or(p.whyArrow, found.KeepsArrow)
	p.Raw = p.Raw || found.Raw && t.Has(mapping.Header)
	p.FreshArgs = p.FreshArgs && found.FreshArgs
	p.Reuse = p.Reuse.With(found.Args)
	fn.GoroutinesUseArgs = fn.GoroutinesUseArgs || found.UsedByGoroutines
}

// verdictOn returns what a summary says of a parameter. It says nothing of a receiver that is a handle.
func (fn *Function) verdictOn(p *Param, s flow.Summary) (_ flow.Param, analysed bool) {
	if !fn.Class.HasHandles() {
		return s.Params[p.Index], true
	} else if p.Index > 0 {
		return s.Params[p.Index-1], true
	}
	return flow.Param{}, false
}

// isOutput reports whether dst is the destination matrix of a gonum method such as QR.RTo. Some of those set only a
// part of it, and count on the rest being zero, as it is when they size it themselves.
func isOutput(fn *Function, obj *types.Func, dst *Param) bool {
	params := fn.Instances[0].Params
	return fn.Class.HasHandles() && dst.Written && params[dst.Index].IsSized() &&
		strings.HasPrefix(obj.Pkg().Path(), "gonum.org/v1/gonum/") && strings.HasSuffix(obj.Name(), "To") &&
		!slices.ContainsFunc(params, func(t *Type) bool { return t != params[dst.Index] && t.Has(mapping.Tensors) })
}

// whyKept returns why an argument is kept, or "". It also counts as kept if it is reachable from a result that Python
// holds as a Go object, because only a tensor result can keep an argument alive.
func whyKept(p flow.Param, sig *Signature) string {
	for _, i := range p.Results {
		if p.Kept == "" && i < len(sig.Results) && sig.Results[i].holdsMemory() {
			return "held by a result"
		}
	}
	return p.Kept
}

// isOnlyKeptBySequences reports whether an argument is out of Go's reach once the sequences among the results have
// ended.
func isOnlyKeptBySequences(p flow.Param, sig *Signature) bool {
	return p.Kept == "" && !p.UsedByGoroutines && !slices.ContainsFunc(p.Results, func(i int) bool {
		if i >= len(sig.Results) || !sig.Results[i].holdsMemory() {
			return false
		}
		t := sig.Results[i]
		return t.Memory != mapping.Sequence || t.Key.holdsMemory() || t.Elem.holdsMemory()
	})
}

// accessors returns the functions that read and write a field of class, or a package variable if class is nil. set is
// nil for a type whose values Python cannot make.
func (a *analyser) accessors(v *types.Var, class *Class) (get, set *Function, err error) {
	target := v.Name()
	self := []*Type{}
	owner := types.Type(nil)
	receiver := func() []*Param { return []*Param{newParam("self", 0)}[:len(self)] }
	if class == nil {
		target = a.speller.object(v)
	} else {
		self = []*Type{class.receiver()}
		owner = class.of
	}
	at := mapping.Nested
	readOnly := mapping.MemoryOf(v.Type())&(mapping.Sequence|mapping.Channel) != 0
	if mapping.Of(v.Type()) == mapping.Func {
		at = mapping.Parameter
	}
	t, err := a.convert(v.Type(), at)
	if err != nil && mapping.MemoryOf(v.Type())&(mapping.Reference|mapping.Hidden|mapping.Value) != mapping.Reference {
		t, err = a.convertOrStandIn(v.Type(), mapping.Result)
		readOnly = readOnly || err == nil && t.Only == mapping.Result
	}
	if err != nil {
		return nil, nil, err
	}
	if !readOnly {
		value := newParam("value", len(self))
		value.Kept = true
		value.AlwaysKept = true
		value.Reuse.Buffers = t.Elem.Has(mapping.Callable)
		if t.Mapping == mapping.Func && t.Signature != nil {
			value.Reuse = a.program.ReuseOfStored(v.Type())
		}
		set = &Function{
			Action: Set, Class: class,
			Params:    append(receiver(), value),
			Instances: []*Instance{{Target: target, Signature: &Signature{Params: append(self, t)}}},
		}
	}
	get = &Function{Action: Get, Class: class, Params: receiver(), GivesNil: []bool{t.IsNilable()}}
	if t.Memory != mapping.Value && t.Only != mapping.Result && t.Mapping != mapping.Pointer {
		get.Action = GetHeld
	}
	get.Instances = []*Instance{{Target: target, Signature: &Signature{Params: self, Results: []*Type{t}}}}
	a.shareAccessors(get, set, v, owner)
	a.applyCLIReturns(declaration{v, class}, get)
	if set != nil {
		a.applyCLIReturns(declaration{v, class}, set) // for what Go passes to a callable that is stored there
	}
	return get, set, nil
}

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

// function converts a package-level function, all but its name.
func (a *analyser) function(obj *types.Func) (*Function, []flow.Summary, error) {
	if obj.Signature().TypeParams().Len() > 0 {
		return a.genericFunction(obj)
	}
	sig, err := a.convertSignature(obj.Signature(), parameter, result)
	if err != nil {
		return nil, nil, err
	}
	fn := &Function{Instances: []*Instance{{Target: a.speller.object(obj), Signature: sig}}}
	return fn, []flow.Summary{a.program.Function(obj, nil)}, nil
}

// describe completes a named function from its declaration and from what its instances do.
func (a *analyser) describe(fn *Function, obj *types.Func, summaries []flow.Summary) {
	fn.Doc, fn.Fresh, fn.evidence = a.comments.doc(obj), true, newEvidence(fn, obj, summaries)
	for _, s := range summaries {
		fn.Fresh = fn.Fresh && s.FreshYields
		fn.Reuse = fn.Reuse.With(s.Yields)
		fn.Writes = append(fn.Writes, s.Globals...)
	}
	slices.Sort(fn.Writes)
	fn.Writes = slices.Compact(fn.Writes)

	names, byGoName, why := namespace{}, map[string]*Param{}, map[*Param]string{}
	if fn.Class != nil {
		fn.Params = []*Param{{Name: names.claim("self")}}
	}
	first, sig := len(fn.Params), fn.Instances[0].Signature
	for i := range obj.Signature().Params().Len() {
		if sig.Params[first+i].Kind == Context {
			continue
		}
		v := obj.Signature().Params().At(i)
		p := &Param{Name: names.claim(snake(parameterName(v, i))), Index: first + i, Fresh: true}
		for _, s := range summaries {
			why[p] = cmp.Or(why[p], whyKept(s.Params[i], sig))
			p.Written = p.Written || s.Params[i].Written != ""
			fn.Concurrent = fn.Concurrent || s.Params[i].Concurrent
			p.Fresh = p.Fresh && s.Params[i].FreshArgs
			p.Reuse = p.Reuse.With(s.Params[i].Args)
		}
		p.Kept = why[p] != ""
		fn.Params = append(fn.Params, p)
		byGoName[v.Name()] = p
	}

	var inputs []types.Type
	if fn.Class != nil {
		inputs = append(inputs, a.byClass[fn.Class].named)
	}
	for v := range obj.Signature().Params().Variables() {
		inputs = append(inputs, v.Type())
	}
	for _, s := range summaries {
		fn.share(inputs, s.Sharing)
	}

	for _, d := range a.directives(obj) {
		a.reject(d.pos, d.apply(fn, byGoName))
	}
	for _, p := range fn.Params {
		a.reportCopy(fn, p, why[p])
	}
}

// whyKept also counts a result that Python will hold as a Go value: only a tensor can keep an argument alive.
func whyKept(p flow.Param, sig *Signature) string {
	for _, i := range p.Results {
		if p.Kept == "" && i < len(sig.Results) && sig.Results[i].Contains(Object, Struct, Any, Python, Seq, SeqOrError, SeqOfPairs) {
			return "held by a result"
		}
	}
	return p.Kept
}

func (a *analyser) reportCopy(fn *Function, p *Param, kept string) {
	var reason string
	switch t := fn.Instances[0].Params[p.Index]; {
	case !t.HasTensors() || t.Kind == Array || fn.Class != nil && p.Index == 0:
	case p.Adopted:
		a.module.Report.Copied = append(a.module.Report.Copied, fn.Label+": "+kept)
	case p.Copy:
		reason = "it has a dlpackgo:copy directive"
	case p.Kept && t.Contains(Tensor):
		reason = kept + "; Retain would keep it without a copy"
	case p.Kept:
		reason = kept
	case t.Kind == Image && t.Name == "RGBA":
		reason = "an *image.RGBA has premultiplied alpha"
	case t.IsDeepImage():
		reason = "Go stores 16-bit pixels big-endian"
	}
	if reason != "" {
		a.module.Report.Copied = append(a.module.Report.Copied, fmt.Sprintf("%s argument '%s': %s", fn.Label, p.Name, reason))
	}
}

// accessors returns the functions that read and write a field of class, or a variable if that is nil.
func (a *analyser) accessors(v *types.Var, class *Class) (get, set *Function, err error) {
	target, self := v.Name(), []*Type{}
	var receiver []*Param
	if class == nil {
		target = a.speller.object(v)
	} else {
		self, receiver = []*Type{class.receiver()}, []*Param{{Name: "self"}}
	}
	t, err := a.convert(v.Type(), nested)
	if _, isFunc := v.Type().Underlying().(*types.Signature); isFunc {
		t, err = a.convert(v.Type(), parameter)
	}
	if err != nil {
		return nil, nil, err
	}
	set = &Function{
		Action: Set, Class: class,
		Params:    append(receiver, &Param{Name: "value", Index: len(self), Kept: true, Adopted: true}),
		Instances: []*Instance{{Target: target, Signature: &Signature{Params: append(self, t)}}},
	}
	if t.Kind == Func {
		set.Params[len(self)].Reuse = a.program.Stored(v.Type())
		return nil, set, nil
	}
	get = &Function{Action: Get, Class: class, Params: receiver}
	switch t.Kind {
	case Struct:
		get.Action, t = GetAddress, &Type{Kind: Object, Go: "*" + t.Go, Class: t.Class}
	case Array:
		get.Action, t = GetSlice, &Type{Kind: Slice, Go: "[]" + t.Elem.Go, Elem: t.Elem}
	}
	get.Instances = []*Instance{{Target: target, Signature: &Signature{Params: self, Results: []*Type{t}}}}
	return get, set, nil
}

package analyse

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A framework has to know a function's dtypes, shapes and gradient before it runs it. This file finds those, and
// checks the directives that give them.

// An Operator is what a framework has to know of a function before it runs.
type Operator struct {
	Params   []Operand // one for each of the function's
	Results  []Operand
	Backward *Function // that gives its gradients, or nil
	GivesNew bool      // each result is memory that nothing else refers to
}

// An Operand is a parameter or a result of an Operator.
type Operand struct {
	Kind   string   // "number", "tensor", "written" for a tensor that the function may write, "str" or "other"
	DTypes []string // in each instance that a framework may choose; "" for any, or for none

	// A directive may give a result one of these.
	Shape   []string // its extents
	ShapeOf string   // the parameter whose shape it has
}

// IsOfNumbers reports whether an instance has numbers as its results, and as all of its parameters but a receiver
// and a context.
func (fn *Function) IsOfNumbers(in *Instance) bool {
	isOther := func(p *Param) bool { return !fn.IsReceiver(p) && !in.Params[p.Index].IsNumber() }
	return slices.ContainsFunc(in.Params, (*Type).IsNumber) && allAre(in.Results, (*Type).IsNumber) &&
		!slices.ContainsFunc(fn.Params, isOther)
}

// An operand is a parameter or a result of one instance, as a framework sees it.
type operand struct{ kind, dtype string }

// isFloat is true of a *dlpack.Tensor too, since it may be.
func (o operand) isFloat() bool {
	return o.kind == "tensor" && o.dtype == "" || strings.Contains(o.dtype, "float")
}

// fits reports whether the values of one may be those of the other.
func (o operand) fits(other operand) bool {
	return o.kind == other.kind && (o.dtype == other.dtype || o.dtype == "" || other.dtype == "")
}

func (o operand) shown() string {
	if o.kind == "tensor" {
		return strings.TrimSuffix("a tensor of "+o.dtype, " of ")
	}
	return "a " + cmp.Or(o.dtype, o.kind)
}

func operandOf(t *Type) operand {
	switch {
	case t.IsNumber():
		return operand{"number", dtypeName(t.of)}
	case t.Mapping == mapping.String:
		return operand{kind: "str"}
	case t.Memory == mapping.Handle:
		return operand{kind: "tensor"}
	case t.Memory == mapping.Header:
		return operand{"tensor", cmp.Or(t.DType(), "uint8")}
	case t.Has(mapping.Header) || t.Memory&mapping.Tensors == 0 && t.Mapping != mapping.Rows:
		return operand{kind: "other"}
	}
	return operand{"tensor", dtypeName(t.Elem.of)}
}

// dtypeName returns that of the first number in t.
func dtypeName(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return dtypeName(u.Field(0).Type())
	case interface{ Elem() types.Type }:
		return dtypeName(u.Elem())
	}
	if gotypes.IsNamed(t, mapping.DLPack, "Float16", "BFloat16") {
		return strings.ToLower(gotypes.NameOf(t).Name())
	}
	name := types.Typ[t.Underlying().(*types.Basic).Kind()].Name()
	if strings.HasSuffix(name, "int") {
		return name + "64"
	}
	return name
}

// resultOperand is operandOf, for a result: records are a list unless a directive says otherwise.
func (fn *Function) resultOperand(t *Type) operand {
	if t.Mapping == mapping.Records && !t.IsArray(fn.Returns) {
		return operand{kind: "other"}
	}
	return operandOf(t)
}

func (fn *Function) operands(in *Instance) (params, results []operand) {
	for _, p := range fn.Params {
		params = append(params, operandOf(in.Params[p.Index]))
	}
	for _, t := range in.Results {
		results = append(results, fn.resultOperand(t))
	}
	return params, results
}

// A paramFinder returns the parameter that a directive names, and its type.
type paramFinder = func(name string) (*Param, *Type, error)

// shapeNextResult carries out one returns shape=. A number may have shape=(), or be passed over.
func shapeNextResult(fn *Function, params map[string]*Param, text string, find paramFinder) error {
	shape, err := resultShape(fn, params, text, find)
	if err != nil {
		return err
	}
	fn.Returns.Shaped = true
	for _, t := range fn.Instances[0].Results[len(fn.Results):] {
		if fn.resultOperand(t).kind == "tensor" {
			result := facts.Result{Shape: shape, Flat: t.Memory == mapping.Elements}
			fn.Results = append(fn.Results, result)
			return checkRank(t, result)
		}
		fn.Results = append(fn.Results, facts.Result{})
		if t.IsNumber() && len(shape) == 0 {
			return nil
		}
	}
	return errors.New("dlpackgo:returns shape=: no result that is a tensor is left for it")
}

// resultShape returns a shape as the run time knows it. text is a list of extents, or the name of a parameter.
func resultShape(fn *Function, params map[string]*Param, text string, find paramFinder) ([]string, error) {
	if token.IsIdentifier(text) {
		p, _, err := find(text)
		if err != nil {
			return nil, err
		}
		return []string{"*" + p.Name}, nil
	}
	shape, err := parseShape(text)
	for i := 0; i < len(shape) && err == nil; i++ {
		shape[i], err = extentFor(fn, params, shape[i])
	}
	return shape, err
}

// extentFor returns how the run time knows an extent of a result.
func extentFor(fn *Function, params map[string]*Param, name string) (string, error) {
	hasExtent := func(p *Param) bool { return slices.Contains(p.Shape, name) }
	isBound := slices.ContainsFunc(slices.Collect(maps.Values(params)), hasExtent)
	if name == "_" || name[0] <= '9' || isBound {
		return name, nil
	}
	if p := params[name]; p != nil && mapping.NumberName(fn.Instances[0].Params[p.Index].of) == "int" {
		p.IsExtent = true
		return p.Name, nil
	}
	return "", fmt.Errorf("dlpackgo:returns shape=: %s is no integer parameter, and is in no dlpackgo:arg shape=", name)
}

// checkRank refuses a shape that no value of type t has.
func checkRank(t *Type, r facts.Result) error {
	if _, isLike := likeParam(r.Shape); isLike {
		return nil // only a call shows the rank
	}
	var own []string
	hasAxes := t.Memory&(mapping.ElementsCopy|mapping.Items) != 0
	for inner := t.of; hasAxes && gotypes.ElemOf(inner) != inner; inner = gotypes.ElemOf(inner) {
		extent := "_"
		if isArray(inner) {
			extent = fmt.Sprint(inner.Underlying().(*types.Array).Len())
		}
		own = append(own, extent)
	}
	if t.Mapping == mapping.Records && gotypes.IsStruct(t.Elem.of) || t.Mapping == mapping.Vector {
		own = append(own, "_")
	} else if t.Sized {
		own = []string{"_", "_"}
	}
	fits := func(have, want string) bool { return have == "_" || want[0] > '9' || have == want }
	if own != nil && !slices.EqualFunc(own, r.Shape, fits) {
		return fmt.Errorf("dlpackgo:returns shape=: a %s has the shape (%s)", t.Shown(), strings.Join(own, ","))
	}
	if open := slices.Index(r.Shape, "_"); r.Flat && slices.Contains(r.Shape[open+1:], "_") {
		return errors.New("dlpackgo:returns shape=: the length of a slice decides only one _")
	}
	return nil
}

func isArray(t types.Type) bool {
	_, is := t.Underlying().(*types.Array)
	return is
}

// describeOperator adds what a framework needs, to a function that takes or gives tensors.
func (a *analyser) describeOperator(fn *Function, obj *types.Func) {
	params, results := fn.operands(fn.Instances[0])
	isTensor := func(o operand) bool { return o.kind == "tensor" }
	if fn.Results != nil && slices.ContainsFunc(results[len(fn.Results):], isTensor) {
		const problem = "%s needs a dlpackgo:returns shape= for each result that is a tensor; an extent may be _"
		a.reject(obj.Pos(), fmt.Errorf(problem, obj.Name()))
	} else if fn.Results != nil {
		fn.Results = append(fn.Results, make([]facts.Result, len(results)-len(fn.Results))...)
	}
	if !fn.Elementwise && !slices.ContainsFunc(slices.Concat(params, results), isTensor) {
		return
	}
	fn.Operator = fn.newOperator()
	if fn.Results != nil {
		a.noteNewResults(fn)
	}
}

func (fn *Function) newOperator() *Operator {
	op := new(Operator)
	hasStrings := func(in *Instance) bool {
		params, results := fn.operatorOperands(in)
		return slices.Contains(slices.Concat(params, results), operand{kind: "str"})
	}
	for _, in := range fn.Instances {
		// The last instance of some generic functions is for strings, which no array chooses.
		if hasStrings(in) && !hasStrings(fn.Instances[0]) {
			continue
		}
		params, results := fn.operatorOperands(in)
		op.Params = withInstance(op.Params, params)
		op.Results = withInstance(op.Results, results)
	}
	for i, result := range fn.Results {
		if name, isLike := likeParam(result.Shape); isLike {
			op.Results[i].ShapeOf = name
		} else {
			op.Results[i].Shape = result.Shape
		}
	}
	return op
}

// operatorOperands is operands, but tells which tensors are written, and that no operator is variadic.
func (fn *Function) operatorOperands(in *Instance) (params, results []operand) {
	params, results = fn.operands(in)
	for i, p := range fn.Params {
		if params[i].kind == "tensor" && (p.Written || in.Params[p.Index].Mapping == mapping.MutView) {
			params[i].kind = "written"
		}
	}
	if in.Variadic && len(params) > 0 {
		params[len(params)-1] = operand{kind: "other"}
	}
	return params, results
}

// withInstance adds the dtypes of one more instance. The first decides the kinds.
func withInstance(all []Operand, instance []operand) []Operand {
	for i, o := range instance {
		if i == len(all) {
			all = append(all, Operand{Kind: o.kind})
		}
		all[i].DTypes = append(all[i].DTypes, o.dtype)
	}
	return all
}

// likeParam returns the parameter whose shape a result has, if that is how its shape is given.
func likeParam(shape []string) (name string, isLike bool) {
	if len(shape) != 1 {
		return "", false
	}
	return strings.CutPrefix(shape[0], "*")
}

// noteNewResults costs another analysis, so it is only for functions that are meant as operators.
func (a *analyser) noteNewResults(fn *Function) {
	mayGiveOld := func(in *Instance) bool { return !a.program.GivesNew(fn.evidence.obj, in.typeArgs) }
	fn.Operator.GivesNew = !slices.ContainsFunc(fn.Instances, mayGiveOld)
}

// linkBackwards carries out each dlpackgo:backward, once every function that one may name is bound.
func (a *analyser) linkBackwards(functions []*Function) {
	for _, fn := range functions {
		if fn.backward == nil {
			continue
		}
		name, own := fn.backward.args[0], fn.evidence.goName
		if owner, _, isMethod := strings.Cut(own, "."); isMethod && !strings.Contains(name, ".") {
			name = owner + "." + name
		}
		backward, err := findBackward(fn, name, functions)
		if err != nil {
			a.reject(fn.backward.pos, fmt.Errorf("dlpackgo:backward of %s: %w", own, err))
			continue
		}
		fn.Operator.Backward = backward
		backward.Returns.Shaped = true
		a.noteNewResults(backward)
	}
}

// findBackward looks among several functions if name is a generic's.
func findBackward(fn *Function, name string, functions []*Function) (_ *Function, err error) {
	if fn.Operator == nil {
		return nil, errors.New("it has no tensor, and is no function of numbers")
	}
	for _, other := range functions {
		if other.Operator == nil || other.evidence.goName != name {
			continue
		}
		if other.Class != fn.Class || other.evidence.obj.Pkg() != fn.evidence.obj.Pkg() {
			continue
		}
		var misfit error
		for _, in := range fn.Instances {
			fits := func(its *Instance) bool { return fn.fitBackward(in, other, its) == nil }
			if !slices.ContainsFunc(other.Instances, fits) {
				misfit = cmp.Or(misfit, fmt.Errorf("%s %w", name, fn.fitBackward(in, other, other.Instances[0])))
			}
		}
		if misfit == nil {
			return other, nil
		}
		err = cmp.Or(err, misfit)
	}
	return nil, cmp.Or(err, fmt.Errorf("%s is not exported beside it, or takes no tensor", name))
}

// fitBackward says why one instance of a function is no backward of another, if it is not.
func (fn *Function) fitBackward(in *Instance, backward *Function, its *Instance) error {
	params, results := fn.operands(in)
	theirs, gradients := backward.operands(its)
	if len(theirs) != len(params)+len(results) {
		results = slices.DeleteFunc(results, func(o operand) bool { return !o.isFloat() }) // no other has a gradient
	}
	hasNoGradient := func(o operand) bool { return !o.isFloat() || o.kind == "number" && !fn.Elementwise }
	wanted := slices.DeleteFunc(slices.Clone(params), hasNoGradient)
	switch {
	case len(wanted) == 0 || !slices.ContainsFunc(results, operand.isFloat):
		return errors.New("has nothing to do: a gradient needs a float tensor argument and a float result")
	case len(theirs) != len(params)+len(results):
		return fmt.Errorf("has %d parameters, but must take the %d arguments and then %d gradients, "+
			"one for each result", len(theirs), len(params), len(results))
	case len(gradients) != len(wanted):
		return fmt.Errorf("has %d results, but must return %d gradients, one for each float tensor argument",
			len(gradients), len(wanted))
	}
	for i, want := range slices.Concat(params, results) {
		got := its.Params[backward.Params[i].Index]
		if !want.fits(theirs[i]) {
			return fmt.Errorf("must take %s as '%s', not a %s", want.shown(), backward.Params[i].goName, got.Shown())
		} else if want.kind == "other" && !types.Identical(got.of, in.Params[fn.Params[i].Index].of) {
			return fmt.Errorf("must take a %s as '%s', not a %s",
				in.Params[fn.Params[i].Index].Shown(), backward.Params[i].goName, got.Shown())
		}
	}
	for i, want := range wanted {
		if !want.fits(gradients[i]) {
			return fmt.Errorf("must return %s as gradient %d, not a %s", want.shown(), i+1, its.Results[i].Shown())
		}
	}
	return nil
}

// Package pycall is the call path, which generated code runs. It turns the values that C collected into
// a function's arguments, runs it under recover, and turns its results into values.
//
// Its API serves the generator of the same release, and is not meant for other callers.
package pycall

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Function is a bound function, method, constructor or accessor.
type Function struct {
	facts.Function
	Params []facts.Param
	Run    func(*Call)
	Func   any // the Go function, if Go may call that in place of a Python callable that stands for it

	number      int
	variants    *factVariants
	OnlyHandles bool          // it does not look at the values of its objects
	TakesBroken bool          // it may be given an object that a failure has broken
	shares      bool          // it uses objects or variables that other threads may be using
	variables   []objlock.Use // Variables, resolved
}

var (
	Functions = make([]*Function, wire.FixedFunctions) // by number
	numbers   = map[string]int{}                       // by key
	variables = map[string]*objlock.Object{}           // what stands for each package variable in a lock request
)

// Register adds functions to the module. It is called during package initialisation.
func Register(fns ...*Function) {
	for _, fn := range fns {
		Functions = append(Functions, nil)
		RegisterAs(len(Functions)-1, fn)
	}
}

// RegisterAs gives a function its number, and works out from its facts what each call has to do.
func RegisterAs(number int, fn *Function) {
	fn.number = number
	fn.TakesBroken = fn.TakesBroken || fn.Closes
	for name, how := range fn.Variables {
		variables[name] = cmp.Or(variables[name], new(objlock.Object))
		fn.variables = append(fn.variables, objlock.Use{Object: variables[name], Access: how})
	}
	usesObjects := slices.ContainsFunc(fn.Params, func(p facts.Param) bool { return p.Access != facts.Access{} })
	fn.shares = usesObjects || fn.variables != nil || fn.ResultsShare != 0
	registerSettings(fn.Settings)
	fn.variants = variantsOf(fn) // last, since that copies the rest
	Functions[number] = fn
	numbers[fn.Key] = number
}

// FunctionNamed returns the one that has a key, or nil.
func FunctionNamed(key string) *Function { return Functions[numbers[key]] }

// FunctionOf returns the bound function that an argument is, or nil.
func FunctionOf(v *wire.Value) *Function {
	if v.Kind != wire.KindCallable {
		return nil
	}
	return Functions[v.Word]
}

// where starts a message about one of the function's arguments.
func (fn *Function) where(p *facts.Param) string {
	if p == nil {
		return fn.Label
	}
	return fn.Label + " argument '" + p.Name + "'"
}

// describe tells C how to call the function with some key.
func describe(c Conv) {
	key := c.ForArg(0).TakeString(c.Arg(0))
	fn := FunctionNamed(key)
	if fn == nil {
		c.ForArg(0).Fail(fmt.Errorf("the extension has no function %q", key))
	}
	d := wire.Description{Number: fn.number, Label: fn.Label, IsVariadic: fn.Variadic, IsConstructor: fn.IsConstructor}
	for i := range fn.Params {
		d.Params = append(d.Params, describeParam(fn, &fn.Params[i]))
	}
	if fn.Field != nil {
		found, _ := handles.Structs[fn.Field.Class].Pointer.Elem().FieldByName(fn.Field.Name)
		dtype, _ := reflection.DTypeOf(found.Type)
		d.Field = &wire.FieldDescription{Class: fn.Field.Class, Offset: found.Offset, DType: dtype}
	}
	c.Frame.GiveDescription(d)
}

func describeParam(fn *Function, p *facts.Param) wire.ParamDescription {
	d := wire.ParamDescription{
		Name:        p.Name,
		Where:       fn.where(p),
		Mode:        p.Mode,
		IsWritten:   p.Written || p.Exposure != 0,
		IsOptional:  p.Optional,
		PackedClass: p.PackedClass,
	}
	if p.PackedClass != 0 {
		d.PackedSize = handles.Structs[p.PackedClass].Pointer.Elem().Size()
	}
	return d
}

// RegisterTensorPackages names the packages whose types are tensors to Python. It is called during package
// initialisation.
func RegisterTensorPackages(paths []string) { reflection.SetTensorPackages(paths) }

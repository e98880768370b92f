package pycall

import (
	"cmp"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Function is a bound function, method, constructor or accessor.
type Function struct {
	facts.Function
	Params []facts.Param
	Run    func(*Call)
	Func   any // the Go function, if Go may call it directly when Python passes it as a callable

	number      int
	variants    *factVariants    // nil if its facts hold for all arguments
	OnlyHandles bool             // it does not look at the values of its objects
	TakesBroken bool             // it may be given an object that a failure has broken
	shares      bool             // it uses objects or variables that other threads may be using
	modes       facts.AccessMode // all that it does with those
	locksAll    bool             // its short calls may lock all objects at once
	variables   []objlock.Use    // Variables, as uses in a lock request
}

// functions has the module's functions by number.
var functions = make([]*Function, wire.FixedFunctions)

var (
	numbers   = map[string]int{}             // the number of the function with each key
	variables = map[string]*objlock.Object{} // what stands for each package variable in a lock request
)

// Number returns the number by which C calls a function that has been registered.
func (fn *Function) Number() int { return fn.number }

// Register adds functions to the module. It is called during package initialisation.
func Register(fns ...*Function) {
	for _, fn := range fns {
		functions = append(functions, nil)
		RegisterAs(len(functions)-1, fn)
	}
}

// RegisterAs gives a function its number, and works out from its facts what each call has to do.
func RegisterAs(number int, fn *Function) {
	fn.number = number
	fn.TakesBroken = fn.TakesBroken || fn.Closes
	for name, how := range fn.Variables {
		variables[name] = cmp.Or(variables[name], new(objlock.Object))
		fn.variables = append(fn.variables, objlock.Use{Object: variables[name], Access: how})
		fn.modes |= how.Mode
	}
	for i := range fn.Params {
		fn.modes |= fn.Params[i].Access.Mode
	}
	usesObjects := slices.ContainsFunc(fn.Params, func(p facts.Param) bool { return p.Access != facts.Access{} })
	fn.shares = usesObjects || fn.variables != nil || fn.ResultsShare != 0
	registerSettings(fn.Settings)
	fn.variants = variantsOf(fn) // late, since that copies the rest
	fn.locksAll = fn.variants == nil && mayLockAll(fn)
	functions[number] = fn
	numbers[fn.Key] = number
}

// RegisterTensorPackages names the packages whose types are tensors to Python. It is called during package
// initialisation.
func RegisterTensorPackages(paths []string) { reflection.SetTensorPackages(paths) }

// FunctionNamed returns the function that has a key, or nil.
func FunctionNamed(key string) *Function { return functions[numbers[key]] }

// FunctionOf returns the bound function that an argument is, or nil.
func FunctionOf(v *wire.Value) *Function {
	if v.Kind != wire.KindCallable {
		return nil
	}
	return functions[v.Word]
}

// where starts a message about one of the function's arguments.
func (fn *Function) where(p *facts.Param) string {
	if p == nil {
		return fn.Label
	}
	return fn.Label + " argument '" + p.Name + "'"
}

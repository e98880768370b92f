// Package pycall is the call path, which generated code runs. It turns the values that C collected into
// a function's arguments, runs it under recover, and turns its results into values.
//
// Its API serves the generator of the same release, and is not meant for other callers.
package pycall

import (
	"cmp"
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Function is a bound function, method, constructor or accessor.
type Function struct {
	facts.Function
	Params []facts.Param
	Run    func(*Call)
	Func   any // the Go function, if Go may call that in place of a Python callable that stands for it

	number      int
	doubts      *doubts
	onlyHandles bool        // it does not look at the values of its objects
	takesBroken bool        // it may be given an object that a failure has broken
	shares      bool        // it uses objects or variables that other threads may be using
	variables   []turns.Use // Variables, resolved
}

var (
	// Number 0 only waits for the runtime to start, and number 1 describes the others.
	functions = []*Function{nil}
	numbers   = map[string]int{}
	variables = map[string]*turns.Object{}
)

// Register adds functions to the module. It is called during package initialisation.
func Register(fns ...*Function) {
	for _, fn := range fns {
		fn.shares = fn.ResultsShare != 0
		for _, p := range fn.Params {
			fn.shares = fn.shares || p.Access != facts.Access{}
		}
		for name, how := range fn.Variables {
			variables[name] = cmp.Or(variables[name], new(turns.Object))
			fn.shares, fn.variables = true, append(fn.variables, turns.Use{Object: variables[name], Access: how})
		}
		fn.number, fn.takesBroken = len(functions), fn.Closes
		registerSettings(fn.Settings)
		fn.doubts = doubtsAbout(fn)
		numbers[fn.Key] = fn.number
		functions = append(functions, fn)
	}
}

// where starts a message about one of the function's arguments.
func (fn *Function) where(p *facts.Param) string {
	if p == nil {
		return fn.Label
	}
	return fn.Label + " argument '" + p.Name + "'"
}

// describe answers with what signature.c reads.
func describe(c Conv) {
	key := text.Arg(c.Call, 0)
	number, ok := numbers[key]
	if !ok {
		c.fail(fmt.Errorf("the extension has no function %q", key))
	}
	fn, f := functions[number], c.frame
	out := f.sequence(&f.result, kindTuple, 6)
	out[1], out[3] = intValue(number), boolValue(fn.Variadic)
	f.text(&out[2], fn.Label)
	params := f.sequence(&out[0], kindTuple, len(fn.Params))
	for i := range fn.Params {
		p, fields := &fn.Params[i], f.sequence(&params[i], kindTuple, 7)
		f.text(&fields[0], p.Name)
		f.text(&fields[1], fn.where(p))
		f.text(&fields[2], string(rune(p.Mode)))
		fields[3], fields[4] = boolValue(p.Written || p.Exposure != 0), boolValue(p.Optional)
		if fields[5], fields[6] = intValue(p.PackedClass), intValue(0); p.PackedClass != 0 {
			fields[6] = intValue(int(structs[p.PackedClass].pointer.Elem().Size()))
		}
	}
	out[4] = boolValue(fn.IsConstructor)
	if fn.Field != nil {
		describeField(f, fn.Field, &out[5])
	}
}

// describeField gives the class of a struct, where it has a number, and that number's type code and bits.
func describeField(f *frame, field *facts.Field, out *value) {
	found, _ := structs[field.Class].pointer.Elem().FieldByName(field.Name)
	dt, _ := dtypeOf(found.Type)
	parts := f.sequence(out, kindTuple, 4)
	parts[0], parts[1], parts[2], parts[3] = intValue(field.Class), intValue(int(found.Offset)), intValue(int(dt.Code)), intValue(int(dt.Bits))
}

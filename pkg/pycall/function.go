// Package pycall is what generated code calls at run time. It turns the values that C collected into
// a function's arguments, runs it under recover, and turns its results into values. Its C side also
// starts a fresh Go runtime after a fork, and routes signals.
//
// Its API serves the generator of the same release, and is not meant for other callers.
package pycall

import (
	"fmt"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A Mode tells C how to read an argument.
type Mode byte

// The modes. pycall.h describes them.
const (
	Plain  Mode = 'p'
	Lend   Mode = 'l'
	Own    Mode = 'o'
	Python Mode = 'y'
)

// A Function is a bound function, method, constructor or accessor.
type Function struct {
	Key        string // by which Python asks for it
	Label      string // in messages, such as "Index.search()"
	Params     []Param
	Variadic   bool
	Like       string   // the parameter in whose framework results are given
	Writes     []string // the package variables that it may write
	Stored     bool     // its results are still held by Go, so tensors are not given away
	Fresh      bool     // what its iterator yields needs no copy
	Reuse      Reuse    // inside the structs that its iterator yields
	Concurrent bool     // goroutines use its arguments
	Brief      bool     // it only loads or stores one word
	Parallel   bool     // it starts goroutines
	Delegates  bool     // it may wait for a goroutine that is not known as its own
	Variables  map[string]Access
	Common     uint64 // what its results share with each other, as in [Access]
	Run        func(*Call)

	constrained bool
	shares      bool     // it uses objects or variables that other threads may be using
	variables   []access // Variables, resolved
}

// A Param is a parameter, with what the build found out about it.
type Param struct {
	Name    string
	Mode    Mode
	Kept    bool // Go may use it after the call
	Adopted bool // Go is sure to: it is assigned to a field, or returned by a callable
	Written bool
	Fresh   bool   // what Go passes to this callable needs no copy
	Reuse   Reuse  // inside the structs that Go passes to it
	Access  Access // to the Go objects in it

	// From directives.
	Copy     bool
	Shape    []string // nil for any; an extent is a number, a name, or "_"
	Order    byte     // 'C', 'F' or 0
	Device   dlpack.DeviceType
	DeviceID int32 // -1 for any, if Device is set
}

var (
	// Number 0 only waits for the runtime to start, and number 1 describes the others.
	functions = []*Function{nil}
	numbers   = map[string]int{}
)

// Register adds functions to the module. It is called during package initialisation.
func Register(fns ...*Function) {
	for _, fn := range fns {
		fn.shares = fn.Common != 0
		for _, p := range fn.Params {
			fn.constrained = fn.constrained || p.Shape != nil || p.Device != 0
			fn.shares = fn.shares || p.Access != Access{}
		}
		for name, how := range fn.Variables {
			fn.shares, fn.variables = true, append(fn.variables, access{variable(name), how})
		}
		numbers[fn.Key] = len(functions)
		functions = append(functions, fn)
	}
}

// where starts a message about one of the function's arguments.
func (fn *Function) where(p *Param) string {
	if p == nil {
		return fn.Label
	}
	return fn.Label + " argument '" + p.Name + "'"
}

// describe answers with the last arguments of the extension's function().
func describe(c *Call) {
	key := text.Arg(c, 0)
	number, ok := numbers[key]
	if !ok {
		c.fail(fmt.Errorf("the extension has no function %q", key))
	}
	fn, f := functions[number], c.frame
	out := f.sequence(&f.result, kindTuple, 6)
	out[0], out[3], out[4] = intValue(number), boolValue(fn.Variadic), intValue(-1)
	f.text(&out[1], fn.Label)
	params := f.sequence(&out[2], kindTuple, len(fn.Params))
	for i := range fn.Params {
		p, fields := &fn.Params[i], f.sequence(&params[i], kindTuple, 4)
		f.text(&fields[0], p.Name)
		f.text(&fields[1], fn.where(p))
		f.text(&fields[2], string(rune(p.Mode)))
		fields[3] = boolValue(p.Written)
		if p.Name == fn.Like {
			out[4] = intValue(i)
		}
	}
	if len(fn.Writes) > 0 {
		f.text(&out[5], fn.Label+" writes "+strings.Join(fn.Writes, ", "))
	}
}

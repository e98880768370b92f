package pycall

import (
	"errors"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Builtin returns a function that serves the runtime package. Its key starts with a colon, so that it clashes with no
// function of the user's. Each package registers its own, so a wheel has only those of the features that it links.
func Builtin(key, label string, run func(Conv), params ...facts.Param) *Function {
	return &Function{
		Function: facts.Function{Key: key, Label: label, Returns: facts.Returns{Form: facts.TensorForm}},
		Params:   params,
		Run:      func(c *Call) { run(c.ForResult()) },
	}
}

// PlainParam returns a built-in's parameter for numbers, strings, Go objects, and containers of those.
func PlainParam(name string) facts.Param { return facts.Param{Name: name, Mode: facts.Plain} }

// PythonParam returns a built-in's parameter for any Python object, as it is.
func PythonParam(name string) facts.Param { return facts.Param{Name: name, Mode: facts.Python} }

func init() {
	RegisterAs(wire.DescribeFunction, Builtin(":describe", "", describe, PlainParam("key")))
	RegisterAs(wire.XLAFunction, Builtin(":xla", "jax_op", refuseXLA)) // until package pyxla takes its place
	Register(
		Builtin(":cancellation", "to_thread()", newCancellation),
		Builtin(":obey", "to_thread()", setCancelScope, PlainParam("self")),
		Builtin(":cancel", "to_thread()", cancelCalls, PlainParam("self")),
		Builtin(":setenv", "os.environ", setVariable, PlainParam("name"), PlainParam("value")),
		Builtin(":exit", "exiting", prepareExit),
	)
}

func refuseXLA(c Conv) { c.Fail(errors.New("the module has no function that XLA can call")) }

package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// This file puts pointers in an any, as Unmarshal wants them. A runtime.ref keeps its variable as a Go object, so that
// it also sees what Go writes after the call. dlpackgo:arg x ref makes a variable for one call.

func init() {
	variable := func(mode facts.AccessMode) facts.Param {
		return facts.Param{Name: "self", Mode: facts.Plain, Access: facts.Access{Mode: mode}}
	}
	value := facts.Param{Name: "value", Mode: facts.Plain, Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}}
	load := pycall.Builtin(":load ref", "ref.value", loadVariable, variable(facts.Reads))
	load.Returns = facts.Returns{}
	pycall.Register(
		pycall.Builtin(":ref", "ref()", newVariable, value),
		pycall.Builtin(":store ref", "ref.value", storeVariable, variable(facts.Reads|facts.Writes), value),
		pycall.Builtin(":digest", "ref.value", digestVariable, variable(facts.Reads)),
		load,
	)
}

// variableFor returns a new variable of the type that a value has in an any. That for None is itself an any.
func variableFor(c pycall.Conv, v *wire.Value) reflect.Value {
	x := takeAny(c, v)
	if x == nil {
		return reflect.ValueOf(new(any)).Elem()
	}
	return reflection.VariableOf(reflect.ValueOf(x))
}

func newVariable(c pycall.Conv) {
	pointer := variableFor(c.ForArg(0), c.Arg(0)).Addr().Interface()
	c.GiveHandle(pointer, false, facts.OpaqueClass, c.Next)
}

// pointee returns the variable that the first argument points to.
func pointee(c pycall.Conv) reflect.Value {
	pointer, _ := pycall.PointerOf[any](c.ForArg(0), c.Arg(0), "a Go object")
	return reflect.ValueOf(pointer).Elem()
}

func loadVariable(c pycall.Conv) { dynamic{}.GiveFrom(c, pointee(c), c.Next) }

func storeVariable(c pycall.Conv) {
	variable := pointee(c)
	next := reflect.New(variable.Type()).Elem() // so that a value which does not fit changes nothing
	dynamic{}.TakeInto(c.ForArg(1), c.Arg(1), next)
	variable.Set(next)
}

func digestVariable(c pycall.Conv) {
	pyvalue.Number[uint64]().Return(c.Call, reflection.Digest(pointee(c)))
}

// takePointer is takeAny under dlpackgo:arg x ref. What Go writes through the pointer goes back into the argument.
func takePointer(c pycall.Conv, v *wire.Value) any {
	if v.Kind == wire.KindObject {
		v.Flags |= wire.FlagStandsIn
		return takeAny(c, v)
	}
	copied := facts.Param{Name: c.Param.Name, Lifetime: facts.Lifetime{Kept: true, AlwaysKept: true}}
	variable := variableFor(c.WithParam(&copied), v)
	before := reflection.Digest(variable)
	c.DeferWriteBack(func() {
		if reflection.Digest(variable) == before {
			return
		}
		if v.Kind != wire.KindList && v.Kind != wire.KindDict {
			c.Fail(core.Errorf(core.ValueError, "the function wrote to it, but %v cannot change; "+
				"pass runtime.ref(x), and read its value afterwards", v))
		}
		pycall.ReplaceContents(c, v, func(out *wire.Value) { dynamic{}.GiveFrom(c, variable, out) })
	})
	return variable.Addr().Interface()
}

package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// structOfDict returns an object of a class in place of a dict of its fields, and any other argument as it is. What Go
// writes to the struct goes back into the dict.
//
// The class makes the object, so each field takes just what it takes in T(...).
func structOfDict(c pycall.Conv, v *wire.Value, class int) *wire.Value {
	if v.Kind != wire.KindDict {
		return v
	}
	made := c.CallHookWith(wire.HookStruct, v, wire.IntValue(class), facts.Plain)
	if made.Kind != wire.KindObject {
		return v // it has no fields to give
	}
	if c.Param.AlwaysKept {
		return made
	}
	variable := reflect.ValueOf(c.Object(made).Value).Elem()
	before := reflection.Digest(variable)
	c.DeferWriteBack(func() {
		if reflection.Digest(variable) != before {
			object := wire.Value{Kind: wire.KindPython, Source: made.Source}
			c.CallHookWith(wire.HookUpdateDict, v, object, facts.Plain)
		}
	})
	return made
}

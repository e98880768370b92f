package pycall

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Enum says that the [NamedClass] with that number is an enum.
func Enum(number int) {
	k := classes[number]
	k.isEnum = true
	classes[number], classOf[reflect.PointerTo(k.t)] = k, k
}

// enumCheck returns a function that, if t is an enum, refuses a member of any other in an argument or in its items. Go's
// compiler would, and so catches two arguments that have changed places.
func enumCheck(t reflect.Type) func(Conv, *value) {
	if t.PkgPath() == "" {
		return func(Conv, *value) {}
	}
	pointer := reflect.PointerTo(t)
	return func(c Conv, v *value) {
		if want := classOf[pointer]; want.isEnum {
			c.refuseOtherEnums(v, want)
		}
	}
}

func (c Conv) refuseOtherEnums(v *value, want class) {
	for i := range v.items() {
		c.refuseOtherEnums(&v.items()[i], want)
	}
	if v.kind != kindInt && v.kind != kindUint && v.kind != kindStr || int(v.class) == want.number {
		return
	}
	if classes[int(v.class)].isEnum || v.flags&flagSubclass != 0 && c.callHook(hookEnum, v, "", facts.Plain).word != 0 {
		c.fail(core.Errorf(core.TypeError, "want %s, got a member of %v; if that is meant, pass its value", want.name, v))
	}
}

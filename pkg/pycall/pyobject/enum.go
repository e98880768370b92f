package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Enum says that the [NamedClass] with that number is an enum.
func Enum(number int) {
	k := classes[number]
	k.isEnum = true
	classes[number], classOf[reflect.PointerTo(k.t)] = k, k
}

// EnumCheck returns a check for an argument of type t, or one with items of that type. If t is an enum, it refuses the
// members of any other. Go's compiler would too, and so catches two arguments that have changed places.
func EnumCheck(t reflect.Type) func(pycall.Conv, *wire.Value) {
	if t.PkgPath() == "" {
		return func(pycall.Conv, *wire.Value) {}
	}
	pointer := reflect.PointerTo(t)
	return func(c pycall.Conv, v *wire.Value) {
		if want := classOf[pointer]; want.isEnum {
			refuseOtherEnums(c, v, want)
		}
	}
}

func refuseOtherEnums(c pycall.Conv, v *wire.Value, want class) {
	for i := range v.Items() {
		refuseOtherEnums(c, &v.Items()[i], want)
	}
	if v.Kind != wire.KindInt && v.Kind != wire.KindUint && v.Kind != wire.KindStr || int(v.Class) == want.number {
		return
	}
	isSubclass := v.Flags&wire.FlagSubclass != 0
	if classes[int(v.Class)].isEnum || isSubclass && c.CallHook(wire.HookEnum, v, "", facts.Plain).Word != 0 {
		c.Fail(core.Errorf(core.TypeError,
			"want %s, got a member of %v; if that is meant, pass its value", want.name, v))
	}
}

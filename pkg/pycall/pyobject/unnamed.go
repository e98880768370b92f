package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Generated code cannot name a type that its package does not export. It holds such a value in an any, or as the
// underlying type, and reaches the declaration through reflection.

// Unnamed converts an object of such a type, whose class has the given name and number.
func Unnamed(name string, class int) *pycall.Codec[any] {
	k := &pycall.Codec[any]{
		FromPython: func(c pycall.Conv, v *wire.Value) any {
			if v.Kind == wire.KindObject && v == c.Arg(0) && c.Param.Name == "self" {
				return c.Object(v).Value // a pointer, which has all of the methods
			}
			x, ok := ObjectAs[any](c, v)
			if !ok {
				x, ok = namedAs[any](c, v, false)
			}
			if !ok && v.Kind != wire.KindNone {
				c.FailType(name, v)
			}
			return x
		},
		ToPython: func(c pycall.Conv, x any, out *wire.Value) {
			t := reflect.TypeOf(x)
			if reflection.IsNil(x) || t.Kind() == reflect.Pointer || classOf[reflect.PointerTo(t)].number != 0 {
				GiveValue(c, x, class, out)
			} else {
				giveByValue(c, x, class, out)
			}
		},
	}
	k.ForKeys = keysOfAny[any]()
	k.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		t := at.Variable.Type()
		if t.Kind() != reflect.Interface && reflection.MayBePart(t) && classOf[reflect.PointerTo(t)].number == 0 {
			HoldStruct(c, at, class, true, out)
		} else {
			holdBoxed(c, at, k, out)
		}
	}
	return k
}

package pycall

import (
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// foreignAs returns an argument that is no Go object as a T, if it is Python's form of one: Arrow's data, or a time for an
// interface that times implement.
func foreignAs[T any](c Conv, v *value) (x T, ok bool) {
	t := reflect.TypeFor[T]()
	switch {
	case v.kind == kindObject || v.kind == kindNone:
	case Arrow.FormOf != nil && Arrow.FormOf(t) != "":
		if imported := c.importArrow(v, t); imported != nil {
			if x, ok = imported.(T); !ok {
				c.fail(core.Errorf(core.TypeError, "want %v, got %v, which is a %T; cast it first", t, v, imported))
			}
		}
	case reflect.TypeFor[time.Time]().AssignableTo(t) || reflect.TypeFor[time.Duration]().AssignableTo(t):
		x, ok = c.takeTime(v).(T)
	}
	return x, ok
}

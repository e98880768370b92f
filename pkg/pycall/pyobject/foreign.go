package pyobject

import (
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A Foreign is a library, such as Arrow, whose Go types Python has in forms of its own.
type Foreign struct {
	Has        func(t reflect.Type) bool                              // whether t is one of the library's types
	FromPython func(c pycall.Conv, v *wire.Value, t reflect.Type) any // nil if v has no such form
	Own        func(c pycall.Conv, x any) any                         // returns a Go object as the parameter needs it
}

var foreigns []Foreign

// RegisterForeign adds a library. It is called during package initialisation.
func RegisterForeign(f Foreign) { foreigns = append(foreigns, f) }

// foreignOf returns the library that a type belongs to, or nil.
func foreignOf(t reflect.Type) *Foreign {
	for i := range foreigns {
		if foreigns[i].Has(t) {
			return &foreigns[i]
		}
	}
	return nil
}

// foreignAs returns an argument that is not a Go object as a T, if it is Python's form of one: Arrow's data, or a time
// for an interface that times implement.
func foreignAs[T any](c pycall.Conv, v *wire.Value) (x T, ok bool) {
	t := reflect.TypeFor[T]()
	switch library := foreignOf(t); {
	case v.Kind == wire.KindObject || v.Kind == wire.KindNone:
	case library != nil:
		if imported := library.FromPython(c, v, t); imported != nil {
			x, ok = imported.(T)
			if !ok {
				c.Fail(core.Errorf(core.TypeError, "want %v, got %v, which is a %T; cast it first", t, v, imported))
			}
		}
	case reflect.TypeFor[time.Time]().AssignableTo(t) || reflect.TypeFor[time.Duration]().AssignableTo(t):
		x, ok = pyvalue.TakeTime(c, v).(T)
	}
	return x, ok
}

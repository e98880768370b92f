package pyobject

import (
	"bytes"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Pointer converts a pointer to anything but a struct. None is nil.
//
//go:noinline
func Pointer[T any](elem *pycall.Codec[T]) *pycall.Codec[*T] {
	k := &pycall.Codec[*T]{
		FromPython: func(c pycall.Conv, v *wire.Value) *T {
			if p, ok := ObjectAs[*T](c, v); ok || v.Kind == wire.KindNone {
				return p
			}
			var x, before T
			if !c.Param.AlwaysKept {
				// Queued ahead of the write-backs of what it holds, so that it runs after them.
				c.DeferWriteBack(func() {
					if bytes.Equal(reflection.BitsOf(&x), reflection.BitsOf(&before)) {
						return
					}
					if elem.Store == nil || !elem.Store(c, x, v) {
						pycall.ReplaceContents(c, v, func(out *wire.Value) { elem.ToPython(c, x, out) })
					}
				})
			}
			x = elem.FromPython(c, v)
			before = x
			return &x
		},
		ToPython: func(c pycall.Conv, p *T, out *wire.Value) {
			switch class := classOf[reflect.TypeFor[*T]()]; {
			case p == nil:
			case class.contents != nil:
				givePointee(c, reflect.ValueOf(p), class, out)
			default:
				elem.ToPython(c, *p, out)
			}
		},
	}
	k.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		if at.Variable.IsNil() || classOf[at.Variable.Type()].contents != nil {
			k.GiveFrom(c, at.Variable, out)
		} else {
			elem.GiveHeld(c, handles.Location{Variable: at.Variable.Elem(), IsPointee: true}, out)
		}
	}
	return k
}

package pybig

import (
	"strconv"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A BigInt describes an integer of any size, through its hexadecimal digits, which both languages read in linear time.
type BigInt[X any] struct {
	Parse  func(digits string) *X
	Format func(x *X) string
}

// Codec returns the conversions of an X.
func (b BigInt[X]) Codec() *pycall.Codec[X] {
	return &pycall.Codec[X]{
		FromPython: func(c pycall.Conv, v *wire.Value) X { return *b.Parse(takeDigits(c, v)) },
		ToPython:   func(c pycall.Conv, x X, out *wire.Value) { giveDigits(c, b.Format(&x), out) },
	}
}

// PointerCodec returns those of a *X. None is nil.
func (b BigInt[X]) PointerCodec() *pycall.Codec[*X] {
	return &pycall.Codec[*X]{
		FromPython: func(c pycall.Conv, v *wire.Value) *X {
			if v.Kind == wire.KindNone {
				return nil
			}
			digits := takeDigits(c, v)
			x := b.Parse(digits)
			if !c.Param.AlwaysKept {
				refuseLostWrite(c, x, v, func() bool { return b.Format(x) != digits })
			}
			return x
		},
		ToPython: func(c pycall.Conv, x *X, out *wire.Value) {
			if x == nil {
				return
			}
			if pointers := pycall.FindState[unreturned](c.Call); pointers != nil {
				delete(*pointers, x)
			}
			giveDigits(c, b.Format(x), out)
		},
	}
}

// unreturned has the pointers to copies of a call's arguments, until they come back as results.
type unreturned map[any]bool

// refuseLostWrite fails the call if it changes what a pointer leads to, unless it also returns that pointer, as math/big's do.
func refuseLostWrite(c pycall.Conv, pointer any, v *wire.Value, hasChanged func() bool) {
	pointers := pycall.StateOf[unreturned](c.Call)
	if *pointers == nil {
		*pointers = unreturned{}
	}
	(*pointers)[pointer] = true
	c.DeferWriteBack(func() {
		if (*pointers)[pointer] && hasChanged() {
			pycall.FailImmutable(c, v)
		}
	})
}

func takeDigits(c pycall.Conv, v *wire.Value) string {
	switch v.Kind {
	case wire.KindInt, wire.KindBool:
		return strconv.FormatInt(int64(v.Word), 16)
	case wire.KindUint:
		return strconv.FormatUint(v.Word, 16)
	case wire.KindHuge:
		return pyvalue.Strings.FromPython(c, c.CallHook(wire.HookDigits, v, "", facts.Plain))
	}
	c.FailType("an int", v)
	return ""
}

func giveDigits(c pycall.Conv, digits string, out *wire.Value) {
	c.Frame.SetText(out, digits)
	out.Class = facts.BigIntClass
}

package pycall

import (
	"strconv"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A BigInt describes an integer of any size, through its hexadecimal digits, which both languages read in linear time.
type BigInt[X any] struct {
	Parse  func(digits string) *X
	Format func(x *X) string
}

// Codec returns the conversions of an X.
func (b BigInt[X]) Codec() *Codec[X] {
	return &Codec[X]{
		FromPython: func(c Conv, v *wire.Value) X { return *b.Parse(c.takeDigits(v)) },
		ToPython:   func(c Conv, x X, out *wire.Value) { c.giveDigits(b.Format(&x), out) },
	}
}

// PointerCodec returns those of a *X. None is nil.
func (b BigInt[X]) PointerCodec() *Codec[*X] {
	return &Codec[*X]{
		FromPython: func(c Conv, v *wire.Value) *X {
			if v.Kind == wire.KindNone {
				return nil
			}
			digits := c.takeDigits(v)
			x := b.Parse(digits)
			if !c.param.AlwaysKept {
				c.refuseLostWrite(x, v, func() bool { return b.Format(x) != digits })
			}
			return x
		},
		ToPython: func(c Conv, x *X, out *wire.Value) {
			if x == nil {
				return
			}
			if pointers := findState[unreturned](c.Call); pointers != nil {
				delete(*pointers, x)
			}
			c.giveDigits(b.Format(x), out)
		},
	}
}

// unreturned has the pointers to copies of a call's arguments, until they come back as results.
type unreturned map[any]bool

// refuseLostWrite fails the call if it changes what a pointer leads to, unless it also returns that pointer, as math/big's do.
func (c Conv) refuseLostWrite(pointer any, v *wire.Value, hasChanged func() bool) {
	pointers := stateOf[unreturned](c.Call)
	if *pointers == nil {
		*pointers = unreturned{}
	}
	(*pointers)[pointer] = true
	c.deferWriteBack(func() {
		if (*pointers)[pointer] && hasChanged() {
			failImmutable(c, v)
		}
	})
}

func (c Conv) takeDigits(v *wire.Value) string {
	switch v.Kind {
	case wire.KindInt, wire.KindBool:
		return strconv.FormatInt(int64(v.Word), 16)
	case wire.KindUint:
		return strconv.FormatUint(v.Word, 16)
	case wire.KindHuge:
		return text.FromPython(c, c.callHook(wire.HookDigits, v, "", facts.Plain))
	}
	c.failType("an int", v)
	return ""
}

func (c Conv) giveDigits(digits string, out *wire.Value) {
	c.frame.SetText(out, digits)
	out.Class = facts.BigIntClass
}

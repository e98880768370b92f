// Package pybig has the codecs for math/big. Only modules that use big integers link it. Its only state is, for each
// call, the arguments that the function has not returned.
package pybig

import (
	"math/big"
	"strconv"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// Int converts a big.Int.
func Int() *pycall.Codec[big.Int] {
	return &pycall.Codec[big.Int]{
		FromPython: func(c pycall.Conv, v *wire.Value) big.Int { return *parse(takeDigits(c, v)) },
		ToPython:   func(c pycall.Conv, x big.Int, out *wire.Value) { give(c, &x, out) },
	}
}

// IntPointer converts a *big.Int. None is nil.
func IntPointer() *pycall.Codec[*big.Int] {
	return &pycall.Codec[*big.Int]{FromPython: takePointer, ToPython: givePointer}
}

// unreturned has the pointers to copies of a call's arguments, until they come back as results.
type unreturned map[*big.Int]bool

func takePointer(c pycall.Conv, v *wire.Value) *big.Int {
	if v.Kind == wire.KindNone {
		return nil
	}
	digits := takeDigits(c, v)
	x := parse(digits)
	if !c.Param.AlwaysKept {
		refuseLostWrite(c, v, x, digits)
	}
	return x
}

// refuseLostWrite fails the call if x no longer has the given digits at its end, since Python's int cannot follow. The
// write is not lost if the function also returns x, as the methods of big.Int do.
func refuseLostWrite(c pycall.Conv, v *wire.Value, x *big.Int, digits string) {
	pointers := pycall.StateOf[unreturned](c.Call)
	if *pointers == nil {
		*pointers = unreturned{}
	}
	(*pointers)[x] = true
	c.DeferWriteBack(func() {
		if (*pointers)[x] && x.Text(base) != digits {
			pycall.FailImmutable(c, v)
		}
	})
}

func givePointer(c pycall.Conv, x *big.Int, out *wire.Value) {
	if x == nil {
		return
	}
	if pointers := pycall.FindState[unreturned](c.Call); pointers != nil {
		delete(*pointers, x)
	}
	give(c, x, out)
}

// base is that of the digits in which an integer crosses. Both languages read hexadecimal in linear time.
const base = 16

func takeDigits(c pycall.Conv, v *wire.Value) string {
	switch v.Kind {
	case wire.KindInt, wire.KindBool:
		return strconv.FormatInt(int64(v.Word), base)
	case wire.KindUint:
		return strconv.FormatUint(v.Word, base)
	case wire.KindHuge:
		return pyvalue.Strings.FromPython(c, c.CallHook(wire.HookDigits, v, "", facts.Plain))
	}
	c.FailType("an int", v)
	return ""
}

func parse(digits string) *big.Int {
	x, _ := new(big.Int).SetString(digits, base)
	return x
}

func give(c pycall.Conv, x *big.Int, out *wire.Value) {
	c.Frame.SetText(out, x.Text(base))
	out.Class = facts.BigIntClass
}

package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// builtin evaluates a call of a built-in function, or of one in package unsafe.
func (f *frame) builtin(c *call) heap.Value {
	name := c.builtin.Name()
	if name == "len" || name == "cap" {
		return nil
	}
	for _, arg := range c.args {
		c.trace.Use(f.BorrowedPart(arg))
	}
	switch name {
	case "append":
		return f.appendTo(c)
	case "copy":
		elem := gotypes.ElemOf(c.sig.Params().At(0).Type())
		f.write(c.args[0], numbersIn(elem), "the destination of copy", c.site)
		if !f.Flat(elem) {
			f.store(c.args[0], f.Load(c.args[1]), c.site)
		}
		return nil
	case "clear", "delete":
		f.write(c.args[0], numbersIn(gotypes.ElemOf(c.sig.Params().At(0).Type())), "changed by "+name, c.site)
		return nil
	case "close":
		c.trace.Signal(join.Closing, c.args[0])
		f.note(waits, c.args[0].Filter(func(r heap.Ref) bool { return r.Obj < heap.Outside }))
		return nil
	case "StringData":
		return c.args[0].Union(heap.Unknown) // a string does not carry its shared memory along
	case "recover":
		return f.unwinding.Union(heap.Unknown)
	}
	var all heap.Value
	for _, arg := range c.args {
		all = all.Union(arg)
	}
	return all
}

func (f *frame) appendTo(c *call) heap.Value {
	dst := c.args[0]
	elem := gotypes.ElemOf(c.sig.Params().At(0).Type())
	inPlace := !code.Clipped(c.site.(ssa.CallInstruction).Common().Args[0])
	if inPlace {
		f.write(dst, numbersIn(elem), "appended to", c.site)
	}
	grown := f.newCell(c.site, elem)
	if !f.Flat(elem) {
		added := f.Load(c.args[1])
		f.Put(grown, f.Load(dst).Union(added), c.site)
		if inPlace {
			f.store(dst, added, c.site)
		}
	}
	return dst.Union(grown)
}

// unknownArgs returns arguments of which nothing is known, for a call with this signature.
func (p *Program) unknownArgs(sig *types.Signature) []heap.Value {
	args := make([]heap.Value, sig.Params().Len())
	for i := range args {
		if t := sig.Params().At(i).Type(); !p.Flat(t) && !gotypes.IsString(t) {
			args[i] = heap.Unknown
		}
	}
	return args
}

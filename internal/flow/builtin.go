package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// builtin evaluates a call of a built-in function, or of one in package unsafe.
func (f *frame) builtin(c *call) value {
	name := c.builtin.Name()
	if name == "len" || name == "cap" {
		return nil
	}
	for _, arg := range c.args {
		c.trace.use(f.borrowedPart(arg))
	}
	switch name {
	case "append":
		return f.appendTo(c)
	case "copy":
		elem := elemOf(c.sig.Params().At(0).Type())
		f.write(c.args[0], numbersIn(elem), "the destination of copy", c.site)
		if !f.flat(elem) {
			f.store(c.args[0], f.load(c.args[1]), c.site)
		}
		return nil
	case "clear", "delete":
		f.write(c.args[0], numbersIn(elemOf(c.sig.Params().At(0).Type())), "changed by "+name, c.site)
		return nil
	case "close":
		c.trace.signal(closing, c.args[0])
		f.note(waits, c.args[0].filter(func(r ref) bool { return r.obj < outside }))
		return nil
	case "StringData":
		return c.args[0].union(unknown) // a string does not carry its shared memory along
	case "recover":
		return f.unwinding.union(unknown)
	}
	var all value
	for _, arg := range c.args {
		all = all.union(arg)
	}
	return all
}

func (f *frame) appendTo(c *call) value {
	dst, elem := c.args[0], elemOf(c.sig.Params().At(0).Type())
	inPlace := !clipped(c.site.(ssa.CallInstruction).Common().Args[0])
	if inPlace {
		f.write(dst, numbersIn(elem), "appended to", c.site)
	}
	grown := f.newCell(c.site, elem)
	if !f.flat(elem) {
		added := f.load(c.args[1])
		f.put(grown, f.load(dst).union(added), c.site)
		if inPlace {
			f.store(dst, added, c.site)
		}
	}
	return dst.union(grown)
}

// clipped reports whether v is x[i:n:n], which has no room to append in.
func clipped(v ssa.Value) bool {
	s, ok := v.(*ssa.Slice)
	return ok && s.Max != nil && sameNumber(s.High, s.Max)
}

var cpuCounts = []string{"runtime.NumCPU", "runtime.GOMAXPROCS"}

// sameNumber reports whether a and b are spelt alike: one value, one constant,
// the same variable or field, the number of CPUs, or the length of the same thing.
func sameNumber(a, b ssa.Value) bool {
	if a == b {
		return true
	}
	if m, ok := constInt(a); ok {
		n, ok := constInt(b)
		return ok && m == n
	}
	if x, y := lengthOf(a), lengthOf(b); x != nil && y != nil {
		return sameNumber(x, y)
	}
	switch a := a.(type) {
	case *ssa.UnOp:
		b, ok := b.(*ssa.UnOp)
		return ok && a.Op == token.MUL && b.Op == token.MUL && sameNumber(a.X, b.X)
	case *ssa.Call:
		b, ok := b.(*ssa.Call)
		return ok && a.Call.Value == b.Call.Value && slices.Contains(cpuCounts, a.Call.Value.String())
	case *ssa.FieldAddr:
		b, ok := b.(*ssa.FieldAddr)
		return ok && a.Field == b.Field && sameNumber(a.X, b.X)
	}
	return false
}

// lengthOf returns x if v is len(x), and otherwise nil.
func lengthOf(v ssa.Value) ssa.Value {
	if call, ok := v.(*ssa.Call); ok && builtinName(call) == "len" {
		return call.Call.Args[0]
	}
	return nil
}

// builtinName returns the name of the built-in function that instr calls, or "".
func builtinName(instr ssa.Instruction) string {
	if call, ok := instr.(ssa.CallInstruction); ok {
		if b, ok := call.Common().Value.(*ssa.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

func constInt(v ssa.Value) (int64, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.Int {
		return constant.Int64Val(c.Value)
	}
	return 0, false
}

// isText reports whether v is a constant string that is not empty.
func isText(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value != nil && c.Value.Kind() == constant.String && constant.StringVal(c.Value) != ""
}

// unknownArgs returns arguments of which nothing is known, for a call with this signature.
func (p *Program) unknownArgs(sig *types.Signature) []value {
	args := make([]value, sig.Params().Len())
	for i := range args {
		if t := sig.Params().At(i).Type(); !p.flat(t) && !isString(t) {
			args[i] = unknown
		}
	}
	return args
}

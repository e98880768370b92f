// Package code recognises patterns in go/ssa's instructions, and says which may run after which.
package code

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Condition returns the value that b branches on, or nil.
func Condition(b *ssa.BasicBlock) ssa.Value {
	if branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If); ok {
		return branch.Cond
	}
	return nil
}

// BuiltinName returns the name of the built-in function that instr calls, or "".
func BuiltinName(instr ssa.Instruction) string {
	if call, ok := instr.(ssa.CallInstruction); ok {
		if b, ok := call.Common().Value.(*ssa.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

// ConstInt returns the value of an integer constant.
func ConstInt(v ssa.Value) (int64, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.Int {
		return constant.Int64Val(c.Value)
	}
	return 0, false
}

// IsText reports whether v is a constant string that is not empty.
func IsText(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value != nil && c.Value.Kind() == constant.String && constant.StringVal(c.Value) != ""
}

var cpuCounts = []string{"runtime.NumCPU", "runtime.GOMAXPROCS"}

// SameNumber reports whether a and b are spelt alike: one value, one constant,
// the same variable or field, the number of CPUs, or the length of the same thing.
func SameNumber(a, b ssa.Value) bool {
	if a == b {
		return true
	}
	if m, ok := ConstInt(a); ok {
		n, ok := ConstInt(b)
		return ok && m == n
	}
	if x, y := LengthOf(a), LengthOf(b); x != nil && y != nil {
		return SameNumber(x, y)
	}
	switch a := a.(type) {
	case *ssa.UnOp:
		b, ok := b.(*ssa.UnOp)
		return ok && a.Op == token.MUL && b.Op == token.MUL && SameNumber(a.X, b.X)
	case *ssa.Call:
		b, ok := b.(*ssa.Call)
		return ok && a.Call.Value == b.Call.Value && slices.Contains(cpuCounts, a.Call.Value.String())
	case *ssa.FieldAddr:
		b, ok := b.(*ssa.FieldAddr)
		return ok && a.Field == b.Field && SameNumber(a.X, b.X)
	}
	return false
}

// LengthOf returns x if v is len(x), and otherwise nil.
func LengthOf(v ssa.Value) ssa.Value {
	if call, ok := v.(*ssa.Call); ok && BuiltinName(call) == "len" {
		return call.Call.Args[0]
	}
	return nil
}

// Clipped reports whether v is x[i:n:n], which has no room to append in.
func Clipped(v ssa.Value) bool {
	s, ok := v.(*ssa.Slice)
	return ok && s.Max != nil && SameNumber(s.High, s.Max)
}

// IsDistance reports whether op measures an address, as p-q, p%8 and p&7 do, rather than moves it.
func IsDistance(op *ssa.BinOp) bool {
	switch op.Op {
	case token.SUB:
		from, ok := op.Y.(*ssa.Convert)
		return ok && types.Identical(from.X.Type().Underlying(), types.Typ[types.UnsafePointer])
	case token.AND:
		mask, ok := ConstInt(op.Y)
		return ok && mask < 1<<16
	}
	return op.Op == token.REM
}

// Precedes reports whether a has always run by the time b does.
func Precedes(a, b ssa.Instruction) bool {
	if instrs := a.Block().Instrs; a.Block() == b.Block() {
		return slices.Index(instrs, a) < slices.Index(instrs, b)
	}
	return a.Block().Dominates(b.Block())
}

// Following returns the instructions that may run after start, short of passing through barrier.
func Following(start, barrier ssa.Instruction) []ssa.Instruction {
	return FollowingUntil([]ssa.Instruction{start}, func(instr ssa.Instruction) bool { return instr == barrier })
}

// FollowingUntil is Following for several of each. isBarrier may be nil.
func FollowingUntil(starts []ssa.Instruction, isBarrier func(ssa.Instruction) bool) []ssa.Instruction {
	var out []ssa.Instruction
	seen := map[*ssa.BasicBlock]bool{}
	var walk func(b *ssa.BasicBlock, from int)
	walk = func(b *ssa.BasicBlock, from int) {
		for _, instr := range b.Instrs[from:] {
			if isBarrier != nil && isBarrier(instr) {
				return
			}
			out = append(out, instr)
		}
		for _, next := range b.Succs {
			if !seen[next] {
				seen[next] = true
				walk(next, 0)
			}
		}
	}
	for _, start := range starts {
		walk(start.Block(), slices.Index(start.Block().Instrs, start)+1)
	}
	return out
}

// IsLiveAcross reports whether the value that v has before site may be used after it.
func IsLiveAcross(v ssa.Value, site ssa.Instruction) bool {
	definition, _ := v.(ssa.Instruction)
	if v.Referrers() == nil || definition == site || definition != nil && !Precedes(definition, site) {
		return false
	}
	later := Following(site, definition)
	return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		phi, isPhi := use.(*ssa.Phi)
		if !isPhi {
			return slices.Contains(later, use)
		}
		// A phi takes its value at the end of the block that control comes from.
		for i, from := range phi.Block().Preds {
			if phi.Edges[i] == v && slices.Contains(later, from.Instrs[len(from.Instrs)-1]) {
				return true
			}
		}
		return false
	})
}

// Repeats reports whether instr is in a loop.
func Repeats(instr ssa.Instruction) bool { return slices.Contains(Following(instr, nil), instr) }

func IsDefer(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.Defer)
	return ok
}

// DefersOf returns the defer statements of fn, with those in the bodies of its ranges over funcs.
func DefersOf(fn *ssa.Function) (all []*ssa.Defer) {
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			if d, ok := instr.(*ssa.Defer); ok {
				all = append(all, d)
			}
		}
	}
	for _, inner := range fn.AnonFuncs {
		if isRangeBody(inner) {
			all = append(all, DefersOf(inner)...)
		}
	}
	return all
}

// DefersAcross reports whether the body of a range over a func, fn itself or one in it, defers a call.
// go/ssa makes a function of the body, but the call waits for the function around it. Nothing is
// then known of the order of events in either.
func DefersAcross(fn *ssa.Function) bool {
	return slices.ContainsFunc(DefersOf(fn), func(d *ssa.Defer) bool { return isRangeBody(d.Parent()) })
}

func isRangeBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// IsUse reports whether instr does more with its operands than measure them.
func IsUse(instr ssa.Instruction) bool {
	name := BuiltinName(instr)
	return name != "len" && name != "cap"
}

// EndsLoop reports whether a loop may end because of the value of instr.
func EndsLoop(instr ssa.Instruction) bool {
	switch in := instr.(type) {
	case *ssa.If:
		stays := func(b *ssa.BasicBlock) bool {
			return b == in.Block() || slices.Contains(Following(b.Instrs[0], nil), instr)
		}
		return stays(in.Block().Succs[0]) != stays(in.Block().Succs[1])
	case ssa.Value:
		return slices.ContainsFunc(*in.Referrers(), func(use ssa.Instruction) bool {
			switch use.(type) {
			case *ssa.If, *ssa.UnOp, *ssa.BinOp, *ssa.Extract, *ssa.Convert, *ssa.ChangeType:
				return EndsLoop(use)
			}
			return false
		})
	}
	return false
}

// TouchesOneWord reports whether fn does nothing but load or store one number.
func TouchesOneWord(fn *ssa.Function) bool {
	if fn == nil || len(fn.Blocks) != 1 {
		return false
	}
	var touched []types.Type
	for _, instr := range fn.Blocks[0].Instrs {
		switch in := instr.(type) {
		case *ssa.Store:
			touched = append(touched, in.Val.Type())
		case *ssa.UnOp:
			if in.Op == token.MUL || in.Op == token.ARROW {
				touched = append(touched, in.Type())
			}
		case *ssa.FieldAddr, *ssa.Convert, *ssa.ChangeType, *ssa.BinOp, *ssa.Return:
		default:
			return false
		}
	}
	return len(touched) == 1 && gotypes.IsWord(touched[0])
}

package flow

import (
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// through notes on r the call by which it leaves another package for the user's.
func (p *Program) through(r *heap.Reason, call ssa.Instruction) *heap.Reason {
	if r == nil || r.Via != nil || p.inRoot(r.At) || !p.inRoot(call) {
		return r
	}
	return &heap.Reason{What: r.What, At: r.At, Via: call}
}

func (p *Program) inRoot(instr ssa.Instruction) bool {
	if instr == nil {
		return false
	}
	fn := instr.Parent()
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn.Syntax() != nil && fn.Object() != nil && p.IsRoot(fn.Object().Pkg())
}

func (p *Program) describe(r *heap.Reason) string {
	if r == nil {
		return ""
	}
	text := r.What
	if text == "" {
		text = describeStore(r.At)
	}
	if at := p.position(r.At); at != "" {
		text += " (" + at + ")"
	}
	if via := p.position(r.Via); via != "" {
		text += ", through the call at " + via
	}
	return text
}

func (p *Program) position(instr ssa.Instruction) string {
	if instr == nil {
		return ""
	}
	pos := instr.Pos()
	if pos == token.NoPos {
		pos = instr.Parent().Pos()
	}
	if pos == token.NoPos {
		return ""
	}
	at := p.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
}

func describeStore(instr ssa.Instruction) string {
	switch in := instr.(type) {
	case *ssa.Store:
		return "stored in " + describePlace(in.Addr)
	case *ssa.MapUpdate:
		return "stored in " + describePlace(in.Map)
	case *ssa.Send, *ssa.Select:
		return "sent on a channel that outlives the call"
	case ssa.CallInstruction:
		if code.BuiltinName(in) != "" {
			return "stored in " + describePlace(in.Common().Args[0])
		}
	}
	return "stored in " + describePlace(nil)
}

// describePlace names the field or variable that v is, or is an element of.
func describePlace(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Global:
		return "package variable " + v.Pkg.Pkg.Name() + "." + v.Name()
	case *ssa.FieldAddr:
		fields, ok := gotypes.ElemOf(v.X.Type()).Underlying().(*types.Struct)
		if ok && gotypes.NameOf(v.X.Type()) != nil {
			return "field " + gotypes.NameOf(v.X.Type()).Name() + "." + fields.Field(v.Field).Name()
		}
		return describePlace(v.X)
	case *ssa.IndexAddr, *ssa.Lookup, *ssa.Slice, *ssa.UnOp:
		return describePlace(*v.(ssa.Instruction).Operands(nil)[0])
	}
	return "memory that outlives the call"
}

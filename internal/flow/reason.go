package flow

import (
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/ssa"
)

// A reason is the first cause found for keeping or writing an object.
type reason struct {
	what string          // empty for a store into shared memory, which at describes
	at   ssa.Instruction // nil if Python called the culprit directly
	via  ssa.Instruction // the user's call that led there, if at is in another package
}

// through notes on r the call by which it leaves another package for the user's.
func (p *Program) through(r *reason, call ssa.Instruction) *reason {
	if r == nil || r.via != nil || p.inRoot(r.at) || !p.inRoot(call) {
		return r
	}
	return &reason{r.what, r.at, call}
}

func (p *Program) inRoot(instr ssa.Instruction) bool {
	if instr == nil {
		return false
	}
	fn := instr.Parent()
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn.Syntax() != nil && fn.Object() != nil && fn.Object().Pkg() == p.root.Types
}

func (p *Program) describe(r *reason) string {
	if r == nil {
		return ""
	}
	text := r.what
	if text == "" {
		text = describeStore(r.at)
	}
	if at := p.position(r.at); at != "" {
		text += " (" + at + ")"
	}
	if via := p.position(r.via); via != "" {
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
	at := p.root.Fset.Position(pos)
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
		if builtinName(in) != "" {
			return "stored in " + describePlace(in.Common().Args[0])
		}
	}
	return "stored in " + describePlace(nil)
}

// describePlace names the field or variable that v is, or is an element of.
func describePlace(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Global:
		return "package variable " + globalName(v)
	case *ssa.FieldAddr:
		if fields, ok := elemOf(v.X.Type()).Underlying().(*types.Struct); ok && nameOf(v.X.Type()) != nil {
			return "field " + nameOf(v.X.Type()).Name() + "." + fields.Field(v.Field).Name()
		}
		return describePlace(v.X)
	case *ssa.IndexAddr:
		return describePlace(v.X)
	case *ssa.Lookup:
		return describePlace(v.X)
	case *ssa.Slice:
		return describePlace(v.X)
	case *ssa.UnOp:
		return describePlace(v.X)
	}
	return "memory that outlives the call"
}

func globalName(g *ssa.Global) string { return g.Pkg.Pkg.Name() + "." + g.Name() }

// shortName returns a name such as sync.Pool.Put.
func shortName(fn *types.Func) string { return fn.Pkg().Name() + "." + memberName(fn) }

func memberName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil && nameOf(recv.Type()) != nil {
		return nameOf(recv.Type()).Name() + "." + fn.Name()
	}
	return fn.Name()
}

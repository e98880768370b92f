package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Shared memory has no identity, so writes to it are told apart by type.

// An edit is a kind of write to shared memory: to elements of one types.BasicKind, or as below.
type edit int

const (
	anyBuffer edit = 32 + iota // comes with every write to a slice or a map
	anyEdit                    // stands for all the others
	firstType                  // plus a typeID: to such a map, struct, or element that is not a number
)

func (p *Program) editOf(t types.Type) edit {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return p.editOf(u.Elem())
	case *types.Basic:
		return edit(u.Kind())
	}
	return firstType + edit(p.TypeID(t.Underlying()))
}

// contentsEdit returns the edit that changes what a slice, map or pointer of type t refers to.
func (p *Program) contentsEdit(t types.Type) edit {
	if _, isMap := t.Underlying().(*types.Map); isMap {
		return p.editOf(t)
	}
	return p.editOf(gotypes.ElemOf(t))
}

// edits is a sorted set that is never changed in place.
type edits []edit

func (e edits) with(more ...edit) edits {
	slices.Sort(more)
	return e.union(slices.Compact(more))
}

func (e edits) union(more edits) edits {
	var added edits
	rest := e
	for _, m := range more {
		for len(rest) > 0 && rest[0] < m {
			rest = rest[1:]
		}
		if len(rest) == 0 || rest[0] != m {
			added = append(added, m)
		}
	}
	if len(added) == 0 {
		return e
	}
	all := slices.Concat(e, added)
	slices.Sort(all)
	return all
}

// noteWrite records that site writes numbers of the kinds n, or anything else, to the memory at addr.
func (f *frame) noteWrite(addr heap.Value, n numbers, site ssa.Instruction) {
	if f.mode == freshness {
		if f.writes == nil {
			f.writes = map[ssa.Instruction]heap.Value{}
		}
		f.writes[site] = f.writes[site].Union(addr.LocalPart().Objects())
	}
	if f.mode == sharing || !slices.ContainsFunc(addr, f.Lasts) {
		return
	}
	switch in := site.(type) {
	case *ssa.Store:
		f.noteStore(in.Addr)
	case *ssa.MapUpdate:
		f.edits = f.edits.with(anyBuffer, f.editOf(in.Map.Type()))
	default:
		if code.BuiltinName(site) != "" {
			f.edits = f.edits.with(anyBuffer, f.contentsEdit(site.(ssa.CallInstruction).Common().Args[0].Type()))
		} else if n == anyNumber {
			f.edits = f.edits.with(anyEdit)
		}
		for kind := range anyBuffer {
			if n&(1<<kind) != 0 {
				f.edits = f.edits.with(anyBuffer, kind)
			}
		}
	}
}

// noteStore records a store to shared memory as an edit of each struct and slice that addr lies in.
func (f *frame) noteStore(addr ssa.Value) {
	_, isField := addr.(*ssa.FieldAddr)
	if _, isStruct := gotypes.ElemOf(addr.Type()).Underlying().(*types.Struct); isStruct || !isField {
		f.edits = f.edits.with(f.contentsEdit(addr.Type()))
	}
	switch in := addr.(type) {
	case *ssa.FieldAddr:
		f.noteStore(in.X)
	case *ssa.IndexAddr:
		f.edits = f.edits.with(anyBuffer)
		if _, inArray := in.X.Type().Underlying().(*types.Pointer); inArray {
			f.noteStore(in.X)
		}
	}
}

// numbers is a set of basic kinds, one bit each.
type numbers uint32

const (
	anyNumber = ^numbers(0)
	// byMethods is no kind, but says that methods which are not read were called on shared interface values.
	byMethods numbers = 1 << 31
)

// numbersIn returns the kinds of element that a store of type t could change.
func numbersIn(t types.Type) numbers {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Info()&(types.IsNumeric|types.IsBoolean) != 0 {
			return 1 << t.Kind()
		}
	case *types.Array:
		return numbersIn(t.Elem())
	}
	return 0
}

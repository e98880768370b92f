package analyse

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strconv"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// isEnum reports whether a named type is an integer or a string for which its own package exports constants.
func (a *analyser) isEnum(t types.Type) bool { return len(a.membersOf(t)) > 0 }

// membersOf returns those constants, in the order of their declarations. Of several with one value, the first gives its
// name.
func (a *analyser) membersOf(t types.Type) (members []*types.Const) {
	if mapping.NumberName(t) != "int" && !gotypes.IsString(t) || fits(t, gotypes.ErrorType) {
		return nil
	}
	scope := gotypes.NameOf(t).Pkg().Scope()
	for _, name := range scope.Names() {
		c, ok := scope.Lookup(name).(*types.Const)
		if ok && c.Exported() && types.Identical(c.Type(), t) && !a.skips(declaration{c, nil}) {
			members = append(members, c)
		}
	}
	// Files are parsed side by side, so their positions have no order.
	slices.SortFunc(members, func(x, y *types.Const) int {
		px := a.program.Fset.Position(x.Pos())
		py := a.program.Fset.Position(y.Pos())
		return cmp.Or(cmp.Compare(px.Filename, py.Filename), cmp.Compare(px.Offset, py.Offset))
	})
	return members
}

// makeEnum turns a value's class into an enum, if its type is one.
func (a *analyser) makeEnum(c *Class) {
	members := a.membersOf(c.of)
	names := namespace{}
	if len(members) == 0 || isGenericInstance(c.of) {
		return
	}
	c.Kind = Enum
	c.IsFlags = !gotypes.IsString(c.of) && a.areFlags(members)
	for _, obj := range members {
		member, _ := constantOf(obj) // only a float may fail
		member.Name = names.reserve(cmp.Or(a.chosenName(declaration{obj, nil}), obj.Name()))
		member.Class = c
		member.obj = obj
		c.Constants = append(c.Constants, member)
	}
}

func isGenericInstance(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.TypeArgs().Len() > 0
}

// areFlags reports whether constants are bits to be combined. Either two are written as shifts, or the values leave no
// doubt.
func (a *analyser) areFlags(members []*types.Const) bool {
	var singles, shifted, all uint64
	distinct := map[uint64]bool{}
	for _, c := range members {
		n, isUnsigned := constant.Uint64Val(constant.ToInt(c.Val()))
		if !isUnsigned {
			return false // Python's flags have no negative members
		}
		distinct[n] = true
		all |= n
		if bits.OnesCount64(n) != 1 {
			continue
		}
		singles |= n
		if hasShift(a.comments.valueOf(c)) {
			shifted |= n
		}
	}
	areMostlySingle := 2*bits.OnesCount64(singles) > len(distinct)
	mayCount := distinct[3] // as iota does
	lookLikeBits := bits.OnesCount64(singles) >= 3 && all == singles && areMostlySingle && !mayCount
	return bits.OnesCount64(shifted) >= 2 || lookLikeBits
}

func hasShift(value ast.Expr) bool {
	if value == nil {
		return false
	}
	for node := range ast.Preorder(value) {
		if binary, ok := node.(*ast.BinaryExpr); ok && binary.Op == token.SHL {
			return true
		}
	}
	return false
}

// AllBits returns, as a Python literal, the value of a class of flags in which every bit is set.
func (c *Class) AllBits() string {
	basic := c.of.Underlying().(*types.Basic)
	if basic.Info()&types.IsUnsigned == 0 {
		return "-1"
	}
	width := 8 * types.SizesFor("gc", "amd64").Sizeof(basic) // every platform that we build for has 64 bits
	return strconv.FormatUint(1<<width-1, 10)
}

// HasGopysMembers reports whether gopy is to take it for an enum.
func (c *Class) HasGopysMembers() bool {
	return slices.ContainsFunc(c.Constants, func(member *Constant) bool { return member.IsGopys })
}

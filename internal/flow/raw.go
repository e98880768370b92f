package flow

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// A matrix or an image over an array with gaps has one slice that spans them. gonum and the standard library step over
// the gaps. Other code that gets at the slice may loop over all of it, so its argument must have none.

const gonumTree = "gonum.org/v1/gonum/"

// noteRawUse marks the arguments whose whole slice an instruction uncovers.
func (f *frame) noteRawUse(instr ssa.Instruction) {
	var uncovered heap.Value
	switch in := instr.(type) {
	case *ssa.FieldAddr:
		if isField(gotypes.ElemOf(in.X.Type()), in.Field, "Pix") && !f.knowsStrides() {
			uncovered = f.get(in.X)
		}
	case *ssa.Field:
		if isField(in.X.Type(), in.Field, "Pix") && !f.knowsStrides() {
			uncovered = f.get(in.X)
		}
	case *ssa.Call:
		name := gotypes.NameOf(in.Type())
		if name != nil && name.Pkg() != nil && name.Pkg().Path() == gonumTree+"blas/blas64" && !f.knowsStrides() {
			uncovered = f.get(in)
		}
	}
	f.markRaw(uncovered)
}

// isReset reports whether fn empties one of gonum's matrices, which then reuses all of its slice.
func isReset(fn *types.Func) bool {
	return fn.Name() == "Reset" && fn.Pkg() != nil && fn.Pkg().Path() == gonumTree+"mat"
}

func (f *frame) markRaw(v heap.Value) {
	if len(v) == 0 {
		return
	}
	for _, r := range f.Reach(v) {
		if f.Is(r, heap.Foreign) {
			f.Objects[r.Obj].Raw = true
		}
	}
}

func isField(t types.Type, index int, name string) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.Field(index).Name() == name
}

// knowsStrides reports whether the frame's function is gonum's or the standard library's.
func (f *frame) knowsStrides() bool {
	fn := f.fn
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Object() == nil || fn.Object().Pkg() == nil {
		return false
	}
	pkg := fn.Object().Pkg()
	isImage := pkg.Path() == "image" || strings.HasPrefix(pkg.Path(), "image/")
	return strings.HasPrefix(pkg.Path(), gonumTree) || f.Standard(pkg) || isImage
}

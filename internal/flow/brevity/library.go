package brevity

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// A libraryFunction stands for some whose code is not read, or has loops that cannot be counted. None of them calls a
// func.
type libraryFunction struct {
	// names has a package's path, and then any of its functions, types and methods. The path alone stands for all.
	names string

	work       work
	hasEffects bool // it changes something, or reads more than its arguments
}

// A work says how many steps a library function takes.
type work int

const (
	unlimited work = iota
	few
	measures // few, and its result is no larger than its receiver
	linear   // it reads the text among its arguments
	makes    // it allocates an array, whose extents are its arguments
)

// The first entry that names a function applies.
var library = []libraryFunction{
	{names: "math Jn Yn", work: unlimited},
	{names: "math", work: few},
	{names: "math/bits", work: few},
	{names: "unicode", work: few},
	{names: "sync/atomic Value", work: unlimited, hasEffects: true}, // which waits for a first store to end
	{names: "sync/atomic", work: few, hasEffects: true},
	{names: "strconv Itoa Atoi FormatInt FormatUint FormatBool ParseInt ParseUint ParseBool Quote", work: linear},
	{names: "strings " + scanners, work: linear},
	{names: "bytes Equal " + scanners, work: linear},
	{names: "unicode/utf8 Valid ValidString RuneCount RuneCountInString", work: linear},
	{names: "fmt Errorf Sprintf Sprint", work: linear},
	{names: mapping.DLPack + " Make", work: makes},
	{names: mapping.DLPack + " " + ofViews("Data Size Dim View"), work: measures},
	{names: mapping.DLPack + " " + ofViews("Rank Stride IsContiguous At"), work: few},
	{names: mapping.DLPack + " MutView.Set", work: few, hasEffects: true},
	{names: mapping.DLPack + " NewFloat16 NewBFloat16 Float16.Float32 BFloat16.Float32", work: few},
}

const scanners = "Compare Contains Count EqualFold HasPrefix HasSuffix Index IndexByte LastIndex " +
	"ToLower ToUpper TrimPrefix TrimSpace TrimSuffix"

func ofViews(methods string) (names string) {
	for method := range strings.FieldsSeq(methods) {
		names += " View." + method + " MutView." + method
	}
	return names
}

// libraryFunctionOf returns the entry for a call, or nil.
func libraryFunctionOf(call *ssa.CallCommon) *libraryFunction {
	var fn *types.Func
	if static := call.StaticCallee(); static != nil && len(static.FreeVars) == 0 {
		fn, _ = static.Object().(*types.Func)
	}
	if fn == nil || fn.Pkg() == nil {
		return nil
	}
	for i := range library {
		if library[i].covers(fn) && !mayCallBack(fn, call.Args) {
			return &library[i]
		}
	}
	return nil
}

func (l *libraryFunction) covers(fn *types.Func) bool {
	path, rest, _ := strings.Cut(l.names, " ")
	if path != fn.Pkg().Path() {
		return false
	}
	names := strings.Fields(rest)
	recv := fn.Signature().Recv()
	if len(names) == 0 || recv == nil {
		return len(names) == 0 || slices.Contains(names, fn.Name())
	}
	owner := gotypes.NameOf(recv.Type())
	return owner != nil && (slices.Contains(names, owner.Name()) || slices.Contains(names, owner.Name()+"."+fn.Name()))
}

// mayCallBack reports whether a call passes a func, or gives package fmt something that has methods.
func mayCallBack(fn *types.Func, args []ssa.Value) bool {
	if fn.Pkg().Path() != "fmt" {
		return slices.ContainsFunc(args, func(arg ssa.Value) bool { return isFunc(arg.Type()) })
	}
	operands, areKnown := restOf(args[len(args)-1])
	return !areKnown || slices.ContainsFunc(operands, func(operand ssa.Value) bool {
		boxed, ok := operand.(*ssa.MakeInterface)
		if !ok {
			return true
		}
		_, isBasic := types.Unalias(boxed.X.Type()).(*types.Basic)
		return !isBasic
	})
}

func (l *libraryFunction) sizeOfResult(f *frame, args []ssa.Value) value {
	switch l.work {
	case measures:
		return f.valueOf(args[0])
	case makes:
		return f.sizeOfShape(args[0])
	}
	return unknown
}

func (l *libraryFunction) steps(f *frame, args []ssa.Value) float64 {
	const fewSteps = 20
	switch l.work {
	case few, measures:
		return fewSteps
	case linear:
		return f.stepsToScan(args)
	case makes:
		return fewSteps + f.charge(f.sizeOfShape(args[0]))
	}
	return infinite
}

func (f *frame) stepsToScan(args []ssa.Value) float64 {
	const base, perByte = 200, 8
	steps := float64(base)
	for _, arg := range args {
		if boxed, ok := arg.(*ssa.MakeInterface); ok {
			arg = boxed.X
		}
		if operands, isRest := restOf(arg); isRest {
			steps += f.stepsToScan(operands)
		} else if hasLength(arg.Type()) {
			steps += perByte * f.charge(f.valueOf(arg))
		}
	}
	return steps
}

func (f *frame) sizeOfShape(shape ssa.Value) value {
	extents, areKnown := restOf(shape)
	if !areKnown {
		return unknown
	}
	size := sized(1)
	for _, extent := range extents {
		size = product(size, f.valueOf(extent))
	}
	return size
}

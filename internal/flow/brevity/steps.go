package brevity

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/program"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// This file counts the steps of a call.

// These end the count of a recursion, and bound the work on anything else.
const (
	maxDepth  = 24
	maxFrames = 1000
)

// A counter is one count of a bound function's steps.
type counter struct {
	index  *program.Index
	frames int

	isOfSequence bool   // it counts one step of the sequence that the function returns
	counts       uint64 // the integer parameters on which the steps depend
}

// A frame is one call of a function, with what is known of its arguments.
type frame struct {
	*counter
	callee *callee
	depth  int
	loops  []*loop
	values map[ssa.Value]value
	inner  map[ssa.CallInstruction]*frame

	isReducible bool // its loops could be found
}

// enter returns the frame of the bound function.
func (c *counter) enter(fn *ssa.Function, args []value) *frame {
	return c.call(&callee{fn: fn}, args, 0)
}

// call returns a frame for a callee, or nil if that cannot be followed.
func (c *counter) call(target *callee, args []value, depth int) *frame {
	if target == nil || target == theYield || depth > maxDepth || c.frames >= maxFrames {
		return nil
	}
	if c.index.BodyOf(target.fn) != program.InGo {
		return nil
	}
	c.frames++
	f := &frame{counter: c, callee: target, depth: depth}
	f.values = map[ssa.Value]value{}
	f.inner = map[ssa.CallInstruction]*frame{}
	for i, p := range target.fn.Params {
		if _, isArray := gotypes.Pointee(p.Type()).Underlying().(*types.Array); !isArray {
			f.values[p] = args[i]
		}
	}
	f.loops, f.isReducible = loopsOf(target.fn)
	return f
}

// frameOf returns the frame of one of this one's calls, or nil.
func (f *frame) frameOf(site ssa.CallInstruction) *frame {
	inner, isKnown := f.inner[site]
	if call := site.Common(); !isKnown && !call.IsInvoke() {
		args := make([]value, len(call.Args))
		for i, arg := range call.Args {
			args[i] = f.valueOf(arg)
		}
		inner = f.call(f.valueOf(call.Value).callee, args, f.depth+1)
		f.inner[site] = inner
	}
	return inner
}

// steps returns the most that the call takes. It stops counting once they are over the budget.
func (f *frame) steps() (total float64) {
	if !f.isReducible {
		return infinite
	}
	for _, b := range f.callee.fn.Blocks {
		turns := 1.0
		for _, l := range f.loops {
			if l.blocks[b] {
				turns *= f.charge(f.turnsOf(l))
			}
		}
		for _, instr := range b.Instrs {
			total += turns * (1 + f.extraSteps(instr))
			if total > budget {
				return total
			}
		}
	}
	return total
}

// charge returns a size as a number of steps.
func (f *frame) charge(v value) float64 {
	f.counts |= v.counts
	return v.size
}

// chargeElements returns the steps to copy some elements of a slice or a string.
func (f *frame) chargeElements(n value, container types.Type) float64 {
	return f.charge(n) * max(float64(bytesOfElement(container))/8, 1)
}

// extraSteps returns those that an instruction takes beyond its first.
func (f *frame) extraSteps(instr ssa.Instruction) float64 {
	if waits(instr) {
		return infinite
	}
	switch in := instr.(type) {
	case *ssa.Go, *ssa.MakeChan, *ssa.MultiConvert:
		return infinite
	case ssa.CallInstruction:
		return f.stepsOfCall(in)
	case *ssa.Alloc:
		return wordsOf(gotypes.Pointee(in.Type()))
	case *ssa.Store:
		return wordsOf(in.Val.Type())
	case *ssa.UnOp:
		return wordsOf(in.Type())
	case *ssa.BinOp:
		return f.stepsOfOperation(in)
	case *ssa.Convert:
		if hasLength(in.X.Type()) {
			return f.charge(f.valueOf(in))
		}
	case *ssa.MakeSlice:
		return f.chargeElements(f.valueOf(in.Cap), in.Type())
	case *ssa.MakeMap:
		if in.Reserve != nil {
			return f.charge(f.valueOf(in.Reserve)) * (1 + wordsOf(gotypes.ElemOf(in.Type())))
		}
	case *ssa.Lookup:
		if gotypes.IsMap(in.X.Type()) {
			return f.stepsToRead(in.Index) + wordsOf(gotypes.ElemOf(in.X.Type()))
		}
	case *ssa.MapUpdate:
		return f.stepsToRead(in.Key) + wordsOf(in.Value.Type())
	case *ssa.Next:
		if !in.IsString {
			return infinite // a map may have much room and few entries
		}
	}
	return 0
}

// waits reports whether an instruction uses a channel.
func waits(instr ssa.Instruction) bool {
	switch in := instr.(type) {
	case *ssa.Send, *ssa.Select:
		return true
	case *ssa.UnOp:
		return in.Op == token.ARROW
	}
	return code.BuiltinName(instr) == "close"
}

func (f *frame) stepsOfOperation(op *ssa.BinOp) float64 {
	if gotypes.IsString(op.Type()) {
		return f.charge(f.valueOf(op))
	}
	if gotypes.IsString(op.X.Type()) {
		return f.charge(smaller(f.valueOf(op.X), f.valueOf(op.Y)))
	}
	_, isToConstant := op.Y.(*ssa.Const)
	if isToConstant || is(op.X.Type(), types.IsNumeric) {
		return 0
	}
	return f.stepsToRead(op.X)
}

// stepsToRead returns those to hash or compare a value.
func (f *frame) stepsToRead(v ssa.Value) float64 {
	switch {
	case gotypes.IsString(v.Type()):
		return f.charge(f.valueOf(v))
	case isComparedByBits(v.Type()):
		return wordsOf(v.Type())
	}
	return infinite
}

func (f *frame) stepsOfCall(site ssa.CallInstruction) float64 {
	call := site.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return f.stepsOfBuiltin(builtin.Name(), site)
	}
	if known := libraryFunctionOf(call); known != nil {
		return known.steps(f, call.Args)
	}
	if !call.IsInvoke() && f.valueOf(call.Value).callee == theYield {
		return 0
	}
	if inner := f.frameOf(site); inner != nil {
		return inner.steps()
	}
	return infinite
}

func (f *frame) stepsOfBuiltin(name string, site ssa.CallInstruction) float64 {
	args := site.Common().Args
	switch name {
	case "len", "cap", "real", "imag", "complex", "recover", "Add", "Slice", "SliceData", "String", "StringData",
		"ssa:wrapnilchk", "ssa:deferstack":
		return 0
	case "min", "max":
		return f.stepsToRead(args[0])
	case "copy":
		return f.chargeElements(smaller(f.valueOf(args[0]), f.valueOf(args[1])), args[0].Type())
	case "append":
		if growsInPlace(site.Value()) {
			return f.chargeElements(f.valueOf(args[1]), args[0].Type())
		}
		return f.chargeElements(f.valueOf(site.Value()), args[0].Type())
	case "clear":
		return f.chargeElements(f.valueOf(args[0]), args[0].Type())
	case "delete":
		return f.stepsToRead(args[1])
	}
	return infinite
}

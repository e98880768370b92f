package join

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// A panic skips every wait that is not deferred, and strands the goroutines that it was for.
// If the panic reaches Python, the run time sees to their arguments. If anything
// stops it on the way, nobody learns of it, and so the arguments count as kept. The same
// goes for runtime.Goexit in a goroutine that the call started, since the others carry on.

// mayPanic reports whether instr may panic. The way to the object waitedOn is taken not to be nil.
func (s *Schedule) mayPanic(instr ssa.Instruction, waitedOn heap.ID) bool {
	mayBeNil := func(addr ssa.Value) bool {
		switch addr.(type) {
		case *ssa.Alloc, *ssa.FreeVar, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr:
			return false
		}
		return !slices.Equal(s.Values[addr].Objects(), heap.PointerTo(waitedOn))
	}
	switch in := instr.(type) {
	case *ssa.Alloc, *ssa.Phi, *ssa.If, *ssa.Jump, *ssa.Return, *ssa.RunDefers, *ssa.MakeClosure, *ssa.MakeInterface,
		*ssa.Extract, *ssa.Field, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Convert, *ssa.Range, *ssa.Next:
		return false
	case *ssa.Call:
		return !neverPanics(in)
	case ssa.CallInstruction:
		return in.Common().IsInvoke()
	case *ssa.Store:
		return mayBeNil(in.Addr)
	case *ssa.FieldAddr:
		return mayBeNil(in.X)
	case *ssa.UnOp:
		return in.Op == token.MUL && mayBeNil(in.X)
	case *ssa.IndexAddr: // with the next, as for the arguments of a variadic call
		_, constant := in.Index.(*ssa.Const)
		return !constant || !isAlloc(in.X)
	case *ssa.Slice:
		return in.Low != nil || in.High != nil || !isAlloc(in.X)
	case *ssa.BinOp:
		_, constant := in.Y.(*ssa.Const)
		_, basic := in.X.Type().Underlying().(*types.Basic)
		dividesOrShifts := slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR}, in.Op)
		return !constant && (!basic || dividesOrShifts)
	}
	return true
}

func isAlloc(v ssa.Value) bool {
	_, ok := v.(*ssa.Alloc)
	return ok
}

// nonPanicking are those that usually stand between a goroutine's start and the wait for it, and do not panic.
var nonPanicking = []string{
	"len", "cap", "append", "copy", "min", "max", "recover", "errors.New", "fmt.Errorf", "fmt.Sprint", "fmt.Sprintf",
	"(*sync.WaitGroup).Add", "(*sync.WaitGroup).Go", "(*sync.WaitGroup).Wait",
}

func neverPanics(call *ssa.Call) bool {
	name := code.BuiltinName(call)
	if fn := call.Call.StaticCallee(); fn != nil {
		name = fn.String()
	}
	return slices.Contains(nonPanicking, name)
}

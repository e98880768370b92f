package pyiter

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A sequence may write to an argument of its function as it runs, such as a destination slice. Where it can, it borrows
// the argument until it has ended. Otherwise it has a copy. Each step then starts by reading the caller's argument
// again, and ends by writing it back, as a call would.

// A stepped is one argument that a sequence may write to.
type stepped struct {
	source    uintptr        // the Python object; these three fields are valid only while the call runs
	tensor    *dlpack.Tensor // nil unless it is borrowed
	versioned []uintptr      // the tensors in it whose writes torch counts

	// The rest is for a copy.
	object     *capsule.Object // the Python object, once the call has returned
	param      facts.Param
	kept       reflect.Value // the copy that the sequence has
	codec      pycall.ItemCodec
	isReadOnly bool
}

// SteppedArg returns argument i, which the function's sequence may write to as it runs.
func SteppedArg[T any](call *pycall.Call, k *pycall.Codec[T], i int) T {
	v, declared := call.Arg(i), &call.Fn.Params[i]
	arg := stepped{source: v.Source, param: *declared, codec: k}
	arg.param.Kept = declared.Kept && (!declared.SequenceMayBorrow || declared.Copy)
	c := call.ForResult().WithParam(new(arg.param))
	arg.kept = reflect.ValueOf(new(k.FromPython(c, v))).Elem()

	if v.Kind == wire.KindTensor {
		a := arrays.CheckTensor(c, v, "")
		arg.isReadOnly = a.ReadOnly()
		if arg.kept.Kind() == reflect.Slice && a.Extent.Size > 0 && arg.kept.Pointer() == a.Ref.First() {
			var err error
			arg.tensor, err = a.Ref.Open()
			c.Must(err)
			pycall.Closing(c.Call, arg.tensor)
		}
	}
	v.Each(wire.KindTensor, func(t *wire.Value) bool {
		if !arrays.CheckTensor(c, t, "").ReadOnly() && noteWrite(c, unsafe.Pointer(core.At[byte](t.Source))) {
			arg.versioned = append(arg.versioned, t.Source)
		}
		return true
	})
	if v.Kind != wire.KindNone && v.Kind != wire.KindObject && v.Kind != wire.KindVarargs {
		// A step may borrow a slice of numbers. Anything else must be laid out as the copy is, and may be left in that.
		arg.param.Kept = !k.IsTensor
		all := pycall.StateOf[[]stepped](call)
		*all = append(*all, arg)
	}
	return *(*T)(arg.kept.Addr().UnsafePointer())
}

// noteWrite tells the producer of a tensor that it is written in place, and reports whether that counts its versions.
func noteWrite(c pycall.Conv, tensor unsafe.Pointer) (hasVersion bool) {
	hasVersion, err := c.Frame.NoteWrite(tensor)
	if err != nil {
		c.FailWith(err)
	}
	return hasVersion
}

// steppedArguments has the stepped arguments of one sequence, for as long as an iterator or a producer may use them.
type steppedArguments struct {
	copies    []stepped
	borrowed  []*dlpack.Tensor
	versioned []*capsule.Object
	users     supervise.RefCount
}

// keepStepped retains the call's stepped arguments for a sequence. It returns nil if there are none.
func keepStepped(c pycall.Conv) *steppedArguments {
	all := pycall.FindState[[]stepped](c.Call)
	if all == nil {
		return nil
	}
	s := new(steppedArguments)
	for _, arg := range *all {
		for _, source := range arg.versioned {
			s.versioned = append(s.versioned, wire.Borrow(source).Retain())
		}
		if arg.tensor != nil {
			s.borrowed = append(s.borrowed, arg.tensor.Retain())
		} else {
			arg.object = wire.Borrow(arg.source).Retain()
			s.copies = append(s.copies, arg)
		}
	}
	s.users.Store(1)
	c.Supervisor().StopWithLeases(s.release)
	return s
}

// release drops one user. The last lets go of the Python objects.
func (s *steppedArguments) release() {
	if !s.users.Release() {
		return
	}
	for _, t := range s.borrowed {
		t.Close()
	}
	for _, arg := range s.copies {
		arg.object.Close()
	}
	for _, tensor := range s.versioned {
		tensor.Close()
	}
}

// A reading is a copied argument, and a new conversion of the caller's whose changes go back when the call ends.
type reading struct {
	kept, now  reflect.Value
	isReadOnly bool
}

// everyArgument is the number of a step for which read leaves none out.
const everyArgument = 1

// read tells autograd that a step is about to write, and converts the copied arguments for it. Steps count from 1.
//
// A read-only argument is only looked at in order to refuse a write. That happens only when step is a power of two, so
// that a long input is not compared at each step.
func (s *steppedArguments) read(c pycall.Conv, step int) (all []reading) {
	if s == nil || !s.users.Acquire() {
		return nil
	}
	defer s.release()
	for _, tensor := range s.versioned {
		noteWrite(c, tensor.Pointer())
	}
	for i := range s.copies {
		arg := &s.copies[i]
		if arg.isReadOnly && bits.OnesCount(uint(step)) > 1 {
			continue
		}
		c := c.WithParam(&arg.param)
		r := reading{arg.kept, reflect.New(arg.kept.Type()).Elem(), arg.isReadOnly}
		v := c.CallHook(wire.HookItself, &wire.Value{Source: uintptr(arg.object.Pointer())}, "", arg.param.Mode)
		arg.codec.TakeInto(c, v, r.now)
		if r.now.Kind() == reflect.Slice && r.now.Len() != r.kept.Len() {
			c.Fail(core.Errorf(core.ValueError,
				"its length has changed from %d to %d, which the sequence's slice cannot follow",
				r.kept.Len(), r.now.Len()))
		}
		all = append(all, r)
	}
	return all
}

// beforeStep gives the sequence what Python has written to the arguments.
func beforeStep(c pycall.Conv, args []reading) {
	for _, r := range args {
		if !r.isReadOnly {
			overwrite(c, r.kept, r.now)
		}
	}
}

// afterStep gives Python what the sequence has written to the arguments.
func afterStep(c pycall.Conv, args []reading) {
	for _, r := range args {
		overwrite(c, r.now, r.kept)
	}
}

// stopUnlessWrittenBack ends the sequence if an argument refuses what this step has written. Later steps would
// otherwise go on from a write that Python never got, and closing would report it again.
func (it *iterator) stopUnlessWrittenBack(c pycall.Conv) {
	isWrittenBack := false
	c.Queue(pycall.AddResultsPhase, func() { isWrittenBack = true })
	c.Queue(pycall.FormResultsPhase, func() {
		if !isWrittenBack {
			it.signalStop()
		}
	})
}

// updateStepped does what giveStep does before a step, for a sequence that is about to go on without giveStep. It
// returns nil unless the sequence is waiting for a request.
func (it *iterator) updateStepped(c pycall.Conv, isLast bool) []reading {
	if !it.stepMutex.tryLock() {
		return nil
	}
	defer it.stepMutex.unlock()
	if it.isStopped() || it.prepared.Load() != nil {
		return nil
	}
	step := it.taken + 1
	if isLast {
		step = everyArgument
	}
	args := it.stepped.read(c, step)
	beforeStep(c, args)
	return args
}

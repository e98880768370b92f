package pycall

import (
	"math/bits"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A sequence may write an argument of its function as it runs, as it does a dst. Where it can, it borrows that until it has
// ended. Otherwise it has a copy, and each step reads the caller's again and ends by writing that back, as a call would.

// A stepped is such an argument.
type stepped struct {
	source uintptr        // while its call runs
	tensor *dlpack.Tensor // likewise, if it is borrowed

	// Of a copy.
	object     *capsule.Object // from then on
	param      facts.Param
	kept       reflect.Value
	codec      itemCodec
	isReadOnly bool
}

// SteppedArg is Arg for one.
func (k *Codec[T]) SteppedArg(c *Call, i int) T {
	v, declared := c.arg(i), &c.fn.Params[i]
	arg := stepped{source: v.source, param: *declared, codec: k}
	arg.param.Kept = declared.Kept && (!declared.OnLoan || declared.Copy)
	c.param = new(arg.param)
	arg.kept = reflect.ValueOf(new(k.take(c, v))).Elem()

	if v.kind == kindTensor {
		a := c.tensor(v, "")
		arg.isReadOnly = a.readOnly()
		if arg.kept.Kind() == reflect.Slice && a.extent.Size > 0 && arg.kept.Pointer() == a.record.First() {
			var err error
			arg.tensor, err = a.record.Open()
			c.must(err)
			Closing(c, arg.tensor)
		}
	}
	if v.kind != kindNone && v.kind != kindObject && v.kind != kindVarargs {
		// A step may borrow a slice of numbers. Anything else must be laid out as the copy is, and may be left in that.
		arg.param.Kept = !k.isTensor
		c.extra().stepped = append(c.rare.stepped, arg)
	}
	return *(*T)(arg.kept.Addr().UnsafePointer())
}

// steppedArguments has those of one sequence, for as long as an iterator or a goroutine may use them.
type steppedArguments struct {
	copies   []stepped
	borrowed []*dlpack.Tensor
	users    atomic.Int64
}

// keepStepped returns the call's for a sequence, or nil if it has none.
func (c *Call) keepStepped() *steppedArguments {
	if c.rare.stepped == nil {
		return nil
	}
	s := new(steppedArguments)
	for _, arg := range c.rare.stepped {
		if arg.tensor != nil {
			s.borrowed = append(s.borrowed, arg.tensor.Retain())
		} else {
			arg.object = borrow(arg.source).Retain()
			s.copies = append(s.copies, arg)
		}
	}
	s.users.Store(1)
	c.supervisor().stopWithLeases(s.release)
	return s
}

// acquire reports false if it is too late.
func (s *steppedArguments) acquire() bool {
	for users := s.users.Load(); users > 0; users = s.users.Load() {
		if s.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

func (s *steppedArguments) release() {
	if s.users.Add(-1) > 0 {
		return
	}
	for _, t := range s.borrowed {
		t.Close()
	}
	for _, arg := range s.copies {
		arg.object.Close()
	}
}

// A reading is a copied argument, and a new conversion of the caller's whose changes go back when the call ends.
type reading struct {
	kept, now  reflect.Value
	isReadOnly bool
}

// read converts the copied arguments for the step with some number, which starts at 1. One that is read-only cannot change, and
// is only looked at to refuse a write. Doing that ever more seldom keeps a long input from being compared at each of its steps.
func (s *steppedArguments) read(c *Call, step int) (all []reading) {
	if s == nil || s.copies == nil || !s.acquire() {
		return nil
	}
	defer s.release()
	for i := range s.copies {
		arg := &s.copies[i]
		if arg.isReadOnly && bits.OnesCount(uint(step)) > 1 {
			continue
		}
		c.param = &arg.param
		r := reading{arg.kept, reflect.New(arg.kept.Type()).Elem(), arg.isReadOnly}
		v := c.ask(hookItself, &value{source: uintptr(arg.object.Pointer())}, "", arg.param.Mode)
		arg.codec.takeInto(c, v, r.now)
		if r.now.Kind() == reflect.Slice && r.now.Len() != r.kept.Len() {
			c.fail(core.Errorf(core.ValueError, "its length has changed from %d to %d, which the sequence's slice cannot follow", r.kept.Len(), r.now.Len()))
		}
		all = append(all, r)
	}
	c.param = nil
	return all
}

// beforeStep gives the sequence what Python has written to the arguments.
func (c *Call) beforeStep(args []reading) {
	for _, r := range args {
		if !r.isReadOnly {
			c.overwrite(r.kept, r.now)
		}
	}
}

// afterStep does the opposite.
func (c *Call) afterStep(args []reading) {
	for _, r := range args {
		c.overwrite(r.now, r.kept)
	}
}

// overwrite gives one conversion of an argument the contents of another, in its own memory as far as their shapes agree.
func (c *Call) overwrite(to, from reflect.Value) {
	t := to.Type()
	switch {
	case t == tensorType && !to.IsNil() && !from.IsNil() || t.Kind() == reflect.Struct && isView(t):
		copy(c.packedMemoryOf(to), c.packedMemoryOf(from))
	case t.Kind() == reflect.Slice && to.Len() == from.Len() && isNumbers(t.Elem()):
		reflect.Copy(to, from)
	case t.Kind() == reflect.Slice && to.Len() == from.Len():
		for i := range to.Len() {
			c.overwrite(to.Index(i), from.Index(i))
		}
	case t.Kind() == reflect.Map && !to.IsNil():
		c.overwriteMap(to, from)
	case t.Kind() == reflect.Interface && !to.IsNil() && !from.IsNil() && to.Elem().Type() == from.Elem().Type():
		held := variableOf(to.Elem())
		c.overwrite(held, variableOf(from.Elem()))
		to.Set(held)
	case t.Kind() == reflect.Pointer && !to.IsNil() && !from.IsNil() && isConverted(t.Elem()):
		c.overwriteFields(to.Elem(), from.Elem())
	default:
		to.Set(from)
	}
}

// isConverted reports whether each conversion makes a value of some type anew, where a Go object would be the same.
func isConverted(t reflect.Type) bool {
	return t.Kind() != reflect.Struct || slices.Contains(TensorPackages, t.PkgPath())
}

// overwriteFields is overwrite for what may be a matrix or an image, whose elements are in a slice at some depth.
func (c *Call) overwriteFields(to, from reflect.Value) {
	if to.Kind() != reflect.Struct {
		c.overwrite(to, from)
		return
	}
	for i := range to.NumField() {
		c.overwriteFields(fieldOf(to, i), fieldOf(from, i))
	}
}

// overwriteMap keeps the entries that stay, since the sequence may be ranging over them.
func (c *Call) overwriteMap(to, from reflect.Value) {
	for key := range to.Seq() {
		if !from.MapIndex(key).IsValid() {
			to.SetMapIndex(key, reflect.Value{})
		}
	}
	for key, x := range from.Seq2() {
		if old := to.MapIndex(key); old.IsValid() {
			old = variableOf(old)
			c.overwrite(old, variableOf(x))
			x = old
		}
		to.SetMapIndex(key, x)
	}
}

// packedMemoryOf returns that of a tensor or a view which is a copy of an argument. One on a device is no copy, and has none.
func (c *Call) packedMemoryOf(v reflect.Value) []byte {
	t := c.tensorIn(v)
	if !t.Device().IsHost() {
		return nil
	}
	return unsafe.Slice(core.At[byte](t.Data()+uintptr(t.ByteOffset())), t.NBytes())
}

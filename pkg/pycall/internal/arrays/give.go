package arrays

import (
	"runtime"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// NewTensorRef makes out a tensor, whose owner the frame has until Python takes it over.
func NewTensorRef(c pycall.Conv, out *wire.Value) *core.TensorRef {
	r := &wire.Allocate[core.TensorRef](c.Frame, 1)[0]
	c.Frame.Own(&r.Owner)
	*out = wire.Value{Kind: wire.KindTensor, Word: uint64(uintptr(unsafe.Pointer(r)))}
	return r
}

// aliasArgument makes r part of an argument if it lies in one, and otherwise returns its extent.
func aliasArgument(c pycall.Conv, r *core.TensorRef) (extent dlpack.Extent, found bool) {
	extent, err := r.Tensor.Check(r.Flags)
	c.Must(err)
	argument := c.Loans.Find(r.First()+uintptr(extent.Low), r.First()+uintptr(extent.High))
	if argument == nil || extent.Size == 0 {
		return extent, false
	}
	r.Owner.Kind, r.Owner.Ref = core.OwnerAlias, uintptr(unsafe.Pointer(strided.WholeOf(argument)))
	r.Flags |= argument.Flags & dlpack.ReadOnly
	r.Legacy = argument.Legacy
	return extent, true
}

// GiveElements gives a plain value's memory, shared where that is safe. Its dims are in the arena.
func GiveElements(c pycall.Conv, b strided.Elements, flags dlpack.Flags, out *wire.Value) {
	switch {
	case b.First == nil:
	case c.Policy.MustCopy || isAboutToBeOverwritten(c, b.First):
		b = copyReused(c, b, flags, reusedMemory)
	case c.Policy.InCallback && wouldLoseWrites(c, b):
		b = copyReused(c, b, flags, "torch has no negative strides")
	}
	ShareMemory(c, b, flags, out)
}

// wouldLoseWrites reports whether a callable would get torch's own copy, since torch has no negative strides.
func wouldLoseWrites(c pycall.Conv, b strided.Elements) bool {
	return c.Frame.Form == facts.TorchForm &&
		slices.ContainsFunc(b.Strides(), func(stride int) bool { return stride < 0 })
}

// Reasons for a copy, which no_copies() reports.
const (
	reusedMemory  = "Go may reuse the memory that it passes"
	ForeignMemory = "the memory is not Go's own, and nothing says how long it lasts"
)

// copyReused copies memory that may change or go while Python still holds it.
func copyReused(c pycall.Conv, b strided.Elements, flags dlpack.Flags, why string) strided.Elements {
	c.Copied(why)
	clone := CloneElements(c, b)
	if flags&dlpack.ReadOnly == 0 {
		OnCallableWrite(c, clone.PackedBytes(), func(now, before []byte) { storeInGo(c, b, now, before) })
	}
	dims := wire.Allocate[int](c.Frame, len(clone.Dims))
	copy(dims, clone.Dims)
	return strided.Elements{First: clone.First, Dims: dims, DType: clone.DType}
}

// OnCallableWrite calls store afterwards, if a copy is being given to a callable whose writes Go expects to see.
func OnCallableWrite[E any](c pycall.Conv, given []E, store func(now, before []E)) {
	if c.Policy.InCallback && len(given) > 0 {
		before := slices.Clone(given)
		c.DeferWriteBack(func() { store(given, before) })
	}
}

// storeInGo stores what a callable has changed in a copy. The memory may be a constant's, or a file's that is mapped
// for reading.
func storeInGo(c pycall.Conv, b strided.Elements, now, before []byte) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			c.WithParam(nil).Fail(core.Errorf(core.ValueError,
				"the callable wrote to an argument, but Go's memory for that is read-only"))
		}
	}()
	b.StoreChanges(now, before)
}

// ShareMemory gives memory in place if something can keep it alive, and otherwise a copy.
func ShareMemory(c pycall.Conv, b strided.Elements, flags dlpack.Flags, out *wire.Value) {
	r := NewTensorRef(c, out)
	r.Tensor.Data = uintptr(b.First)
	r.Tensor.Device = dlpack.Host
	r.Tensor.DType = b.DType
	r.Flags = flags
	r.SetDims(b.Dims)
	ChooseFormOf(c, out, facts.NumPyForm)
	extent, found := aliasArgument(c, r)
	if found {
		argument := core.At[core.TensorRef](r.Owner.Ref)
		if out.Form() == facts.TorchForm && argument.Flags&strided.Unwritable == 0 {
			r.Flags &^= dlpack.ReadOnly // torch would need a copy to keep the caller from writing its own memory
		}
		return
	}
	// A slice may have been cut from a foreign tensor that Go retains.
	if t := dlpack.Lookup(b.First); t != nil {
		r.Flags |= t.Flags() & dlpack.ReadOnly
		r.Own(t)
		return
	}
	if b.First != nil && !memory.IsGos(b.First) {
		ShareCopy(c, copyReused(c, b, flags, ForeignMemory), flags, out)
		return
	}
	r.Owner.Pin(b.First, extent.High-extent.Low)
}

// ShareCopy gives new memory that holds a copy of a value's elements. A write to the copy of a field would be lost, so
// that is read-only.
func ShareCopy(c pycall.Conv, b strided.Elements, flags dlpack.Flags, out *wire.Value) {
	if c.Fn.IsAccessor {
		flags |= dlpack.ReadOnly
	}
	ShareMemory(c, b, flags, out)
}

// GiveTensor gives a handle's memory. The handle is closed when the call ends, unless Go keeps it.
func GiveTensor(c pycall.Conv, t *dlpack.Tensor, out *wire.Value) {
	if t == nil {
		return
	}
	if !c.GoKeepsOwnership() {
		pycall.Closing(c.Call, t)
	}
	kept := t.Retain()
	r := NewTensorRef(c, out)
	r.Describe(t, wire.Allocate[int](c.Frame, 2*t.Rank()))
	ChooseFormOf(c, out, facts.TensorForm)
	if t.Owner() == nil && t.Device().IsHost() {
		// It was made from a slice, which may lie anywhere.
		extent, found := aliasArgument(c, r)
		if found {
			return
		}
		if why := whyClone(c, r, extent); why != "" {
			c.Copied(why)
			var err error
			kept, err = t.Clone()
			c.Must(err)
			r.Describe(kept, r.Dims())
		}
	}
	r.Own(kept)
}

// whyClone says why Python cannot have the memory of a tensor that has no owner, or "" if it can.
func whyClone(c pycall.Conv, r *core.TensorRef, extent dlpack.Extent) string {
	switch first := r.First(); {
	case pycall.MayBeLent(c, first+uintptr(extent.Low), first+uintptr(extent.High)):
		return "the tensor may be an argument, which Go has only borrowed"
	case extent.Size > 0 && !memory.IsGos(unsafe.Pointer(core.At[byte](first))):
		return ForeignMemory
	}
	return ""
}

// VectorOf describes n adjacent elements, with their dims in the arena.
func VectorOf(c pycall.Conv, first unsafe.Pointer, n int, dt dlpack.DType) strided.Elements {
	dims := wire.Allocate[int](c.Frame, 2)
	dims[0], dims[1] = n, 1
	if n == 0 {
		first = nil
	}
	return strided.Elements{First: first, Dims: dims, DType: dt}
}

// PackedElements describes row-major memory, with its dims in the arena.
func PackedElements(c pycall.Conv, first unsafe.Pointer, dt dlpack.DType, shape ...int) strided.Elements {
	b := strided.Elements{First: first, Dims: wire.Allocate[int](c.Frame, 2*len(shape)), DType: dt}
	step := 1
	for axis, n := range slices.Backward(shape) {
		b.Dims[axis] = n
		b.Dims[len(shape)+axis] = step
		step *= n
	}
	if step == 0 {
		b.First = nil
	}
	return b
}

// ViewElements describes a view, with its dims in the arena.
func ViewElements[T dlpack.Element](c pycall.Conv, v dlpack.View[T]) strided.Elements {
	rank := v.Rank()
	dims := wire.Allocate[int](c.Frame, 2*rank)
	for axis := range rank {
		dims[axis], dims[rank+axis] = v.Dim(axis), v.Stride(axis)
	}
	return strided.Elements{First: unsafe.Pointer(v.Pointer()), Dims: dims, DType: dlpack.DTypeOf[T]()}
}

// CloneElements returns a row-major copy in Go memory.
func CloneElements(c pycall.Conv, b strided.Elements) strided.Elements {
	d := b.Descriptor()
	source, err := dlpack.Adopt(&d, dlpack.SubBytePadded, nil)
	c.Must(err)
	defer source.Close()
	t, err := source.Clone()
	c.Must(err)
	clone := strided.Elements{
		First: unsafe.Pointer(core.At[byte](t.Data())),
		Dims:  append(t.Shape(), t.Strides()...),
		DType: b.DType,
	}
	runtime.KeepAlive(t)
	runtime.KeepAlive(b.First)
	return clone
}

// GiveRecords gives a tensor, or for mixed fields the parts of a _records.RecordArray: a row of bytes for each record,
// and then the fields. Those are tuples, because pickles store them as they are.
func GiveRecords(c pycall.Conv, first unsafe.Pointer, n int, l strided.Layout, out *wire.Value) {
	if l.Row.DType != (dlpack.DType{}) {
		GiveElements(c, PackedElements(c, first, l.Row.DType, slices.Concat([]int{n}, l.Row.Shape)...), 0, out)
		return
	}
	parts := c.Frame.SetSequence(out, wire.KindTuple, 1+len(l.Fields))
	out.Class = facts.RecordsClass
	rows, fields := &parts[0], parts[1:]
	GiveElements(c, PackedElements(c, first, dlpack.DTypeOf[byte](), n, l.Size), 0, rows)
	if form := rows.Form(); form == facts.ListForm || form == facts.TensorForm {
		rows.SetForm(facts.TensorForm)
	} else {
		rows.SetForm(facts.NumPyForm) // no other framework has structured arrays
	}
	for i, f := range l.Fields {
		giveField(c, f, &fields[i])
	}
}

// giveField gives a _records.Field.
func giveField(c pycall.Conv, f strided.Field, out *wire.Value) {
	const (
		name = iota
		dtype
		offset
		firstExtent
	)
	items := c.Frame.SetSequence(out, wire.KindTuple, firstExtent+len(f.Shape))
	c.Frame.SetText(&items[name], f.Name)
	c.Frame.SetText(&items[dtype], f.DType.String())
	items[offset] = wire.IntValue(f.Offset)
	for axis, extent := range f.Shape {
		items[firstExtent+axis] = wire.IntValue(extent)
	}
}

package pycall

import (
	"errors"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An ArrowLibrary is what the generated code of a module supplies of arrow-go, on which this package must not depend.
// A form is "array", "stream" or "schema". Its structs are those of Arrow's C data interface: a schema and an array,
// or one.
type ArrowLibrary struct {
	FormOf func(t reflect.Type) string // "" if t is none of Arrow's
	Import func(t reflect.Type, arg *ArrowArgument) (any, error)
	Copy   func(x any) (_ any, copied bool) // returns one of Go's values with none of Python's memory in it
	Export func(x any, form string, first, second unsafe.Pointer)
}

// RegisterArrow makes the module take and give Arrow's data. It is called during package initialisation.
func RegisterArrow(library ArrowLibrary) {
	registerForeign(foreign{has: library.has, take: library.take, own: library.withoutPythonsMemory})
	Register(builtin(":arrow", "exporting to Arrow", library.export,
		plainParam("self"), plainParam("form"), plainParam("first"), plainParam("second")))
}

func (l ArrowLibrary) has(t reflect.Type) bool { return l.FormOf(t) != "" }

// An ArrowArgument is Python's data on its way in.
type ArrowArgument struct {
	Schema unsafe.Pointer // is there for every form
	Array  unsafe.Pointer // or nil
	Stream *ArrowStream   // or nil

	Copies bool // Go must not have Python's memory
	Needed any  // by the call, however long that takes. Slices of Python's memory keep nothing alive
}

// Close ends the call's need.
func (arg *ArrowArgument) Close() error {
	runtime.KeepAlive(arg)
	return nil
}

func (c Conv) copiesArrow() bool { return c.Param.KeepsArrow || c.Param.AlwaysKept || c.Param.Copy }

const whyArrowIsCopied = "the function may keep a part of it"

// take returns an argument as a t, which has an Arrow form, or nil if it has no such data.
func (l ArrowLibrary) take(c Conv, v *wire.Value, t reflect.Type) any {
	// What _arrow.structs_of returns.
	const schema, array, stream, streamCapsule = 0, 1, 2, 3
	structs := c.CallHook(wire.HookArrow, v, l.FormOf(t), facts.Plain).Items()
	if structs == nil {
		return nil
	}
	arg := &ArrowArgument{Schema: wire.Address(structs[schema].Word), Array: wire.Address(structs[array].Word), Copies: c.copiesArrow()}
	if arg.Copies && l.FormOf(t) != "schema" {
		c.copied(whyArrowIsCopied)
	}
	if structs[stream].Word != 0 {
		owner := wire.Borrow(structs[streamCapsule].Source).Retain()
		arg.Stream = &ArrowStream{c: wire.Address(structs[stream].Word), owner: owner, call: c.supervisor()}
		core.Hold(arg.Stream, 0, func() { owner.Close() })
	}
	imported, err := l.Import(t, arg)
	c.must(err)
	Closing(c.Call, arg)
	core.CollectSoon(true)
	return imported
}

// withoutPythonsMemory returns one of Go's own objects as the current parameter needs it. It may lie over an earlier argument.
func (l ArrowLibrary) withoutPythonsMemory(c Conv, x any) any {
	if !c.copiesArrow() {
		return x
	}
	own, copied := l.Copy(x)
	if !copied {
		return x
	}
	c.copied(whyArrowIsCopied)
	return own
}

// An ArrowStream gives the arrays of one of Python's streams.
type ArrowStream struct {
	c     unsafe.Pointer // an ArrowArrayStream; nil once it has ended
	owner *capsule.Object
	call  *supervise.Supervisor
}

// Next fills in an ArrowArray, and reports whether there was one.
func (s *ArrowStream) Next(out unsafe.Pointer) (bool, error) {
	if s.c == nil {
		return false, nil
	}
	defer runtime.KeepAlive(s)
	hasMore, err := wire.NextInStream(s.c, out)
	if err != nil {
		return false, s.Fail(err)
	}
	if !hasMore {
		s.end()
	}
	return hasMore, nil
}

// Fail ends the stream with an error, which the call raises if Go does not return one. It returns the error.
func (s *ArrowStream) Fail(err error) error {
	s.call.NoteUnreported(err)
	s.end()
	return err
}

func (s *ArrowStream) end() {
	s.c = nil
	s.owner.Close()
}

// An ArrowField is what an ArrowSchema says of a field besides its type, some of which arrow-go drops.
type ArrowField = wire.SchemaField

// ArrowFieldOf reads an ArrowSchema, and leaves it as it is.
func ArrowFieldOf(schema unsafe.Pointer) ArrowField { return wire.ReadSchema(schema) }

// HoldArrow calls release once holder is garbage, and Python has dropped every result that lies inside the memory.
func HoldArrow[T any](holder *T, memory []byte, release func()) error {
	fresh := len(memory)
	if IsHeldArrow(memory) {
		fresh = 0 // as for the same array in every call, or for slices of one
	}
	d := strided.Elements{First: unsafe.Pointer(unsafe.SliceData(memory)), Dims: []int{len(memory), 1}, DType: dlpack.DTypeOf[byte]()}.Descriptor()
	t, err := dlpack.Adopt(&d, dlpack.ReadOnly, releaser(release))
	if err != nil {
		return err
	}
	core.Hold(holder, fresh, func() { t.Close() })
	_, err = dlpack.ViewOf[byte](t) // which makes it known to dlpack.Lookup
	runtime.KeepAlive(holder)
	return err
}

// IsHeldArrow reports whether memory starts in some that is not Go's.
func IsHeldArrow(memory []byte) bool {
	t := dlpack.Lookup(unsafe.Pointer(unsafe.SliceData(memory)))
	if t != nil {
		t.Close()
	}
	return t != nil
}

type releaser func()

func (r releaser) Release() { r() }

// RunForArrow runs the user's code for a consumer of a stream, which has entered Go by arrow-go's way and not by ours.
// It returns a panic as an error.
func RunForArrow(run func()) error {
	var failure error
	wire.WithGosFloats(func() { failure = failures.CatchPanic(run) })
	if user, ok := failure.(*failures.GoError); ok && user.Stack != "" {
		return errors.New("panic: " + user.Message + "\n\n" + user.Stack)
	}
	return failure
}

func (l ArrowLibrary) export(c Conv) {
	x, _ := objectAs[any](c, c.arg(0))
	l.Export(x, Strings.Arg(c.Call, 1), wire.Address(Number[uint64]().Arg(c.Call, 2)), wire.Address(Number[uint64]().Arg(c.Call, 3)))
}

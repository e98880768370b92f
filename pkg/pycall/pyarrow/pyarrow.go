// Package pyarrow converts arrow-go's arrays, record batches, streams and schemas, through Arrow's C data interface.
// Its only state is the [Library] that a module registers.
package pyarrow

import (
	"errors"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A Library is what the generated code of a module supplies of arrow-go, on which this package must not depend.
// A form is "array", "stream" or "schema". Its structs are those of Arrow's C data interface: a schema and an array,
// or one.
type Library struct {
	FormOf func(t reflect.Type) string // "" if t is none of Arrow's
	Import func(t reflect.Type, arg *Argument) (any, error)
	Copy   func(x any) (_ any, copied bool) // returns one of Go's values with none of Python's memory in it
	Export func(x any, form string, first, second unsafe.Pointer)
}

// Register makes the module take and give Arrow's data. It is called during package initialisation.
func Register(library Library) {
	pyobject.RegisterForeign(pyobject.Foreign{
		Has:        library.has,
		FromPython: library.take,
		Own:        library.withoutPythonsMemory,
	})
	pycall.Register(pycall.Builtin(":arrow", "exporting to Arrow", library.export,
		pycall.PlainParam("self"), pycall.PlainParam("form"), pycall.PlainParam("first"), pycall.PlainParam("second")))
}

func (l Library) has(t reflect.Type) bool { return l.FormOf(t) != "" }

// An Argument is Python's data on its way in.
type Argument struct {
	Schema unsafe.Pointer // is there for every form
	Array  unsafe.Pointer // or nil
	Stream *Stream        // or nil

	Copies bool // Go must not have Python's memory
	Needed any  // by the call, however long that takes. Slices of Python's memory keep nothing alive

	whyCopied string
}

// NoteCopy says why the library has had to copy the data, though Go could have had Python's memory.
func (arg *Argument) NoteCopy(why string) { arg.whyCopied = why }

// Close ends the call's need.
func (arg *Argument) Close() error {
	runtime.KeepAlive(arg)
	return nil
}

func copiesArrow(c pycall.Conv) bool { return c.Param.KeepsArrow || c.Param.AlwaysKept || c.Param.Copy }

const whyArrowIsCopied = "the function may keep a part of it"

// The names that Arrow's PyCapsule interface gives to the capsules of its structs.
const (
	schemaCapsule = "arrow_schema"
	arrayCapsule  = "arrow_array"
	streamCapsule = "arrow_array_stream"
)

// take returns an argument as a t, which has an Arrow form, or nil if it has no such data.
func (l Library) take(c pycall.Conv, v *wire.Value, t reflect.Type) any {
	structs := c.CallHook(wire.HookArrow, v, l.FormOf(t), facts.Plain)
	if structs.Kind == wire.KindNone {
		return nil
	}
	addresses := structs.Field("addresses")
	arg := &Argument{
		Schema: wire.Address(addresses.Field(schemaCapsule).Word),
		Array:  wire.Address(addresses.Field(arrayCapsule).Word),
		Copies: copiesArrow(c),
	}
	if arg.Copies && l.FormOf(t) != "schema" {
		c.Copied(whyArrowIsCopied)
	}
	if stream := wire.Address(addresses.Field(streamCapsule).Word); stream != nil {
		owner := wire.Borrow(structs.Field("capsules").Field(streamCapsule).Source).Retain()
		arg.Stream = &Stream{c: stream, owner: owner, call: c.Supervisor()}
		core.Hold(arg.Stream, 0, func() { owner.Close() })
	}
	imported, err := l.Import(t, arg)
	c.Must(err)
	if arg.whyCopied != "" && !arg.Copies {
		c.Copied(arg.whyCopied)
	}
	pycall.Closing(c.Call, arg)
	core.CollectSoon(true)
	return imported
}

// withoutPythonsMemory returns one of Go's own objects as the current parameter needs it. It may lie over an earlier
// argument.
func (l Library) withoutPythonsMemory(c pycall.Conv, x any) any {
	if !copiesArrow(c) {
		return x
	}
	own, copied := l.Copy(x)
	if !copied {
		return x
	}
	c.Copied(whyArrowIsCopied)
	return own
}

// A Stream gives the arrays of one of Python's streams.
type Stream struct {
	c     unsafe.Pointer // an ArrowArrayStream; nil once it has ended
	owner *capsule.Object
	call  *supervise.Supervisor
}

// Next fills in an ArrowArray, and reports whether there was one.
func (s *Stream) Next(out unsafe.Pointer) (bool, error) {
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
func (s *Stream) Fail(err error) error {
	s.call.NoteUnreported(err)
	s.end()
	return err
}

func (s *Stream) end() {
	s.c = nil
	s.owner.Close()
}

// A Field is what an ArrowSchema says of a field besides its type, some of which arrow-go drops.
type Field = wire.SchemaField

// FieldOf reads an ArrowSchema, and leaves it as it is.
func FieldOf(schema unsafe.Pointer) Field { return wire.ReadSchema(schema) }

// Hold calls release once holder is garbage, and Python has dropped every result that lies inside the memory.
func Hold[T any](holder *T, memory []byte, release func()) error {
	fresh := len(memory)
	if IsHeld(memory) {
		fresh = 0 // as for the same array in every call, or for slices of one
	}
	d := strided.Elements{
		First: unsafe.Pointer(unsafe.SliceData(memory)),
		Dims:  []int{len(memory), 1},
		DType: dlpack.DTypeOf[byte](),
	}.Descriptor()
	t, err := dlpack.Adopt(&d, dlpack.ReadOnly, releaser(release))
	if err != nil {
		return err
	}
	core.Hold(holder, fresh, func() { t.Close() })
	_, err = dlpack.ViewOf[byte](t) // which makes it known to dlpack.Lookup
	runtime.KeepAlive(holder)
	return err
}

// IsHeld reports whether memory starts in some that is not Go's.
func IsHeld(memory []byte) bool {
	t := dlpack.Lookup(unsafe.Pointer(unsafe.SliceData(memory)))
	if t != nil {
		t.Close()
	}
	return t != nil
}

type releaser func()

func (r releaser) Release() { r() }

// RunForConsumer runs the user's code for a consumer of a stream, which has entered Go by arrow-go's way and not by
// ours. It returns a panic as an error.
func RunForConsumer(run func()) error {
	var failure error
	wire.WithGosFloats(func() { failure = failures.CatchPanic(run) })
	if user, ok := failure.(*failures.GoError); ok && user.Stack != "" {
		return errors.New("panic: " + user.Message + "\n\n" + user.Stack)
	}
	return failure
}

// export fills in the structs at the addresses that _arrow.py passes.
func (l Library) export(c pycall.Conv) {
	x, _ := pyobject.ObjectAs[any](c, c.Arg(0))
	form := pyvalue.Strings.Arg(c.Call, 1)
	first := wire.Address(pyvalue.Number[uint64]().Arg(c.Call, 2))
	second := wire.Address(pyvalue.Number[uint64]().Arg(c.Call, 3))
	l.Export(x, form, first, second)
}

package pycall

// #include "arrow.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Arrow is filled in by the generated code of a module that uses arrow-go, on which this package must not depend.
// A form is "array", "stream" or "schema". Its structs are those of Arrow's C data interface: a schema and an array, or one.
var Arrow struct {
	FormOf func(t reflect.Type) string // "" if t is none of Arrow's
	Import func(t reflect.Type, arg *ArrowArgument) (any, error)
	Copy   func(x any) (_ any, copied bool) // returns one of Go's values with none of Python's memory in it
	Export func(x any, form string, first, second unsafe.Pointer)
}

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

func (c Conv) copiesArrow() bool { return c.param.KeepsArrow || c.param.AlwaysKept || c.param.Copy }

const whyArrowIsCopied = "the function may keep a part of it"

// importArrow returns an argument as a t, which has an Arrow form, or nil if it has no such data.
func (c Conv) importArrow(v *value, t reflect.Type) any {
	// What _arrow.structs_of returns.
	const schema, array, stream, streamCapsule = 0, 1, 2, 3
	structs := c.ask(hookArrow, v, Arrow.FormOf(t), facts.Plain).items()
	if structs == nil {
		return nil
	}
	arg := &ArrowArgument{Schema: address(structs[schema].word), Array: address(structs[array].word), Copies: c.copiesArrow()}
	if arg.Copies && Arrow.FormOf(t) != "schema" {
		c.copied(whyArrowIsCopied)
	}
	if structs[stream].word != 0 {
		owner := borrow(structs[streamCapsule].source).Retain()
		arg.Stream = &ArrowStream{c: (*C.dlg_arrow_stream)(address(structs[stream].word)), owner: owner, call: c.supervisor()}
		core.Hold(arg.Stream, 0, func() { owner.Close() })
	}
	imported, err := Arrow.Import(t, arg)
	c.must(err)
	Closing(c.Call, arg)
	core.CollectSoon(true)
	return imported
}

// withoutPythonsArrow returns one of Go's own objects as the current parameter needs it. It may lie over an earlier argument.
func withoutPythonsArrow[T any](c Conv, x T) T {
	if !c.copiesArrow() || Arrow.FormOf == nil || Arrow.FormOf(reflect.TypeFor[T]()) == "" {
		return x
	}
	own, copied := Arrow.Copy(x)
	if !copied {
		return x
	}
	c.copied(whyArrowIsCopied)
	return own.(T)
}

// An ArrowStream gives the arrays of one of Python's streams.
type ArrowStream struct {
	c     *C.dlg_arrow_stream // nil once it has ended
	owner *capsule.Object
	call  *supervisor
}

// Next fills in an ArrowArray, and reports whether there was one.
func (s *ArrowStream) Next(out unsafe.Pointer) (bool, error) {
	if s.c == nil {
		return false, nil
	}
	defer runtime.KeepAlive(s)
	array := (*C.dlg_arrow_array)(out)
	if why := C.dlg_arrow_next(s.c, array); why != nil {
		return false, s.Fail(errors.New("reading an Arrow stream: " + C.GoString(why)))
	}
	if array.release == nil {
		s.end()
	}
	return s.c != nil, nil
}

// Fail ends the stream with an error, which the call raises if Go does not return one. It returns the error.
func (s *ArrowStream) Fail(err error) error {
	s.call.noteUnreported(err)
	s.end()
	return err
}

func (s *ArrowStream) end() {
	s.c = nil
	s.owner.Close()
}

// An ArrowField is what an ArrowSchema says of a field besides its type, some of which arrow-go drops.
type ArrowField struct {
	Keys, Values      []string // of its metadata
	Nullable, Ordered bool
	Children          []ArrowField
	Dictionary        *ArrowField
}

// ArrowFieldOf reads an ArrowSchema, and leaves it as it is.
func ArrowFieldOf(schema unsafe.Pointer) ArrowField {
	s := (*C.dlg_arrow_schema)(schema)
	field := ArrowField{Nullable: s.flags&C.DLG_ARROW_NULLABLE != 0, Ordered: s.flags&C.DLG_ARROW_ORDERED != 0}
	// The metadata is a count of pairs, and then each text after its length.
	at := unsafe.Pointer(s.metadata)
	take := func(n int) []byte {
		taken := unsafe.Slice((*byte)(at), n)
		at = unsafe.Add(at, n)
		return taken
	}
	number := func() int { return int(binary.NativeEndian.Uint32(take(4))) }
	if at != nil {
		for range number() {
			field.Keys = append(field.Keys, string(take(number())))
			field.Values = append(field.Values, string(take(number())))
		}
	}
	for _, child := range unsafe.Slice(s.children, s.n_children) {
		field.Children = append(field.Children, ArrowFieldOf(unsafe.Pointer(child)))
	}
	if s.dictionary != nil {
		field.Dictionary = new(ArrowFieldOf(unsafe.Pointer(s.dictionary)))
	}
	return field
}

// HoldArrow calls release once holder is garbage, and Python has dropped every result that lies inside the memory.
func HoldArrow[T any](holder *T, memory []byte, release func()) error {
	fresh := len(memory)
	if IsHeldArrow(memory) {
		fresh = 0 // as for the same array in every call, or for slices of one
	}
	d := elements{unsafe.Pointer(unsafe.SliceData(memory)), []int{len(memory), 1}, dlpack.DTypeOf[byte]()}.descriptor()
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
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer C.dlg_floats_restore(C.dlg_floats_for_go())
	failure := guard(run)
	if user, ok := failure.(*goFailure); ok && user.stack != "" {
		return errors.New("panic: " + user.message + "\n\n" + user.stack)
	}
	return failure
}

func address(word uint64) unsafe.Pointer { return unsafe.Pointer(core.At[byte](uintptr(word))) }

func exportArrow(c Conv) {
	x, _ := objectAs[any](c, c.arg(0))
	Arrow.Export(x, text.Arg(c.Call, 1), address(Number[uint64]().Arg(c.Call, 2)), address(Number[uint64]().Arg(c.Call, 3)))
}

package pycall

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// GiveObject gives a Python object, and takes over a reference to it.
func (c Conv) GiveObject(object unsafe.Pointer, out *wire.Value) {
	if object == nil {
		c.Fail(capsule.ErrShutdown)
	}
	owner := &wire.Allocate[core.Owner](c.Frame, 1)[0]
	owner.Kind, owner.Ref = core.OwnerPython, uintptr(object)
	c.Frame.Own(owner)
	*out = wire.Value{Kind: wire.KindPython, Source: uintptr(object)}
}

// GiveHandle gives a Go value as a new object of some class. The object joins the alias group of the arguments that it
// may have come from, and inherits the receiver's background goroutines and package variables.
func (c Conv) GiveHandle(x any, byValue bool, class int, out *wire.Value) handles.Handle {
	h := handles.New(x, byValue)
	giveReference(c, h, x, class, out)
	heritageOf(c).passTo(h)
	return h
}

// GiveHandles is [Conv.GiveHandle] for each item of out. Its function must do no more than find the value.
func (c Conv) GiveHandles(value func(i int) any, byValue bool, class int, out []wire.Value) {
	handles.InBatches(len(out), func(i int) {
		x := value(i)
		giveReference(c, handles.NewLocked(x, byValue), x, class, &out[i])
	})
	if inherited := heritageOf(c); inherited != (heritage{}) {
		for i := range out {
			inherited.passTo(handles.Handle(out[i].Reference().Owner.Ref))
		}
	}
}

// A heritage is what each new object gets from the call that gives it. Any field may be nil.
type heritage struct {
	origin     *objlock.Request   // of the call behind a callback or an iterator
	relatives  *objlock.Request   // whose arguments the object may have come from
	background *[]*goroutine.Crew // as a pool's workers serve its futures
	settings   *[]string
}

func heritageOf(c Conv) heritage {
	inherited := heritage{origin: c.Policy.Origin, settings: settingsOfResults(c.Call)}
	if inherited.origin == nil && c.Request != nil && c.Request.HasRelatedResults() {
		inherited.relatives = c.Request
	}
	if c.Receiver != nil {
		inherited.background = c.Receiver.Background.Load()
	}
	return inherited
}

// passTo looks a handle up only if there is something to pass, since that makes its lock state.
func (inherited heritage) passTo(h handles.Handle) {
	if inherited.origin != nil {
		inherited.origin.Adopt(h.Object().Lockable())
	}
	if inherited.relatives != nil {
		inherited.relatives.Relate(h.Object().Lockable())
	}
	if inherited.background != nil {
		h.Object().Background.Store(inherited.background)
	}
	if inherited.settings != nil {
		h.Object().SettingNames.Store(inherited.settings)
	}
}

// giveReference makes out a reference to a handle. The frame releases it unless Python takes it over.
func giveReference(c Conv, h handles.Handle, x any, class int, out *wire.Value) {
	given := core.At[wire.Reference](c.Frame.Reserve(unsafe.Sizeof(wire.Reference{})))
	*given = wire.Reference{Class: uint32(class)}
	given.Owner.Issue(core.OwnerGoObject, uintptr(h))
	c.Frame.Own(&given.Owner)
	if class < len(handles.Structs) && reflect.TypeOf(x) == handles.Structs[class].Pointer {
		given.Fields = uintptr(reflect.ValueOf(x).UnsafePointer())
	}
	*out = wire.Value{Kind: wire.KindObject, Word: uint64(uintptr(unsafe.Pointer(given)))}
}

// GivePart gives a part, and takes over the reference that [PartFor] has returned.
func GivePart(c Conv, p *handles.Part, class int, out *wire.Value) {
	given := GivePartHandle(c, p.Handle, p.Value, class, p.Live != nil || p.HasMirrors(), out)
	if p.Live != nil {
		given.ItemMode = ViewInfoOf(p).Mode
	}
	if settings := settingsOfResults(c.Call); settings != nil {
		p.SettingNames.Store(settings)
	}
	switch {
	case c.Policy.Origin != nil:
		c.Adopt(&p.Object)
	case c.Request != nil && p.Live != nil:
		c.Request.Adopt(p.Lockable())
	case c.Request != nil:
		c.Request.Relate(p.Lockable())
	}
}

// GivePartHandle gives the handle of a struct or a container that may move. With locksAround, a call that uses it must
// lock the objects around it too, so C may not read its fields directly.
func GivePartHandle(
	c Conv, h handles.Handle, pointer any, class int, locksAround bool, out *wire.Value,
) *wire.Reference {
	giveReference(c, h, pointer, class, out)
	given := out.Reference()
	given.IsPart = 1
	if locksAround {
		given.LocksAround, given.Fields = 1, 0
	} else if given.Fields != 0 {
		given.Fields = h.AddressWord()
	}
	return given
}

// GivePending gives a struct that is an element or an entry. Its part is made only if something needs that.
func GivePending(c Conv, at handles.Location, class int, byValue bool, out *wire.Value) {
	h, pointer := handles.NewPendingHandle(at, byValue)
	GivePartHandle(c, h, pointer, class, at.Link == handles.AsEntry || at.Parent.HasMirrors(), out)
}

// PartFor is [handles.PartAt] for the running call. A part that has no parent remembers what the call has read it from.
func PartFor(c Conv, at handles.Location, live handles.Container, byValue bool) *handles.Part {
	if c.Fn.IsAccessor && at.Parent == nil && c.Request != nil && len(c.Request.Uses) > 0 {
		at.Holder = c.Request.Uses[len(c.Request.Uses)-1].Object
	}
	if c.Fn.Mutex != nil {
		at.Mutex = c.mutex
	}
	return handles.PartAt(at, live, byValue)
}

// Handles is the table as gopy's constructors use it.
type Handles struct{}

// Register returns the handle of a pointer to a struct, which must then be passed to [ReturnZeros].
func (Handles) Register(_ string, pointer any) int64 { return int64(handles.New(pointer, false)) }

// zeroBytes bounds the memory of the structs that C keeps ready for one class.
const zeroBytes = 1024

// ReturnZeros gives a list of new structs of a class, from one of gopy's constructors.
//
//go:noinline
func ReturnZeros[H ~int64](c *Call, class int, construct func() H) {
	size := max(int(handles.Structs[class].Pointer.Elem().Size()), 1)
	items := c.Frame.SetSequence(c.Next, wire.KindList, min(max(zeroBytes/size, 1), wire.ZerosRoom))
	for i := range items {
		h := handles.Handle(construct())
		giveReference(c.ForResult(), h, h.SetByValue(handles.Structs[class].ByValue), class, &items[i])
	}
}

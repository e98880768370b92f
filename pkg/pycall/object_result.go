package pycall

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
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
	inherit(c, h)
	return h
}

// GiveHandles is [Conv.GiveHandle] for each item of out. Its function must do no more than find the value.
func (c Conv) GiveHandles(value func(i int) any, byValue bool, class int, out []wire.Value) {
	handles.InBatches(len(out), func(i int) {
		x := value(i)
		giveReference(c, handles.NewLocked(x, byValue), x, class, &out[i])
	})
	for i := range out {
		inherit(c, handles.Handle(out[i].Reference().Owner.Ref))
	}
}

// inherit relates a new object to the call that gives it.
func inherit(c Conv, h handles.Handle) {
	if c.Policy.Origin != nil {
		c.Adopt(h.Object())
	} else if c.Request != nil && c.Request.HasRelatedResults() {
		c.Request.Relate(h.Object().Lockable())
	}
	if c.Receiver != nil && c.Receiver.Background.Load() != nil {
		h.Object().Background.Store(c.Receiver.Background.Load()) // as a pool's workers serve its futures
	}
	if settings := settingsOfResults(c.Call); settings != nil {
		h.Object().SettingNames.Store(settings)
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

// Register returns the handle of a pointer to a struct. Only a constructor that [ReturnZeros] runs may call it.
func (Handles) Register(_ string, pointer any) int64 {
	return int64(handles.NewLocked(pointer, false))
}

// zeroBytes bounds the memory of the structs that C keeps ready for one class.
const zeroBytes = 1024

// ReturnZeros gives a list of new structs of a class, from one of gopy's constructors.
//
//go:noinline
func ReturnZeros[H ~int64](c *Call, class int, construct func() H) {
	size := max(int(handles.Structs[class].Pointer.Elem().Size()), 1)
	items := c.Frame.SetSequence(c.Next, wire.KindList, min(max(zeroBytes/size, 1), wire.ZerosRoom))
	handles.InBatches(len(items), func(i int) {
		h := handles.Handle(construct())
		giveReference(c.ForResult(), h, h.SetByValue(handles.Structs[class].ByValue), class, &items[i])
	})
}

package arrays

import (
	"bytes"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// GiveByteSlice gives a []byte as an array, as bytes, or as bytes that a callable can fill. named says whether its Go
// type has a name.
func GiveByteSlice(c pycall.Conv, s []byte, named bool, out *wire.Value) {
	switch {
	case WantsBytesAsArray(c, named):
		GiveElements(c, VectorOf(c, unsafe.Pointer(unsafe.SliceData(s)), len(s), dlpack.DTypeOf[byte]()), 0, out)
	case c.Policy.InCallback && !named && len(s) > 0:
		giveFillable(c, s, out)
	default:
		GiveBytes(c, s, out)
	}
}

// WantsBytesAsArray reports whether the function's directives ask for an array in place of bytes.
func WantsBytesAsArray(c pycall.Conv, named bool) bool {
	returns := c.Directed()
	if returns.Array || returns.Shaped {
		return true
	}
	if named {
		return !returns.KeepsClasses()
	}
	return returns.NamesForm()
}

// largeBytes is the size from which it is cheaper to wait for the GIL than to copy twice, through the frame.
const largeBytes = 1 << 20

// GiveBytes gives a copy as bytes. It copies while the call still holds its locks, since another thread may change or
// unmap the memory afterwards.
func GiveBytes(c pycall.Conv, data []byte, out *wire.Value) {
	if len(data) < largeBytes {
		c.Frame.SetBytes(out, data)
		return
	}
	c.ReleaseGIL()
	object, contents, err := c.Frame.NewBytes(len(data))
	if err != nil {
		c.FailWith(err)
	}
	c.GiveObject(object, out)
	copy(contents, data)
	core.Dropped(len(data)) // or an idle process would keep Go's own copy for minutes
}

// giveFillable gives a callable bytes that it can write, and stores its changes in data afterwards.
func giveFillable(c pycall.Conv, data []byte, out *wire.Value) {
	const header = unsafe.Sizeof(wire.Fillable{})
	start := c.Frame.Reserve(header + uintptr(len(data)))
	clear(unsafe.Slice(core.At[byte](start), header))
	given := core.At[wire.Fillable](start)
	before := unsafe.Slice(core.At[byte](start+header), len(data))
	copy(before, data)
	c.Frame.Own(&given.Object)
	*out = wire.Value{Kind: wire.KindFillable, Word: uint64(start), Count: uint64(len(data))}
	c.DeferWriteBack(func() {
		if given.Now == 0 {
			return // the callable was never called
		}
		// bytes.c refuses any more writes once this byte, after the terminator, is set.
		*core.At[byte](given.Now + uintptr(len(data)) + 1) = 1
		if now := unsafe.Slice(core.At[byte](given.Now), len(data)); !bytes.Equal(now, before) {
			storeInGo(c, VectorOf(c, unsafe.Pointer(&data[0]), len(data), dlpack.DTypeOf[byte]()), now, before)
		}
	})
}

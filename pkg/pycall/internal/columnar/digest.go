package columnar

import (
	"hash/maphash"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

var digestSeed = maphash.MakeSeed()

// Digest returns a hash of n values and of all that they refer to, which tells whether Go has changed them since.
func (t *Type) Digest(values Slots, n int) uint64 {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	for i := range n {
		t.digest(&h, values.At(i))
	}
	return h.Sum64()
}

func (t *Type) digest(h *maphash.Hash, p unsafe.Pointer) {
	switch t.Kind {
	case String:
		writeLength(h, len(*(*string)(p)))
		h.WriteString(*(*string)(p))
	case Bytes:
		items, n := t.items(p)
		writeLength(h, n)
		h.Write(unsafe.Slice((*byte)(items.First), n))
	case List:
		items, n := t.items(p)
		writeLength(h, n)
		for i := range n {
			t.Elem.digest(h, items.At(i))
		}
	case Pointer:
		if pointee := *(*unsafe.Pointer)(p); pointee == nil {
			writeLength(h, 0)
		} else {
			writeLength(h, 1)
			t.Elem.digest(h, pointee)
		}
	case Struct:
		for _, field := range t.Fields {
			field.digest(h, unsafe.Add(p, field.Offset))
		}
	default:
		h.Write(unsafe.Slice((*byte)(p), t.Go.Size()))
	}
}

func writeLength(h *maphash.Hash, n int) {
	h.Write(reflection.BitsOf(&n))
}

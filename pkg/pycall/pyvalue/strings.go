package pyvalue

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// The items of a list are converted here, without a call of their codec for each, if that codec IsString.

func asStrings[E any](s []E) []string {
	return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// takeStrings is [pycall.Conv.TakeString] for each item. Neighbours share a block of memory.
func takeStrings(c pycall.Conv, items []wire.Value, into []string) {
	for len(items) > 0 {
		count, size := 0, uint64(0)
		for count < len(items) && pycall.IsShortString(&items[count]) && size+items[count].Count <= pycall.StringBlock {
			size += items[count].Count
			count++
		}
		if count == 0 {
			into[0] = c.TakeString(&items[0])
			count = 1
		} else {
			fillBlock(make([]byte, size), items[:count], into)
		}
		items, into = items[count:], into[count:]
	}
}

func fillBlock(block []byte, items []wire.Value, into []string) {
	for i := range items {
		size := copy(block, items[i].Bytes())
		into[i] = unsafe.String(&block[0], size)
		block = block[size:]
	}
}

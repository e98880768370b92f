package columnar

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Short strings share blocks, since allocating each costs more than copying it. One that Go keeps keeps its block, so
// blocks are small.
const (
	textBlock = 1024
	shortText = textBlock / 4
)

// Own returns a copy of some bytes in Go's memory. It is never nil, and appending to it overwrites nothing.
func (d *Decoding) Own(text []byte) []byte {
	n := len(text)
	d.Copied += n
	if n > shortText || n == 0 {
		return append([]byte{}, text...)
	}
	if n > len(d.spare) {
		d.spare = make([]byte, textBlock)
	}
	own := d.spare[:n:n]
	d.spare = d.spare[n:]
	copy(own, text)
	return own
}

// SetText stores a copy of some bytes in the string, the slice or the array at p.
func (d *Decoding) SetText(t *Type, p unsafe.Pointer, text []byte) error {
	switch t.Go.Kind() {
	case reflect.String:
		*(*string)(p) = asString(d.Own(text))
	case reflect.Slice:
		*(*[]byte)(p) = d.Own(text)
	default:
		if len(text) != t.Go.Len() {
			return wrongLength(t.Go.Len(), len(text))
		}
		copy(unsafe.Slice((*byte)(p), len(text)), text)
	}
	return nil
}

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// texts decodes strings or bytes. As for one value, a string takes bytes too, and bytes take no string.
func (d *Decoding) texts(t *Type, a *wire.ArrowData) decodeFunc {
	if got := nameOf(a.Format); got != "bytes" && got != t.String() {
		return nil
	}
	switch {
	case t.Kind == String && (a.Format == "u" || a.Format == "z"):
		return packedStrings[int32](d, a)
	case t.Kind == String && HasLargeOffsets(a.Format):
		return packedStrings[int64](d, a)
	case strings.HasPrefix(a.Format, "v"):
		return eachRow(func(row int, to unsafe.Pointer) error { return d.SetText(t, to, viewed(a, row)) })
	}
	data, span := a.Buffer(len(a.Buffers)-1), spansOf(a)
	return eachRow(func(row int, to unsafe.Pointer) error {
		start, end := span(row)
		return d.SetText(t, to, bytesAt(data, start, end))
	})
}

// packedStrings decodes strings that lie end to end, which lets it copy a block of them at once.
func packedStrings[Offset int32 | int64](d *Decoding, a *wire.ArrowData) decodeFunc {
	data := a.Buffer(2)
	return func(from, n int, to Slots) (int, error) {
		offsets := unsafe.Slice((*Offset)(a.Buffer(1)), a.Offset+from+n+1)[a.Offset+from:]
		for i := 0; i < n; {
			start, end := offsets[i], i+1
			for end < n && offsets[end+1]-start <= textBlock {
				end++
			}
			block := asString(d.Own(bytesAt(data, int(start), int(offsets[end]))))
			for ; i < end; i++ {
				*(*string)(to.At(i)) = block[offsets[i]-start : offsets[i+1]-start]
			}
		}
		return n, nil
	}
}

// A view is a row of a string view array. A short text lies in it, from prefix on.
type view struct{ length, prefix, buffer, offset int32 }

// viewed returns the bytes of a row of such an array.
func viewed(a *wire.ArrowData, row int) []byte {
	const inlined, firstDataBuffer = 12, 2
	v := (*view)(Slots{a.Buffer(1), unsafe.Sizeof(view{})}.At(a.Offset + row))
	if v.length <= inlined {
		return bytesAt(unsafe.Pointer(&v.prefix), 0, int(v.length))
	}
	return bytesAt(a.Buffer(firstDataBuffer+int(v.buffer)), int(v.offset), int(v.offset)+int(v.length))
}

func bytesAt(data unsafe.Pointer, start, end int) []byte {
	if start == end {
		return nil // there may be no buffer
	}
	return unsafe.Slice((*byte)(unsafe.Add(data, start)), end-start)
}

package wire

// #include "arrow.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"errors"
	"unsafe"
)

// NextInStream fills in an ArrowArray from an ArrowArrayStream, and reports whether there was one.
func NextInStream(stream, out unsafe.Pointer) (bool, error) {
	array := (*C.dlg_arrow_array)(out)
	if why := C.dlg_arrow_next((*C.dlg_arrow_stream)(stream), array); why != nil {
		return false, errors.New("reading an Arrow stream: " + C.GoString(why))
	}
	return array.release != nil, nil
}

// ArrowData is an ArrowArray together with its ArrowSchema. Its buffers are still those of the ArrowArray.
type ArrowData struct {
	Format, Name              string
	Length, NullCount, Offset int // NullCount is -1 if nobody has counted
	Buffers                   []unsafe.Pointer
	Children                  []*ArrowData
	Dictionary                *ArrowData
}

// Buffer returns one of them, or nil if it has none there.
func (a *ArrowData) Buffer(i int) unsafe.Pointer {
	if i < 0 || i >= len(a.Buffers) {
		return nil
	}
	return a.Buffers[i]
}

// Values returns the data that has the type of its values: its dictionary, or else itself.
func (a *ArrowData) Values() *ArrowData { return cmp.Or(a.Dictionary, a) }

// ArrowData reads a chunk that the runtime package's _source.py has made. It returns nil for a chunk of objects.
func (v *Value) ArrowData() *ArrowData {
	if v.Field("schema").Kind == KindNone {
		return nil
	}
	schema, array := Address(v.Field("schema").Word), Address(v.Field("array").Word)
	return readArrowData((*C.dlg_arrow_schema)(schema), (*C.dlg_arrow_array)(array))
}

// readArrowData leaves the two structs as they are. With no array, the data has no rows.
func readArrowData(s *C.dlg_arrow_schema, a *C.dlg_arrow_array) *ArrowData {
	if a == nil {
		a = new(C.dlg_arrow_array)
	}
	data := &ArrowData{
		Format:    C.GoString(s.format),
		Name:      C.GoString(s.name),
		Length:    int(a.length),
		NullCount: int(a.null_count),
		Offset:    int(a.offset),
		Buffers:   unsafe.Slice(a.buffers, a.n_buffers),
	}
	children := make([]*C.dlg_arrow_array, s.n_children)
	copy(children, unsafe.Slice(a.children, a.n_children))
	for i, child := range unsafe.Slice(s.children, s.n_children) {
		data.Children = append(data.Children, readArrowData(child, children[i]))
	}
	if s.dictionary != nil {
		data.Dictionary = readArrowData(s.dictionary, a.dictionary)
	}
	return data
}

// A SchemaField is what an ArrowSchema says of a field besides its type.
type SchemaField struct {
	Keys, Values      []string // of its metadata
	Nullable, Ordered bool
	Children          []SchemaField
	Dictionary        *SchemaField
}

// ReadSchema reads an ArrowSchema, and leaves it as it is.
func ReadSchema(schema unsafe.Pointer) SchemaField {
	s := (*C.dlg_arrow_schema)(schema)
	field := SchemaField{Nullable: s.flags&C.DLG_ARROW_NULLABLE != 0, Ordered: s.flags&C.DLG_ARROW_ORDERED != 0}
	field.Keys, field.Values = readMetadata(unsafe.Pointer(s.metadata))
	for _, child := range unsafe.Slice(s.children, s.n_children) {
		field.Children = append(field.Children, ReadSchema(unsafe.Pointer(child)))
	}
	if s.dictionary != nil {
		field.Dictionary = new(ReadSchema(unsafe.Pointer(s.dictionary)))
	}
	return field
}

// readMetadata reads a count of pairs, and then each text after its length.
func readMetadata(at unsafe.Pointer) (keys, values []string) {
	if at == nil {
		return nil, nil
	}
	take := func(n int) []byte {
		taken := unsafe.Slice((*byte)(at), n)
		at = unsafe.Add(at, n)
		return taken
	}
	number := func() int { return int(binary.NativeEndian.Uint32(take(4))) }
	for range number() {
		keys = append(keys, string(take(number())))
		values = append(values, string(take(number())))
	}
	return keys, values
}

package wire

// #include "arrow.h"
import "C"

import (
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

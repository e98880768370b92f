package columnar

import (
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// This file is what a [Builder] says of its array, and how that is taken from it.

// Size returns the bytes that it has built.
func (b *Builder) Size() int {
	size := len(b.validity.data) + len(b.offsets.data) + len(b.values.data)
	for _, child := range b.Children {
		size += child.Size()
	}
	return size
}

// LargestOffset returns the largest in the array and its children, or 0 if they have none.
func (b *Builder) LargestOffset() (largest int) {
	if b.t.Kind == List {
		largest = b.Children[0].Length
	} else if b.hasOffsets() {
		largest = len(b.values.data)
	}
	for _, child := range b.Children {
		largest = max(largest, child.LargestOffset())
	}
	return largest
}

// IsNullable reports whether its Go type has values that give a null.
func (b *Builder) IsNullable() bool { return b.isPointer || b.t.Kind == Time }

// Format returns the array's, as the C data interface writes it.
func (b *Builder) Format() string {
	switch b.t.Kind {
	case Number, Bool:
		return numberFormats[b.t.DType]
	case Time:
		return timestampFormat + "n:" + b.layout.Zone
	case Duration:
		return durationFormat + "n"
	case Struct:
		return structFormat
	}
	if b.layout.IsLarge {
		return strings.ToUpper(offsetFormats[b.t.Kind])
	}
	return offsetFormats[b.t.Kind]
}

var offsetFormats = [...]string{String: "u", Bytes: "z", List: "+l"}

// TakeBuffers returns the array's own buffers, in Arrow's order, for the caller to close. The first is nil if there are
// no nulls. Nothing may be appended afterwards.
func (b *Builder) TakeBuffers() []*dlpack.Tensor {
	buffers := []*dlpack.Tensor{nil}
	if b.NullCount > 0 {
		buffers[0] = b.validity.take(dlpack.DTypeOf[byte]())
	}
	if b.hasOffsets() && b.layout.IsLarge {
		buffers = append(buffers, b.offsets.take(dlpack.DTypeOf[int64]()))
	} else if b.hasOffsets() {
		buffers = append(buffers, b.offsets.take(dlpack.DTypeOf[int32]()))
	}
	switch b.t.Kind {
	case Number:
		buffers = append(buffers, b.values.take(b.t.DType))
	case Time, Duration:
		buffers = append(buffers, b.values.take(dlpack.DTypeOf[int64]()))
	case Bool, String, Bytes:
		buffers = append(buffers, b.values.take(dlpack.DTypeOf[byte]()))
	}
	return buffers
}

// Release frees the buffers that have not been taken.
func (b *Builder) Release() {
	b.validity.Release()
	b.offsets.Release()
	b.values.Release()
	for _, child := range b.Children {
		child.Release()
	}
}

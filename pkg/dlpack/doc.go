// Package dlpack implements DLPack 1.3: tensors that cross library and language boundaries without
// a copy.
//
// A [Tensor] is one owning handle on memory of any dtype and device. A [View] or [MutView] is a
// small typed window on host memory, and owns nothing. Go memory, from [Make], [FromSlice] or
// [Zeros], needs no Close. Foreign memory, from [Wrap], [Adopt] or [Import], is released when its
// last handle is closed and its last export deleted, and never by the garbage collector, which
// cannot see that a slice of it is still in use.
//
// Every error, and every panic for misuse, is an error value that wraps one of the Err sentinels.
//
// The package needs a 64-bit platform. Only importing and exporting the C structs needs cgo.
package dlpack

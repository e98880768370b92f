package dlpack

import "unsafe"

// Shapes are shared with C as they are, so this fails to compile unless int is int64.
var _ [unsafe.Sizeof(int(0)) - 8]struct{}

// ints returns the n values at p, or none if p is nil.
func ints(p *int64, n int) []int {
	if p == nil {
		return nil
	}
	return unsafe.Slice((*int)(unsafe.Pointer(p)), n)
}

// int64s returns the address of values as a Descriptor holds it.
func int64s(values []int) *int64 {
	if len(values) == 0 {
		return nil
	}
	return (*int64)(unsafe.Pointer(&values[0]))
}

// pointerAt turns an address into a pointer. The memory must be foreign, or on the Go heap and kept
// alive by other means.
func pointerAt(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func sizeOf[T Element]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// advance returns the element n places from p, which must exist.
func advance[T Element](p *T, n int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), n*int(unsafe.Sizeof(*p))))
}

package arrays

import (
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An array, a list or a dict that is passed twice is converted once, so that Go sees a write through one parameter in
// the other.

// A CopyKey identifies a copy: a Python list or dict with its Go type, or the address of an array with its layout.
type CopyKey struct {
	Source uintptr
	Form   any
}

// Once calls take, unless it has done so for the same key earlier in the call. It then returns the same result.
func Once[T any](c pycall.Conv, key CopyKey, take func() T) T {
	taken := pycall.StateOf[map[CopyKey]any](c.Call)
	if earlier, ok := (*taken)[key]; ok {
		return earlier.(T)
	}
	x := take()
	if *taken == nil {
		*taken = map[CopyKey]any{}
	}
	(*taken)[key] = x
	return x
}

// OncePerList is [Once] for a list or a dict that the function may write. goType stands for the type that take returns.
func OncePerList[T any](c pycall.Conv, v *wire.Value, goType any, take func() T) T {
	if !c.Param.Written || v.Kind != wire.KindList && v.Kind != wire.KindDict {
		return take()
	}
	return Once(c, CopyKey{v.Source, goType}, take)
}

package kernels

import "github.com/dlpackgo/dlpackgo/pkg/dlpack"

// ToFloat32 stores the values of x in out.
func ToFloat32[H dlpack.Half](out []float32, x []H) { dlpack.ToFloat32(out, x) }

// FromFloat32 stores the rounded values of x in out.
func FromFloat32[H dlpack.Half](out []H, x []float32) { dlpack.FromFloat32(out, x) }

//go:build (amd64 || arm64) && !purego

package half

// Each kernel converts blocks*block elements, to the same bits as the function for one element. blocks is positive.

//go:noescape
func widenFloat16Blocks(dst *float32, src *uint16, blocks int)

//go:noescape
func widenBFloat16Blocks(dst *float32, src *uint16, blocks int)

//go:noescape
func narrowFloat16Blocks(dst *uint16, src *float32, blocks int)

//go:noescape
func narrowBFloat16Blocks(dst *uint16, src *float32, blocks int)

//go:build !(amd64 || arm64) || purego

package half

const hasVectors = false

func widenFloat16Blocks(*float32, *uint16, int)   { panic("no vector kernels") }
func widenBFloat16Blocks(*float32, *uint16, int)  { panic("no vector kernels") }
func narrowFloat16Blocks(*uint16, *float32, int)  { panic("no vector kernels") }
func narrowBFloat16Blocks(*uint16, *float32, int) { panic("no vector kernels") }
